import { describe, expect, test } from 'vitest';
import { convert, TraceDataset } from '../../dist/index.js';
import { subsetsIn } from '../../dist/inputs/hub/subsets.js';
import { query, using } from '../support/datasets';
import { tempFolder } from '../support/files';
import { setEnv, useHub } from '../support/hub';
import { numberedLog } from '../support/pi-log';
import { SLOW } from '../support/slow';
import { asCsv } from '../support/writers/tables';

const hub = await useHub();

const CARD = `---
configs:
- config_name: rows
  data_files:
  - split: train
    path: rows/train-*
  - split: test
    path: [rows/test.csv]
- config_name: logs
  data_files: logs/**
- config_name: both
  data_files: ['rows/*', 'logs/*']
---
# A dataset`;

const row = (content, columns = {}) => ({
  messages: [
    { role: 'user', content },
    { role: 'assistant', content: 'Done.' },
  ],
  ...columns,
});
const FILES = {
  'README.md': CARD,
  'rows/train-0.jsonl': JSON.stringify(row('a', { split: 'verified', row_split: 1, config: 'rows' })),
  'rows/test.csv': asCsv([row('b')]),
  'logs/a.jsonl': numberedLog(1),
  'stray.jsonl': numberedLog(2),
};
const LABELS =
  "SELECT concat_ws(' ', source_file, metadata->>'config', metadata->>'split') AS line FROM sessions ORDER BY 1";
const labelsIn = async (source) => (await query(source, LABELS)).map(({ line }) => line);

describe('a card', () => {
  const placed = (yaml, paths, asked = []) => {
    const { of } = subsetsIn(`---\r\n${yaml}\r\n---\r\n`, paths, asked);
    return paths.map((path) => Object.values(of(path) ?? {}).join('/'));
  };

  test.each([
    ['configs: [{config_name: 1.10, data_dir: ./a, data_files: "*.json"}]', ['a/x.json', 'x.json'], ['1.10/train', '']],
    ['configs: [{config_name: c, data_files: {dev: "(a) {b}/[!x]*"}}]', ['(a) {b}/y', '(a) {b}/x'], ['c/dev', '']],
    [
      'configs: [{config_name: c, data_dir: d}]',
      ['d/train.csv', 'd/val/x.csv', 'test.csv'],
      ['c/train', 'c/validation', ''],
    ],
    ['configs: [{config_name: c, data_dir: d}]', ['d/latest.csv'], ['c/train']],
    ['dataset_info: {splits: [{name: std}]}', ['data/std-00000-of-00001.parquet'], ['default/std']],
    ['configs: [', ['a'], ['']],
    ['configs: [7, null, {data_files: [{path: {}}, 3]}]', ['a'], ['']],
    ['license: mit', ['train.jsonl'], ['']],
  ])('with %s', (yaml, paths, expected) => expect(placed(yaml, paths)).toEqual(expected));

  test('is quoted in the error for a subset that it lacks', () => {
    expect(() => subsetsIn(CARD, [], ['rows/dev'])).toThrow(
      /no subset rows\/dev.*rows \(train, test\), logs \(train\), both/,
    );
    expect(() => subsetsIn('', [], ['rows'])).toThrow('declares no configs');
    expect(() => subsetsIn(CARD, ['x'], ['rows'])).toThrow('none of the files');
  });
});

test("sessions say where they came from, and keep a row's own columns", async () => {
  hub.add('o/r', FILES);
  const output = tempFolder();
  await convert('o/r', output);
  const expected = [
    'logs/a.jsonl logs train',
    'rows/test.csv rows test',
    'rows/train-0.jsonl rows train',
    'stray.jsonl',
  ];
  expect(await labelsIn(output)).toEqual(expected);
  const [{ metadata }] = await query(output, "SELECT metadata FROM sessions WHERE source_file LIKE '%train-0%'");
  expect(JSON.parse(metadata)).toEqual({ config: 'rows', split: 'train', row_split: 1, row_row_split: 'verified' });
  setEnv({ HF_HUB_OFFLINE: '1' });
  expect(await labelsIn(TraceDataset.fromHub('o/r', { subset: 'both' }))).toEqual(
    expected.slice(0, 3).map((line) => line.replace(/ .*/, ' both train')),
  );
});

test('--dry-run lists a subset, and caches nothing', async () => {
  hub.add('o/r', FILES);
  const { stdout } = await hub.tracetab('convert o/r --dry-run --json --subset rows/test --subset logs'.split(' '));
  expect(JSON.parse(stdout).files.map(({ file }) => file)).toEqual(['logs/a.jsonl', 'rows/test.csv']);
  expect(hub.blobs('o/r')).toEqual([]);
  await expect(convert('data-samples', tempFolder(), { subset: 'rows' })).rejects.toThrow(
    'For local files use --include',
  );
});

test('an update follows the flag and the card, and reads no more than it must', SLOW, async () => {
  const repository = hub.add('o/r', FILES);
  const output = tempFolder();
  const update = (subset, more?) => convert('o/r', output, { update: true, subset, ...more });
  await update('rows/test');
  await update('logs');
  expect(await labelsIn(output)).toEqual(['logs/a.jsonl logs train', 'rows/test.csv rows test']);
  repository.commit({ 'README.md': `${CARD}\nMore words.`, 'logs/b.jsonl': numberedLog(3) });
  expect((await update('logs')).read.files).toBe(1);
  repository.commit({ 'README.md': CARD.replace('logs/**', '{dev: logs/**}') });
  await update('logs', { prune: true });
  expect(await labelsIn(output)).toEqual(['logs/a.jsonl logs dev', 'logs/b.jsonl logs dev']);
});

test('a copy names the dataset of the kept one, where that is another', SLOW, async () => {
  hub.add('a/one', { 'x.jsonl': numberedLog(1), 'y.jsonl': numberedLog(1) });
  hub.add('b/two', { 'x.jsonl': numberedLog(1) });
  const rows = await using(TraceDataset.fromHubBatch(['a/one', 'b/two']), (dataset) =>
    dataset.rows('SELECT duplicate_of FROM files ORDER BY source_dataset, source_file'),
  );
  expect(rows.map(({ duplicate_of }) => duplicate_of)).toEqual([null, 'x.jsonl', 'a/one/x.jsonl']);
});
