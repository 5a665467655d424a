// Update and merge give the rows of one conversion. A conversion costs a second, so each holds a hundred cases.
// SEED=2 npx vitest run update-merge tries other histories.
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { convert, merge } from '../../dist/index.js';
import { jsonl, logFolder, tempFolder } from '../support/files';
import { history, playRound, ROUNDS, seeded, tarOf } from '../support/histories';
import { expectSameRows, rowsIn } from '../support/same-rows';
import { SLOW } from '../support/slow';
import { PiLog } from '../support/writers/pi';

const random = seeded(Number(process.env.SEED ?? 1));
const files = await history(random, 100);
/** Logs are deleted from `live`, and never from `everything`. */
const [live, everything] = [logFolder({}), logFolder({})];
const [updated, atOnce] = [tempFolder(), tempFolder()];

const stamps = (folder) => readdirSync(folder).map((name) => [name, statSync(join(folder, name)).mtimeMs]);

describe('update', SLOW, () => {
  test.each([...Array(ROUNDS).keys()])(
    'round %i gives the rows of converting all that was ever there',
    async (round) => {
      playRound(live, files, round, { deletes: true });
      playRound(everything, files, round, { deletes: false });
      const report = await convert(live, updated, { update: true });
      const whole = await convert(everything, atOnce, { overwrite: true });
      await expectSameRows(updated, atOnce);
      if (round) expect(report.read.files).toBeLessThan(whole.read.files);
    },
  );

  test('the history holds every kind of case', async () => {
    const { sessions, events, files: ledger } = await rowsIn(atOnce);
    const valuesOf = (rows, column) => [...new Set(rows.map((row) => row[column]))];
    expect(valuesOf(ledger, 'status')).toEqual(expect.arrayContaining(['duplicate', 'sidecar', 'skipped']));
    expect(valuesOf(sessions, 'relation')).toEqual(expect.arrayContaining(['fork', 'subagent', 'continuation']));
    expect(sessions.some((row) => row.logged_facts.includes('"remarked"'))).toBe(true);
    expect(events.filter((event) => event.is_replay).length).toBeGreaterThan(100);
    expect(ledger.filter((row) => row.source_file.includes('.tar!/')).length).toBeGreaterThan(5);
    expect(files.filter(({ goes }) => goes < ROUNDS).length).toBeGreaterThan(20);
  });

  test('with nothing changed it reads and writes nothing', async () => {
    const before = stamps(updated);
    expect(await convert(live, updated, { update: true })).toMatchObject({ written: false, read: { files: 0 } });
    expect(stamps(updated)).toEqual(before);
  });

  test.each([
    [{ content: false }, 'without --no-content'],
    [{ agent: 'pi' }, 'without --agent'],
    [{ since: '2026-01-01' }, 'without --since'],
    [{ shard: '0/2' }, 'without --shard'],
  ])('%o is refused, since it would mix unlike rows', async (options, words) => {
    const before = stamps(updated);
    await expect(convert(live, updated, { update: true, ...options })).rejects.toThrow(words);
    expect(stamps(updated)).toEqual(before);
  });

  test('--prune gives the rows of converting what is left', async () => {
    for (const { name } of files) if (random.oneIn(4)) rmSync(join(live, name), { force: true });
    const left = tempFolder();
    await convert(live, updated, { update: true, prune: true });
    await convert(live, left);
    await expectSameRows(updated, left);
  });
});

describe('merge', SLOW, () => {
  const shards = [0, 1, 2].map(() => tempFolder());
  beforeAll(async () => {
    for (const [index, folder] of shards.entries()) await convert(everything, folder, { shard: `${index}/3` });
  });

  test('of all shards gives the rows of a single run', async () => {
    const merged = tempFolder();
    expect(await merge(shards, merged)).toMatchObject({ problems: [] });
    const { files: ledger } = await expectSameRows(merged, atOnce);
    const shares = await Promise.all(shards.map(async (folder) => (await rowsIn(folder)).files.length));
    expect(shares.reduce((sum, n) => sum + n)).toBe(ledger.length);
    expect(Math.min(...shares)).toBeGreaterThan(ledger.length / 4);
  });

  test('of datasets that overlap, in steps and in any order, does too', async () => {
    const [most, merged] = [tempFolder(), tempFolder()];
    const partial = await merge([shards[2], shards[0], shards[2]], most);
    expect(partial.problems).toMatchObject([{ file: 'shard 1/3' }]);
    await merge([shards[1], most, atOnce, shards[0]], merged);
    await expectSameRows(merged, atOnce);
  });

  test('refuses datasets with and without text', async () => {
    const manifest = join(shards[0], 'tracetab.json');
    writeFileSync(manifest, readFileSync(manifest, 'utf8').replace('"content": true', '"content": false'));
    await expect(merge(shards, tempFolder())).rejects.toThrow('--no-content');
  });
});

test(
  'a log that leaves an archive or turns unreadable keeps its sessions, and only --prune drops the first',
  SLOW,
  async () => {
    const [stays, leaves, breaks] = [0, 1, 2].map(() => jsonl(new PiLog().turn('One', 'First').records));
    const logs = logFolder({ 'a.tar': await tarOf({ stays, leaves }), 'b.jsonl': breaks });
    const output = tempFolder();
    await convert(logs, output);
    writeFileSync(join(logs, 'a.tar'), await tarOf({ stays }));
    writeFileSync(join(logs, 'b.jsonl'), Buffer.from('1f8b0800000000000003ffffffffffffffff', 'hex'));
    const problems = [{ file: 'logs/b.jsonl' }];
    expect(await convert(logs, output, { update: true })).toMatchObject({ sessions: 3, problems });
    expect(await convert(logs, output, { update: true })).toMatchObject({ written: false, problems });
    expect(await convert(logs, output, { update: true, prune: true })).toMatchObject({ sessions: 2 });
  },
);

test('of two states of one log a merge keeps the fuller, and an update applies new prices to every row', async () => {
  const log = new PiLog({ model: 'house-model' }).turn('One', 'First');
  const logs = logFolder({ 'a.jsonl': log.records });
  const [early, late, merged] = [tempFolder(), tempFolder(), tempFolder()];
  const prices = { 'house-model': { input: 2, output: 10 } };
  await convert(logs, early);
  writeFileSync(join(logs, 'a.jsonl'), jsonl(log.turn('Two', 'Second').records));
  await convert(logs, late, { prices });
  await merge([early, late], merged);
  await expectSameRows(merged, late);

  const dearer = { 'house-model': { input: 4, output: 20 } };
  expect(await convert(logs, late, { update: true, prices: dearer })).toMatchObject({ read: { files: 0 } });
  expect((await rowsIn(late)).sessions).toMatchObject([{ n_turns: 2, cost_total: 0.0012 }]);
});
