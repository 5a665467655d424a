import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { compress } from '@cloudpss/zstd';
import * as arrow from 'apache-arrow';
import { compressFrameSync } from 'lz4-napi';
import { describe, expect, test } from 'vitest';
import { convert, TraceDataset } from '../../dist/index.js';
import { arrowRows } from '../../dist/read/arrow-rows.js';
import { csvRows, findCsv } from '../../dist/read/csv.js';
import { ExpansionMeter } from '../../dist/read/expansion.js';
import { unpack } from '../../dist/read/unpack.js';
import { useLogs, using } from '../support/datasets';
import { logFolder, tempFolder } from '../support/files';
import { numberedLog } from '../support/pi-log';
import { SLOW } from '../support/slow';
import { asArrow, asCsv, asParquet, flattened } from '../support/writers/tables';

const chat = (text) => [
  { role: 'user', content: text },
  { role: 'assistant', content: 'Done.' },
];
const all = async (rows) => {
  const found = [];
  for await (const row of rows) found.push(row);
  return found;
};

describe('CSV', () => {
  /** Undefined for text that is not taken for CSV. */
  async function read(text, size = 7) {
    const whole = Buffer.from(text);
    async function* chunks() {
      for (let at = 0; at < whole.length; at += size) yield whole.subarray(at, at + size);
    }
    const { head, bytes } = await unpack(chunks());
    const [dialect, again] = await findCsv(head, bytes);
    return dialect && all(csvRows(again, dialect));
  }
  const rows = [
    { note: 'two\r\nlines; "quoted", é', messages: chat('a\\b\n"c"'), reward: 0.5, resolved: true },
    { note: '42', messages: chat('d'), reward: 1, resolved: false },
  ];

  test.each([
    {},
    { delimiter: ';', end: '\r\n', mark: '\ufeff', quotesAll: true },
    { delimiter: '\t', end: '\r' },
    { delimiter: '|' },
    { escaper: '\\' },
  ])('is read in the dialect %j', async (dialect) => {
    expect(await read(asCsv(rows, dialect))).toEqual(flattened(rows));
  });

  test('is read as UTF-16, with one column, and with bare JSON between tabs', async () => {
    expect(await read(Buffer.from(asCsv(rows, { mark: '\ufeff' }), 'utf16le'))).toEqual(flattened(rows));
    expect(await read(asCsv([{ messages: chat('a') }]))).toEqual(flattened([{ messages: chat('a') }]));
    expect(await read('id\tm\nx\t[{"a": 1}]\n')).toEqual([{ id: 'x', m: '[{"a": 1}]' }]);
  });

  test("has the types of pandas' columns, without its index", async () => {
    const text = ',m,ok,score,version,id\n0,"[{""a"": 1}]",True,1.0,3.10,007\n1,"[]",,nan,3.9,12345678901234567890\n';
    expect(await read(text)).toStrictEqual([
      { m: '[{"a": 1}]', ok: true, score: 1, version: '3.10', id: '007' },
      { m: '[]', version: '3.9', id: '12345678901234567890' },
    ]);
  });

  test('may have cells of megabytes, also before the JSON', async () => {
    const large = [{ patch: 'x\n'.repeat(1e6), messages: chat('y'.repeat(1e6)) }];
    expect((await read(asCsv(large), 2 ** 20))[0].patch.length).toBe(2e6);
  });

  test('loses only the rows that are damaged', async () => {
    const row = '1,"{""a"":1}"\n';
    expect(await read(`n,m\n${row}2\n${row}3,"{""a`)).toEqual([
      { n: 1, m: '{"a":1}' },
      'a row of 1 cells, where the header has 2',
      { n: 1, m: '{"a":1}' },
      'the file ends in the middle of a row',
    ]);
  });

  test.each(['role,content\nuser,hi\n', 'Starting, please wait\n{"a":["x","{\\"b\\":1}"]}\n', '{"a":1,"b":2}\n'])(
    '%j is not taken for it',
    async (text) => expect(await read(text)).toBeUndefined(),
  );
});

describe('Arrow', () => {
  const read = (bytes) => all(arrowRows(join(logFolder({ rows: bytes }), 'rows'), true, new ExpansionMeter()));

  test('values come as plain JSON', async () => {
    const { vectorFromArray: vector, Field } = arrow;
    const entries = new arrow.Struct([new Field('key', new arrow.Utf8()), new Field('value', new arrow.Int64())]);
    const table = new arrow.Table({
      big: vector([9007199254740993n]),
      coded: vector(['a'], new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32())),
      map: vector([new Map([['k', 1n]])], new arrow.Map_(new Field('entries', entries))),
      blob: vector([Buffer.from('text')], new arrow.Binary()),
      time: vector([Date.UTC(2026, 0, 2, 3, 4, 5, 678)], new arrow.TimestampMillisecond()),
      day: vector([new Date('2026-01-02')], new arrow.DateDay()),
      decimal: vector([new Uint32Array([150, 0, 0, 0])], new arrow.Decimal(2, 9)),
      missing: vector([Number.NaN], new arrow.Float64()),
    });
    expect(await read(arrow.tableToIPC(table))).toStrictEqual([
      {
        big: '9007199254740993',
        coded: 'a',
        map: { k: 1 },
        blob: 'text',
        time: '2026-01-02T03:04:05.678Z',
        day: '2026-01-02',
        decimal: 1.5,
      },
    ]);
  });

  test.each([
    ['ZSTD', (bytes) => compress(bytes)],
    ['LZ4_FRAME', (bytes) => compressFrameSync(Buffer.from(bytes))],
  ])('batches may be compressed with %s', async (name, encode) => {
    const rows = [{ messages: chat('again '.repeat(500)) }];
    arrow.compressionRegistry.set(arrow.CompressionType[name], { encode });
    const bytes = arrow.tableToIPC(arrow.tableFromIPC(asArrow(rows)), 'stream', arrow.CompressionType[name]);
    expect(bytes.length).toBeLessThan(2000);
    expect(await read(bytes)).toEqual(rows);
  });
});

describe('a folder of tables', () => {
  const rows = (text) => [{ messages: chat(text) }, { messages: chat(`${text} again`) }];
  const logs = useLogs({
    'rows.csv.gz': gzipSync(asCsv(rows('a'))),
    'rows.arrow.gz': gzipSync(asArrow(rows('b'), 'file')),
    'cut.arrow': asArrow(rows('c')).subarray(0, -40),
    'prices.csv': 'model,price\na,1\n',
    'places.csv': asCsv([{ name: 'a', place: { lat: 1 } }]),
    'noise.bin': Buffer.alloc(64, 0xff),
  });

  test('gives each file its status', async () => {
    expect(
      await logs.column("SELECT source_file[6:] || ' ' || status || ' ' || n_sessions FROM files ORDER BY 1"),
    ).toEqual([
      'cut.arrow failed 0',
      'noise.bin skipped 0',
      'places.csv skipped 0',
      'prices.csv skipped 0',
      'rows.arrow.gz converted 2',
      'rows.csv.gz converted 2',
    ]);
  });
});

test('--map finds messages in a flat column of any name', SLOW, async () => {
  const rows = (text) => flattened([{ dialogue_v2: chat(text) }]);
  const files = { parquet: await asParquet(rows('a')), arrow: asArrow(rows('b')), csv: asCsv(rows('c')) };
  const opening = TraceDataset.fromDir(logFolder(files), { map: 'messages=dialogue_v2' });
  const prompts = await using(opening, (dataset) => dataset.rows('SELECT msg FROM user_messages ORDER BY 1'));
  expect(prompts.map(({ msg }) => msg)).toEqual(['a', 'b', 'c']);
});

test("tracetab's own flat file and Arrow tables are refused, and told what they are", SLOW, async () => {
  const [logs, flat, folder] = [
    logFolder({ 'a.jsonl': numberedLog(1) }),
    join(tempFolder(), 'x.parquet'),
    tempFolder(),
  ];
  await convert(logs, flat);
  await convert(logs, folder, { arrow: true });
  const refusal = await TraceDataset.fromFiles([flat, join(folder, 'events.arrow')]).catch(({ message }) => message);
  expect(refusal).toContain('the flat table that "convert -o x.parquet" writes. Query it with DuckDB');
  expect(refusal).toContain("the events table of a tracetab dataset. Name the dataset's folder");
});
