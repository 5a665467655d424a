import { appendFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { shareOf } from '../../dist/convert/shard.js';
import { startEngine } from '../../dist/duckdb/engine.js';
import { literal } from '../../dist/duckdb/text.js';
import { convert, merge } from '../../dist/index.js';
import { PIECE_BYTES } from '../../dist/inputs/input.js';
import { catalog } from '../support/decode';
import { jsonl, logFolder, newOutput, tempFolder } from '../support/files';
import { collector, read } from '../support/inputs';
import { expectSameRows, rowsIn } from '../support/same-rows';
import { SLOW } from '../support/slow';

/** So that 250 rows make three pieces. */
const FILLER = ' '.repeat(PIECE_BYTES / 100);
const say = (role, content) => ({ role, content });
const row = (n, answer = `answer ${n}`) => ({ messages: [say('user', `question ${n}`), say('assistant', answer)] });
const padded = (record) => JSON.stringify(record).replace('{', `{${FILLER}`);
const lines = (length, make = row) => Array.from({ length }, (_, n) => padded(make(n)));
const changed = (all, changes) => Object.assign([...all], changes);

function saved(text, name = 'rows.jsonl') {
  return join(logFolder({ [name]: text }), name);
}

/** A file of unknown size, as a pipe is, is read in one piece. */
async function reading(path, { isWhole = false, earlier = undefined, part = undefined } = {}) {
  const file = { name: 'rows', dataset: null, path, bytes: isWhole ? null : statSync(path).size, part };
  const sink = collector();
  const { jobs, bytesRead, ...result } = await read(
    0,
    file,
    { sink, catalog, scratch: tempFolder(), onRead() {} },
    earlier,
  );
  return { jobs, found: { ...result, sessions: sink.sessions } };
}

async function expectAsWhole(path, earlier?) {
  const { jobs, found } = await reading(path, { earlier });
  expect(found).toEqual((await reading(path, { isWhole: true, earlier })).found);
  return { jobs, ...found };
}

describe('pieces give what the whole file does', () => {
  const plain = lines(250);
  const damage = { 3: '{"messages": [', 99: 'noise', 101: '{"other": 1}', 150: '{"messages": 5}', 240: '[INFO] done' };
  test.each([
    ['plain rows', jsonl(plain), 0],
    ['a byte order mark, CRLF, blank lines and no last newline', `\ufeff${plain.join('\r\n \r\n')}`, 0],
    ['bad lines', jsonl(changed(plain, damage)), 5],
    ['a last line that is cut short', jsonl(plain).slice(0, -9), 1],
  ])('%s', async (_, text, badLines) => {
    const { jobs, report, sessions, checksum } = await expectAsWhole(saved(text));
    expect(jobs).toBeGreaterThan(4);
    expect(report).toMatchObject({ status: 'converted', badLines });
    expect(new Set(sessions.map(({ session_id }) => session_id)).size).toBe(250 - badLines);
    expect(checksum).toMatch(`${Buffer.byteLength(text)}-`);
  });

  test('a file that has grown is known by its checksum', async () => {
    const path = saved(jsonl(plain.slice(0, 130)));
    const { checksum } = (await reading(path)).found;
    appendFileSync(path, jsonl(plain.slice(130)));
    expect(await expectAsWhole(path, checksum)).toMatchObject({ hasOnlyGrown: true });
    writeFileSync(path, jsonl(plain.toReversed()));
    expect((await reading(path, { earlier: checksum })).found.hasOnlyGrown).toBe(false);
  });

  test.each([
    [110, 'converted'],
    [250, 'failed'],
  ])('misreading is judged over all pieces: %i rows with no response', async (count, status) => {
    const unanswered = lines(count, (n) => ({ messages: [say('user', `question ${n}`)] }));
    expect((await expectAsWhole(saved(jsonl(changed(plain, unanswered))))).report.status).toBe(status);
  });

  test('no cut falls inside a log that follows the rows', async () => {
    const log = lines(160, (n) => (n ? say(n % 2 ? 'user' : 'assistant', `${n}`) : say('system', 'Be brief')));
    const { sessions } = await expectAsWhole(saved(jsonl([...plain.slice(0, 120), ...log])));
    expect(sessions.at(-1).events).toHaveLength(160);
  });

  test('Parquet', SLOW, async () => {
    const path = join(tempFolder(), 'rows.parquet');
    const engine = await startEngine({ threads: 1 });
    await engine.connection.run(`COPY (
      SELECT [{'role': 'user', 'content': 'question ' || range}, {'role': 'assistant', 'content': 'answer'}] AS messages, repeat(range || ' ', 1200) AS notes
      FROM range(2400)) TO ${literal(path)} (COMPRESSION uncompressed, ROW_GROUP_SIZE 2048)`);
    engine.close();
    const { jobs, report } = await expectAsWhole(path);
    expect(jobs).toBeGreaterThan(2);
    expect(report).toMatchObject({ status: 'converted', lines: 2400 });
  });
});

test.each([
  ['a log', lines(120, (n) => say(n % 2 ? 'assistant' : 'user', `${n}`))],
  ['rows that extend each other', lines(120, (n) => ({ ...row(n), trial_name: `trial ${n >> 2}` }))],
  ['an array', ['[', lines(120).join(',\n'), ']']],
])('%s is not cut, and is all in the first part', async (_, records) => {
  const path = saved(jsonl(records));
  const partOf = (index) => reading(path, { part: { index, count: 2 } });
  expect(await partOf(0)).toEqual(await reading(path, { isWhole: true }));
  expect((await partOf(1)).found).toMatchObject({ sessions: [], report: { reason: 'read by other shards' } });
});

test('shards share only a file that would unbalance them', () => {
  const partsOf = (sizes) =>
    [0, 1, 2, 3].flatMap((shard) => {
      const files = sizes.map((bytes, n) => ({ dataset: null, name: `${n}.parquet`, bytes }));
      return shareOf(files, `${shard}/4`).files.flatMap(({ name, part }) =>
        part ? `${name} ${part.index}/${part.count}` : [],
      );
    });
  expect(partsOf([1e9, 1e7]).toSorted()).toEqual([0, 1, 2, 3].map((n) => `0.parquet ${n}/4`));
  expect(partsOf(Array(8).fill(1e9))).toEqual([]);
  expect(partsOf([1e6])).toEqual([]);
});

describe('shards of one file', SLOW, () => {
  async function mergedShards(logs, shards, options = {}) {
    for (const [n, shard] of shards.entries())
      await convert(logs, shard, { shard: `${n}/${shards.length}`, ...options });
    const [merged, single] = [newOutput(), newOutput()];
    expect((await merge(shards, merged)).problems).toEqual([]);
    await convert(logs, single, { threads: 1 });
    return expectSameRows(merged, single);
  }

  test('merge into the rows of one conversion, also in steps and after the file has grown', async () => {
    const all = changed(lines(420), {
      7: padded(row(200)),
      120: 'noise',
      205: padded(row(200)),
      260: '{"cut',
      30: padded(row(30)) + JSON.stringify(row(-1)),
    });
    const log = lines(130, (n) => say(n % 2 ? 'assistant' : 'user', `${n}`));
    const logs = logFolder({ 'rows.jsonl': jsonl(all.slice(0, 290)), 'log.jsonl': jsonl(log) });
    const shards = [0, 1, 2].map(newOutput);
    const { files } = await mergedShards(logs, shards, { update: true });
    expect(files).toMatchObject([
      { n_sessions: 1 },
      { n_lines: 290, n_sessions: 287, n_bad_lines: 2, n_duplicates: 2, part: null },
    ]);
    for (const shard of shards) expect((await rowsIn(shard)).sessions.length).toBeGreaterThan(80);
    expect(await convert(logs, shards[1], { shard: '1/3', update: true })).toMatchObject({ written: false });

    const [two, three, single] = [0, 1, 2].map(newOutput);
    const { problems } = await merge(shards.slice(1), two);
    expect(problems).toContainEqual({
      file: 'logs/rows.jsonl',
      line: null,
      message: expect.stringContaining('only some'),
    });
    await merge([two, shards[0]], three);
    await convert(logs, single);
    await expectSameRows(three, single);

    appendFileSync(join(logs, 'rows.jsonl'), jsonl(all.slice(290)));
    await mergedShards(logs, shards, { update: true });
  });

  test('are judged misread together', async () => {
    const unanswered = lines(190, (n) => ({ messages: [say('user', `question ${n}`)] }));
    const inputs = {
      'some.jsonl': jsonl(changed(unanswered, { 180: padded(row(1)) })),
      'none.jsonl': jsonl(unanswered).replaceAll('question', 'task'),
    };
    const { files } = await mergedShards(logFolder(inputs), [0, 1].map(newOutput));
    expect(files).toMatchObject([{ status: 'failed' }, { status: 'converted' }]);
  });

  test.each([
    ['misread', 'failed', {}],
    ['sound', 'converted', { 180: padded(row(1)) }],
  ])('stand in for no row of another file until they are judged %s', async (_, status, changes) => {
    const unanswered = lines(190, (n) => ({ messages: [say('user', `question ${n}`)] }));
    const copies = [0, 189].map((n) => ({ messages: [say('user', `question ${n}`)] }));
    const inputs = { 'a.jsonl': jsonl(changed(unanswered, changes)), 'b.jsonl': jsonl([...copies, row(-1)]) };
    const { files } = await mergedShards(logFolder(inputs), [0, 1].map(newOutput));
    expect(files).toMatchObject([{ status }, { n_sessions: status === 'failed' ? 3 : 1 }]);
  });
});

test('strict mode names the first bad line of all pieces', SLOW, async () => {
  const path = saved(jsonl(changed(lines(320), { 150: 'noise', 310: 'noise' })));
  await expect(convert(path, newOutput(), { strict: true })).rejects.toThrow('rows.jsonl:151: not a JSON object');
});
