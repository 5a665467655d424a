// Only the sessions that link.sql picks are resolved in SQL, and only by the scripts that they call for. That must give the
// rows of sending all of them through every script.
import { appendFileSync, cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { readRowGroups } from '../../dist/columns/parquet/row-groups.js';
import { convert } from '../../dist/index.js';
import { query } from '../support/datasets';
import { jsonl, logFolder, newOutput, SAMPLES, samplesDataset, tempFolder } from '../support/files';
import { CASES, seeded } from '../support/inputs';
import { mutator } from '../support/mutate';
import { expectSameRows } from '../support/same-rows';
import { SLOW } from '../support/slow';
import { ClaudeLog } from '../support/writers/claude-code';

/** A copy of the package whose link.sql ends with `sql`, and which skips no script. */
function packageWith(sql) {
  const copy = tempFolder();
  cpSync('dist', join(copy, 'dist'), { recursive: true });
  cpSync('package.json', join(copy, 'package.json'));
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'), 'junction');
  const scripts = join(copy, 'dist/convert/resolve');
  appendFileSync(join(scripts, 'link.sql'), sql);
  for (const path of readdirSync(scripts).flatMap((name) => (name.endsWith('.sql') ? join(scripts, name) : [])))
    writeFileSync(path, readFileSync(path, 'utf8').replace('-- Only if', '--'));
  return import(join(copy, 'dist/index.js'));
}

const LINK_ALL =
  'INSERT INTO linked SELECT key FROM listed ANTI JOIN linked USING (key) WHERE is_live OR base IS NOT NULL;';

const sampleFiles = (change = (bytes) => bytes) =>
  CASES.flatMap(({ name, files }) => Object.entries(files).map(([path, bytes]) => [`${name}/${path}`, change(bytes)]));

test('the samples', async () => {
  const all = newOutput();
  await (await packageWith(LINK_ALL)).convert(SAMPLES, all);
  await expectSameRows(samplesDataset(), all);
});

test('three agents at a time, so that most scripts are skipped', SLOW, async () => {
  const skipsNone = await packageWith(LINK_ALL);
  const folders = [...new Set(CASES.map(({ name }) => join(SAMPLES, name.split('/')[0])))];
  while (folders.length) {
    const [logs, few, all] = [folders.splice(0, 3), newOutput(), newOutput()];
    await Promise.all([convert(logs, few), skipsNone.convert(logs, all)]);
    await expectSameRows(few, all);
  }
});

test.each([1, 2, 3])('damaged samples, seed %i', SLOW, async (seed) => {
  const logs = logFolder(Object.fromEntries(sampleFiles(mutator(seed))));
  const [few, all] = [newOutput(), newOutput()];
  await convert(logs, few);
  await (await packageWith(LINK_ALL)).convert(logs, all);
  await expectSameRows(few, all);
});

test.each([1, 2, 3])(
  'an update that adds a third of the samples, and then prunes another, seed %i',
  SLOW,
  async (seed) => {
    const random = seeded(seed);
    const thirds = [[], [], []];
    for (const file of sampleFiles()) thirds[random(3)].push(file);
    const folderOf = (...numbers) => logFolder(Object.fromEntries(numbers.flatMap((number) => thirds[number])));
    const linksAll = await packageWith(LINK_ALL);
    const [few, all] = [newOutput(), newOutput()];
    await convert(folderOf(0, 1), few);
    cpSync(few, all, { recursive: true });
    for (const [logs, prune] of [
      [folderOf(0, 1, 2), false],
      [folderOf(1, 2), false],
      [folderOf(1, 2), true],
    ]) {
      await convert(logs, few, { update: true, prune });
      await linksAll.convert(logs, all, { update: true, prune });
      await expectSameRows(few, all);
    }
  },
);

test('an update resolves the family of a new fork, and no other session', SLOW, async () => {
  const [parent, other] = [new ClaudeLog().turn('One?', 'Yes.'), new ClaudeLog().turn('Two?', 'No.')];
  const logs = logFolder({ 'a.jsonl': parent.records, 'b.jsonl': other.records, 'c.jsonl': other.fork().records });
  const [dataset, seen] = [newOutput(), join(tempFolder(), 'linked.csv')];
  await convert(logs, dataset);
  const watched = await packageWith(`
    COPY (SELECT source_file FROM listed SEMI JOIN linked USING (key) JOIN staged_files USING (file_key) ORDER BY 1)
    TO '${seen}' (HEADER false);`);
  writeFileSync(join(logs, 'd.jsonl'), jsonl(parent.fork().turn('Three?', 'Maybe.').records));
  await watched.convert(logs, dataset, { update: true });
  expect(readFileSync(seen, 'utf8')).toBe('logs/a.jsonl\nlogs/d.jsonl\n');
});

test('a host with no event of its own is carried over with its sub-agent', SLOW, async () => {
  const line = (role, n) => ({
    type: role,
    uuid: `u${n}`,
    session_id: '7d1f3c52-0b7e-4a55-9c1d-52a6f0e4b8a1',
    parent_tool_use_id: 'toolu_01AbCdEfGhIjKlMnOpQrStUv',
    message: { id: `msg_${n}`, role, content: [{ type: 'text', text: `Words ${n}` }] },
  });
  const logs = logFolder({ 'cut.jsonl': [line('user', 1), line('assistant', 2)] });
  const [updated, whole] = [newOutput(), newOutput()];
  const prices = { m: { input: 1, output: 1 } };
  await convert(logs, updated);
  await convert(logs, updated, { update: true, prices });
  await convert(logs, whole, { prices });
  const { sessions } = await expectSameRows(updated, whole);
  expect(sessions.map(({ n_events }) => n_events)).toEqual([0, 2]);
});

test('an update keeps very long metadata within the default memory', SLOW, async () => {
  const messages = (n) => ['user', 'assistant'].map((role) => ({ role, content: `${role} ${n}` }));
  const rows = (count) =>
    Array.from({ length: count }, (_, n) => ({ messages: messages(n), log: `${n} `.repeat(75_000) }));
  const logs = logFolder({ 'rows.jsonl': rows(1300) });
  const dataset = newOutput();
  await convert(logs, dataset, { threads: 2 });
  const { groups } = await readRowGroups(join(dataset, 'sessions.parquet'));
  expect(groups.length).toBeGreaterThan(15);
  // New prices send every session through SQL.
  await convert(logs, dataset, { update: true, threads: 2, prices: { m: { input: 1, output: 1 } } });
  const whole = 'SELECT count(*) AS n FROM sessions WHERE length(metadata) > 150000 AND n_responses = 1';
  expect(await query(dataset, whole)).toEqual([{ n: 1300 }]);
});
