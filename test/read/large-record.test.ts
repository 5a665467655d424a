import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FileDecoder } from '../../dist/decode/file-decoder.js';
import { objectsIn } from '../../dist/read/lazy-list.js';
import { RecordReader } from '../../dist/read/record-reader.js';
import { catalog } from '../support/decode';
import { jsonl, tempFolder } from '../support/files';
import { chunked, collector, seeded, TEXT_SAMPLES } from '../support/inputs';

/** With this threshold most records count as large, and each item of a list is a block. */
const LARGE_BYTES = 40;

function spools() {
  const folder = tempFolder();
  const fds = [];
  const open = () => fds[fds.push(openSync(join(folder, `${fds.length}`), 'w+')) - 1];
  return { fds, open, close: () => fds.map((fd) => closeSync(fd)) };
}

async function decodeWith(text, name, openSpool?) {
  const sink = collector();
  const decoder = new FileDecoder({ name, dataset: null, catalog, openSpool, largeBytes: LARGE_BYTES }, sink);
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

function read(chunks, largeBytes = LARGE_BYTES, use = (record) => JSON.stringify(record)) {
  const { open, close } = spools();
  const found = [];
  const handler = { record: (record) => found.push(use(record)), bad: (line) => found.push(line) };
  const reader = new RecordReader(handler, open, largeBytes);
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

test.each(['"a":[{},]', '"a":[{},,{}]', '"a":[{},{"b":tru},{}]', '"a":[{},{}}', '[{},{}]:1', '"a":[{},{"b":[1}]'])(
  'a fault anywhere costs that record and no other: %s',
  (fields) => {
    expect(read(bytewise(`{${PADDING},${fields}}\n{"next":1}\n`))).toEqual([1, '{"next":1}']);
  },
);

test('a long list is an array whose items are parsed again when they are needed', () => {
  const items = Array.from({ length: 300 }, (_, n) => (n % 3 ? { n } : n));
  const [checked] = read(
    chunked(Buffer.from(JSON.stringify({ items })), () => 100),
    2000,
    (record) => {
      expect(Array.isArray(record.items)).toBe(true);
      expect([...record.items]).toEqual(items);
      expect([...objectsIn(record.items)]).toEqual(items.filter((item) => typeof item === 'object'));
      const middle = record.items[151];
      expect(record.items[151]).toBe(middle);
      expect(record.items.at(-1)).toEqual({ n: 299 });
      expect(record.items[151]).not.toBe(middle);
      return 'checked';
    },
  );
  expect(checked).toBe('checked');
});

test('too many values in one piece are refused before the record ends, but not in a list that can be split', () => {
  const values = Array(11).fill(Buffer.from('0,'.repeat(500_000)));
  const around = (start, end) => [Buffer.from(start), ...values, Buffer.from(end)];
  expect(() => read(around('\n{"a":[[', ''), 2 ** 20)).toThrow('the record on line 2 has more than 5 million values');
  expect(read(around('{"a":[', '0]}'), 2 ** 20, (record) => record.a.length)).toEqual([5_500_001]);
});
