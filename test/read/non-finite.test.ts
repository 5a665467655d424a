import { openSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toolInput } from '../../dist/decode/values.js';
import { parseData } from '../../dist/read/json.js';
import { LargeRecord, openLists } from '../../dist/read/large-record.js';
import { NonFiniteAsNull } from '../../dist/read/non-finite.js';
import { decode } from '../support/decode';
import { tempFolder } from '../support/files';

const TEXT = String.raw`{"NaN": NaN, "b": [Infinity,-Infinity, -1e-3, "\\", "say \": NaN", "-Infinity"]}`;
const VALUE = { NaN: null, b: [null, null, -0.001, '\\', 'say ": NaN', '-Infinity'] };

test('the three words become null outside strings, wherever the text is cut', () => {
  expect(parseData(TEXT)).toEqual(VALUE);
  for (let size = 1; size < TEXT.length; size++) {
    const rewriter = new NonFiniteAsNull();
    const pieces = TEXT.match(new RegExp(`.{1,${size}}`, 'g')).map((piece) => rewriter.rewrite(piece));
    expect(JSON.parse(pieces.join(''))).toEqual(VALUE);
  }
});

test('other faults stay faults, and arguments stay valid JSON', () => {
  for (const text of ['NaN', '{"a": NaNa}', '{"a": -NaN}', '{"a": NaN', '[NaN]N'])
    expect(parseData(text)).toBeUndefined();
  expect(JSON.parse(toolInput('{"a": NaN}'))).toEqual({ input: '{"a": NaN}' });
});

test('a line, a document and a cell of JSON keep their rows', async () => {
  const messages = '[{"role": "user", "content": "Hi", "weight": NaN}, {"role": "assistant", "content": "Yes"}]';
  const line = `{"messages": ${JSON.stringify(messages)}, "reward": NaN, "info": "{\\"loss\\": Infinity, \\"n\\": 1}"}\n`;
  const { sessions, badLines } = await decode(`${line}[{\n "messages": ${messages},\n "reward": -Infinity\n}]`);
  expect(badLines).toEqual([]);
  expect(sessions).toMatchObject([
    { reward: null, metadata: { info: { n: 1 } }, events: { length: 2 } },
    { reward: null, events: { length: 2 } },
  ]);
});

test('a large record has them in its outline, and in lists that are streamed or loaded', () => {
  const list = `[${Array(2000).fill(TEXT)}]`;
  const large = new LargeRecord(openSync(join(tempFolder(), 'spool'), 'w+'), 1, 1000);
  large.feed(Buffer.from(`{"reward": NaN, "streamed": ${list}, "loaded": ${list}}`));
  const record = large.parse();
  openLists(record, ['streamed']);
  expect([record.reward, [...record.streamed], record.loaded]).toEqual([
    null,
    ...Array(2).fill(Array(2000).fill(VALUE)),
  ]);
});
