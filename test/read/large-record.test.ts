import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FileDecoder } from '../../dist/decode/file-decoder.js';
import { each, isList, list, objects, toJson } from '../../dist/decode/values.js';
import { openLists } from '../../dist/read/large-record.js';
import { catalog } from '../support/decode';
import { jsonl, tempFolder } from '../support/files';
import { chunked, collector, seeded, TEXT_SAMPLES } from '../support/inputs';
import { SLOW } from '../support/slow';
import { importWithConstant } from '../support/with-constant';

const readerFor = async (bytes) =>
  (await importWithConstant('read/record-reader.js', 'LARGE_BYTES', bytes)).RecordReader;

/** To this one most records are large, and every list of two items is long. */
const EagerReader = await readerFor(40);
const MegabyteReader = await readerFor(2 ** 20);

function spools() {
  const folder = tempFolder();
  const fds = [];
  const open = () => fds[fds.push(openSync(join(folder, `${fds.length}`), 'w+')) - 1];
  return { fds, open, close: () => fds.map((fd) => closeSync(fd)) };
}

async function decodeWith(text, name, openSpool?) {
  const sink = collector();
  const decoder = new FileDecoder({ name, dataset: null, catalog }, sink);
  decoder.reader = new EagerReader(decoder, openSpool);
  async function* bytes() {
    yield* chunked(Buffer.from(text), () => 37);
  }
  for await (const _ of decoder.decode(bytes()));
  return { sessions: sink.sessions, report: decoder.report() };
}

async function bothWays(text, name) {
  const { open, close, fds } = spools();
  const [whole, large] = [await decodeWith(text, name), await decodeWith(text, name, open)];
  close();
  return { whole, large, spooled: fds.length };
}

// The first 512 bytes of a file are read in one piece, and a record within them is never spooled.
describe.each(TEXT_SAMPLES.filter(({ records }) => jsonl(records).length > 520))('$name', ({ name, records }) => {
  const indented = records.map((record) => `${JSON.stringify(record, null, 2)}\n`).join('');

  test('gives the same rows as when it is parsed whole', async () => {
    for (const text of [jsonl(records), indented, JSON.stringify(records)]) {
      const { whole, large, spooled } = await bothWays(text, name);
      expect(spooled).toBeGreaterThan(0);
      expect(large).toEqual(whole);
    }
  });

  test('gives the same rows when it is cut or damaged', async () => {
    const random = seeded(indented.length);
    for (const text of [jsonl(records), indented]) {
      const at = random(text.length);
      const colon = text.indexOf('":', at);
      for (const bad of [text.slice(0, at), `${text.slice(0, colon)}";${text.slice(colon + 2)}`]) {
        const { whole, large } = await bothWays(bad, name);
        expect(large.sessions).toEqual(whole.sessions);
        const verdict = ({ status, lines, firstBadLine }) => ({ status, lines, line: firstBadLine?.line });
        expect(verdict(large.report)).toEqual(verdict(whole.report));
      }
    }
  });
});

function read(chunks, { Reader = EagerReader, streamed = ['a', 'c'], use = toJson } = {}) {
  const { open, close } = spools();
  const found = [];
  const record = (record) => {
    openLists(record, streamed);
    found.push(use(record));
  };
  const reader = new Reader({ record, bad: (line) => found.push(line) }, open);
  try {
    for (const chunk of chunks) reader.push(chunk);
    reader.finish();
  } finally {
    close();
  }
  return found;
}

const bytewise = (text) => chunked(Buffer.from(text), () => 1);
const PADDING = `"padding":"${'é\\"\\\\'.repeat(10)}"`;

test.each([
  '"a":[1,"],",null,[2,[3]],{"b":[4,5]},{}]',
  '"a":{"b":{"c":[{"d":1},{"d":2}]},"e":[]},"f":[[],[]]',
  '"a":[1,2],"a":[3,4]',
  '"__proto__":[{},{}],"b":1',
])('lists of any kind and depth are kept: %s', (fields) => {
  const text = `{${PADDING},${fields}}`;
  expect(read(bytewise(text))).toEqual([JSON.stringify(JSON.parse(text))]);
});

test.each([
  '"a":[{},]',
  '"a":[{},,{}]',
  '"a":[{},{"b":tru},{}]',
  '"a":[{},tru]',
  '"a":[{},{}}',
  '[{},{}]:1',
  '"a":[{},{"b":[1}]',
])('a fault anywhere costs that record and no other: %s', (fields) => {
  expect(read(bytewise(`{${PADDING},${fields}}\n{"next":1}\n`))).toEqual([1, '{"next":1}']);
});

test('a streamed list gives what JSON.parse gives, on every pass, wherever its chunks are cut', () => {
  const items = Array.from({ length: 9000 }, (_, n) =>
    n % 3
      ? `{"n":-${n}.5e1,"__proto__":"","é😀":"${'😀\\n\\ud83d\\"é'.repeat(n % 1000 === 1 ? 20_000 : n % 7)}"}`
      : n % 2
        ? 'null'
        : `[${n}]`,
  );
  const text = `{"a":[${items}],"after":1}`;
  const use = ({ a, after }) => ({ after, passes: [JSON.stringify([...each(a)]), JSON.stringify([...each(a)])] });
  const expected = JSON.stringify(JSON.parse(text).a);
  expect(
    read(
      chunked(Buffer.from(text), () => 5000),
      { use },
    ),
  ).toEqual([{ after: 1, passes: [expected, expected] }]);
});

test('a decoder that takes a long list for a plain one gets every item, or an error', () => {
  const items = Array.from({ length: 20_000 }, (_, n) => ({ n }));
  const use = ({ a, unnamed }) => {
    expect(isList(a) && a.length).toBe(items.length);
    for (const whole of [list(a), objects(a), JSON.parse(toJson(a)), unnamed]) expect(whole).toEqual(items);
    for (const misuse of [() => a[0], () => a.at(-1), () => a.map(String), () => a.slice(1), () => [...a.entries()]])
      expect(misuse).toThrow('"a" is named in longLists');
    return 'checked';
  };
  expect(
    read(
      chunked(Buffer.from(JSON.stringify({ a: items, unnamed: items })), () => 5000),
      { use },
    ),
  ).toEqual(['checked']);
});

test(
  'too many values in one piece are refused before the record ends, but not in a list that is streamed',
  SLOW,
  () => {
    const values = Array(11).fill(Buffer.from('0,'.repeat(500_000)));
    const around = (start, end, use?) =>
      read([Buffer.from(start), ...values, Buffer.from(end)], { Reader: MegabyteReader, use });
    expect(() => around('\n{"a":[[', '')).toThrow('the record on line 2 has more than 5 million values');
    const use = ({ a }) => {
      expect(() => list(a)).toThrow('the record on line 1 has more than 5 million values');
      return a.length;
    };
    expect(around('{"a":[', '0]}', use)).toEqual([5_500_001]);
  },
);
