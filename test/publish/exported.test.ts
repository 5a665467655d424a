import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { convert, pushToHub, TraceDataset } from '../../dist/index.js';
import { inCommits } from '../../dist/publish/batches.js';
import { logFolder, tempFolder } from '../support/files';
import { useHub } from '../support/hub';
import { ERRORS } from '../support/hub-faults.mjs';
import { TOKEN } from '../support/hub-server.mjs';
import { numberedLog } from '../support/pi-log';
import { SLOW } from '../support/slow';
import { importWithConstant } from '../support/with-constant';

const hub = await useHub();
const SECRET = ['ghp', 'x7Kq2Lm9Vb4Nc8Rt1Yw5Ze3Ua6Si0Od2Pf4G'].join('_');

const push = (folder, name = 'out') => pushToHub(join(folder, name), 'me/data', { token: TOKEN });
const files = () => hub.repositories.get('me/data').files();
const paths = () => [...files().keys()].filter((path) => !path.startsWith('.')).sort();
const fields = () => parse(`${files().get('README.md').bytes}`.split('---\n')[1]);
const part = (path, split = null, examples = 1) => ({ path, split, sessions: examples, examples });
const row = (content) => [{ messages: [{ role: 'user', content }] }];

test('rows go up by split, with nothing else that lies in the folder', async () => {
  const parts = [part('out/train.jsonl', 'train'), part('out/test.jsonl', 'test'), part('out/dev.jsonl', 'dev', 0)];
  const sources = [{ dataset: 'o/r', revision: 'a'.repeat(40) }];
  const features = { messages: { _type: 'List', feature: { _type: 'Json' } } };
  await push(
    logFolder({
      'out.report.json': { format: 'sharegpt', files: parts, sideFiles: ['out/dataset_info.json'], sources, features },
      'out/train.jsonl': row('a'),
      'out/test.jsonl': row('b'),
      'out/dev.jsonl': '',
      'out/dataset_info.json': {},
      'out/private-notes.txt': 'mine',
    }),
  );
  expect(paths()).toEqual(['README.md', 'dataset_info.json', 'test.jsonl', 'train.jsonl']);
  expect(fields()).toMatchObject({ source_datasets: ['o/r'] });
  expect(fields().configs[0].data_files).toEqual([
    { split: 'train', path: ['train.jsonl'] },
    { split: 'test', path: ['test.jsonl'] },
  ]);
  expect(fields().configs[0].features).toEqual([{ name: 'messages', list: { dtype: 'json' } }]);
});

test('a secret is found in JSON lines and in Parquet', async () => {
  const folder = logFolder({
    'x.jsonl': row(SECRET),
    'x.jsonl.report.json': { format: 'trl', files: [part('x.jsonl')] },
    'x.parquet.report.json': { format: 'trl', files: [part('x.parquet')] },
  });
  await convert(logFolder({ 'a.jsonl': numberedLog(1, SECRET) }), join(folder, 'x.parquet'));
  for (const name of ['x.jsonl', 'x.parquet']) {
    await expect(push(folder, name)).rejects.toMatchObject({
      code: 'SECRETS_FOUND',
      message: expect.stringContaining(`${name}:1`),
    });
  }
  expect(hub.requests).toEqual([]);
});

test('many session files take several commits, and a push that was cut short is known as ours', async () => {
  const exported = (count, text) =>
    logFolder({
      'out.report.json': { format: 'sts', files: [part('out', null, count)] },
      ...Object.fromEntries(Array.from({ length: count }, (_, n) => [`out/${n}.sts.jsonl`, row(text)])),
    });
  hub.pageSize = 1000;
  hub.inject(/\/commit\//, (exchange) => exchange.serve());
  hub.inject(/\/commit\//, ERRORS.forbidden);
  await expect(push(exported(130, 'old'))).rejects.toMatchObject({ code: 'HUB_DENIED' });
  await push(exported(130, 'new'));
  expect(paths()).toHaveLength(131);
  expect(fields().configs).toMatchObject([
    { config_name: 'default', features: expect.arrayContaining([{ name: 'message', dtype: 'json' }]) },
    { config_name: 'viewer', data_files: [{ split: 'train', path: ['**/*.sts.jsonl'] }] },
  ]);
  expect((await push(exported(2, 'new'))).deleted).toHaveLength(128);
});

test('a split gets a name that `datasets` takes', async () => {
  const splits = ['all', 'held-out', 'held_out'];
  const report = { format: 'trl', files: splits.map((split) => part(`out/${split}.jsonl`, split)) };
  await push(
    logFolder({ 'out.report.json': report, ...Object.fromEntries(report.files.map(({ path }) => [path, row('a')])) }),
  );
  expect(fields().configs[0].data_files.map(({ split }) => split)).toEqual(['all_', 'held_out_', 'held_out']);
});

test('a commit is bounded in bytes, not counting files that go to LFS', () => {
  const sizes = (count, bytes) => inCommits(Array(count).fill({ bytes })).map((files) => files.length);
  expect([sizes(20, 9e6), sizes(20, 1e9), sizes(250, 1), sizes(0, 1)]).toEqual([[6, 7, 7], [20], [50, 100, 100], []]);
});

test('too many sessions for one folder are spread, and sub-agents stay beside their parents', async () => {
  const { placesOf } = await importWithConstant('publish/documents.js', 'MAX_IN_FOLDER', 3);
  const above = (child) => ({ trajectory_path: `${child}.atif.json` });
  const documents = { 'a.atif.json': above('b'), 'b.atif.json': above('c'), 'c.atif.json': {}, 'd.atif.json': {} };
  const places = await placesOf(logFolder(documents), Object.keys(documents));
  const [a, b, c, d] = [...places.values()].map((path) => /^(\w\w)\//.exec(path)[1]);
  expect([b, c, d === a]).toEqual([a, a, false]);
});

test('tables in splits keep their folders, and each opens from the Hub', SLOW, async () => {
  const parts = [part('out/train', 'train'), part('out/test', 'test')];
  const folder = logFolder({ 'out.report.json': { format: 'tables', files: parts } });
  const dataset = tempFolder();
  await convert(logFolder({ 'a.jsonl': numberedLog(1) }), dataset);
  for (const { path } of parts) cpSync(dataset, join(folder, path), { recursive: true });
  await push(folder);
  expect(fields().configs[0].data_files).toEqual(
    ['train', 'test'].map((split) => ({ split, path: [`${split}/sessions.parquet/part-00000.parquet`] })),
  );
  const opened = await TraceDataset.fromHub('me/data/test', { token: TOKEN });
  expect((await opened.summary()).n_sessions).toBe(1);
  await opened.close();
});

test('what export writes can be pushed, and credits its sources', SLOW, async () => {
  const commit = hub.add('o/r', { 'a.jsonl': numberedLog(1) }, { tags: ['license:mit'] }).resolve();
  const dataset = await TraceDataset.fromHub('o/r');
  const folder = tempFolder();
  for (const [name, format, expected] of [
    ['rows', 'trl', /^train\.jsonl$/],
    ['x.parquet', 'openai', /^x\.parquet$/],
    ['documents', 'sts', /\.sts\.jsonl$/],
  ]) {
    await dataset.export(join(folder, name), { format });
    expect((await push(folder, name)).card).toContain(`\`${commit}\` | mit |`);
    expect(paths().filter((path) => path !== 'README.md')).toEqual([expect.stringMatching(expected)]);
  }
  await dataset.export(join(folder, 'out'), { format: 'tables', split: { train: 0.999, test: 0.001 } });
  await push(folder);
  expect(paths()).toContain('train/events.parquet/part-00000.parquet');
  await dataset.close();
});
