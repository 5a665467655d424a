import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { TraceDataset } from '../../dist/index.js';
import { tracetab } from '../support/cli';
import { expectNoBreach, useLogs } from '../support/datasets';
import { samplesDataset, tempFolder } from '../support/files';
import { SLOW } from '../support/slow';
import { exported, idOf, named, piLog, result, says, user } from './support';

const KEY = `ghp_${'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6'}`;
const OWN = 'bluebird-project';
const leaky = (answer) => [
  { type: 'session_info', name: `About ${OWN} and ${KEY}` },
  user(`Use ${KEY} for ${OWN}`),
  says(`With ${KEY}`, {
    thinking: `It is ${KEY}`,
    calls: [[`c-${OWN}`, { command: `curl -H "x: ${KEY}"`, [OWN]: 1 }, `${OWN}-tool`]],
  }),
  result(`c-${OWN}`, `echo\n${KEY}`, { details: { seen: KEY } }),
  says(answer),
];

const logs = useLogs({
  [`${OWN}.jsonl`]: piLog('leaky', leaky('Done.'), { id: OWN, cwd: `/srv/${OWN}` }),
  [`${OWN}-copy.jsonl`]: piLog('copy', leaky('done.'), { id: `${OWN}-copy`, day: 2 }),
  'plain.jsonl': piLog('plain', [user('hi'), says('hello', { thinking: 'Greet.' })]),
});

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((path) => statSync(join(folder, path)).isFile())
    .map((path) => path.replaceAll('\\', '/'))
    .sort();

describe('--redact', SLOW, () => {
  async function everything({ folder }) {
    const contents = filesIn(folder).map(async (path) => {
      const file = join(folder, path);
      if (!path.endsWith('.parquet')) return path + readFileSync(file, 'utf8');
      return (
        readFileSync(file, 'latin1') + (await logs.column('SELECT to_json(t)::VARCHAR FROM read_parquet($1) t', [file]))
      );
    });
    return (await Promise.all(contents)).join();
  }

  test.each([
    ['trl', 'out.parquet'],
    ['openai', 'out.jsonl'],
    ['sharegpt', 'out'],
    ['kto', 'out.jsonl'],
    ['atif', 'out'],
    ['sts', 'out'],
    ['tables', 'out'],
  ])('leaves no secret in any name or byte of %s', async (format, name) => {
    const options = {
      format,
      dedup: true,
      where: `'${KEY}' <> '${OWN}'`,
      label: format === 'kto' ? 'true' : undefined,
    };
    // Every time in these logs starts with 177, and must stay a number.
    const redacted = await exported(logs, { ...options, redact: true, secrets: [OWN, '177'] }, name);
    const text = await everything(redacted);
    expect(redacted.report).toMatchObject({ sessionsOut: 2, dropped: { sessions: { duplicate: 1 } } });
    expect(text).toContain('curl -H');
    expect([KEY, OWN].filter((secret) => text.includes(secret))).toEqual([]);
  });
});

test('tables hold the selection, and can do without reasoning', async () => {
  const { path } = await exported(logs, { format: 'tables', where: named('plain'), thinking: false }, 'out');
  const copy = await TraceDataset.open(path);
  onTestFinished(() => copy.close());
  expect(await copy.rows('SELECT session_id, content_text, thinking FROM content ORDER BY seq')).toEqual(
    ['hi', 'hello'].map((content_text) => ({ session_id: idOf('plain'), content_text, thinking: null })),
  );
  await expectNoBreach(copy);
});

describe('for datasets', () => {
  const split = { all: 0.999999, none: 0.000001 };

  test('a folder declares its splits and types', async () => {
    const columns = "reward, [n_turns] AS turns, {'in': cwd} AS place";
    const { path, report } = await exported(logs, { split, columns }, 'out');
    const [config] = JSON.parse(readFileSync(join(path, '.huggingface.yaml'), 'utf8')).configs;
    expect(config.data_files).toEqual([{ split: 'all_', path: 'all.jsonl' }]);
    const [row] = readFileSync(join(path, 'all.jsonl'), 'utf8').split('\n');
    expect(config.features.map(({ name }) => name)).toEqual(Object.keys(JSON.parse(row)));
    expect(config.features).toEqual(
      expect.arrayContaining([
        { name: 'tools', list: { dtype: 'json' } },
        { name: 'model', dtype: 'string' },
        { name: 'reward', dtype: 'float64' },
        { name: 'turns', list: { dtype: 'int64' } },
        { name: 'place', dtype: 'json' },
      ]),
    );
    expect(report.features.prompt).toEqual({ _type: 'List', feature: { _type: 'Json' } });
  });

  test('a split without rows has no file', async () => {
    const { folder } = await exported(logs, { split }, 'x.parquet');
    expect(filesIn(folder)).toEqual(['x.all.parquet', 'x.parquet.report.json']);
  });
});

describe('replacing', () => {
  const split = { train: 0.5, test: 0.5 };

  test('an earlier export goes whole and only on request, and other files stay', async () => {
    const { folder, path } = await exported(logs, { format: 'atif', split }, 'out');
    writeFileSync(join(path, 'README.md'), 'mine');
    await expect(logs.dataset.export(path)).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
    await logs.dataset.export(path, { format: 'openai', split, overwrite: true });
    await logs.dataset.export(path, { overwrite: true });
    expect(readdirSync(folder).sort()).toEqual(['out', 'out.report.json']);
    expect(readdirSync(path).sort()).toEqual(['.huggingface.yaml', 'README.md', 'train.jsonl']);
    await logs.dataset.export(path, { format: 'sts', overwrite: true });
    expect(readdirSync(path).filter((name) => !name.endsWith('.sts.jsonl'))).toEqual(['README.md']);
  });

  test.each([[{ where: 'nonsense' }], [{ signal: AbortSignal.abort() }]])(
    'a failure leaves it as it was',
    SLOW,
    async (options) => {
      const { folder, path } = await exported(logs);
      const was = readFileSync(path, 'utf8');
      await expect(logs.dataset.export(path, { overwrite: true, ...options })).rejects.toThrow();
      expect(readdirSync(folder).sort()).toEqual(['out.jsonl', 'out.jsonl.report.json']);
      expect(readFileSync(path, 'utf8')).toBe(was);
    },
  );

  test('no export removes the dataset that it reads', SLOW, async () => {
    const traces = join(tempFolder(), 'traces');
    await logs.dataset.toParquet(traces);
    const dataset = await TraceDataset.open(traces);
    onTestFinished(() => dataset.close());
    await expect(dataset.export(traces, { format: 'tables', overwrite: true })).rejects.toThrow('is the input');
    await dataset.export(traces, { format: 'atif', overwrite: true });
    expect(filesIn(traces)).toEqual(expect.arrayContaining(['content.parquet', 'tracetab.json']));
  });

  test('a report cannot have other files removed', SLOW, async () => {
    const { folder, path } = await exported(logs);
    writeFileSync(join(folder, 'notes.txt'), 'mine');
    writeFileSync(
      `${path}.report.json`,
      JSON.stringify({ files: [{ path: 'notes.txt' }, { path: 'out./../notes.txt' }] }),
    );
    await logs.dataset.export(path, { overwrite: true });
    expect(filesIn(folder)).toContain('notes.txt');
  });

  test("dataset_info.json keeps others' entries", SLOW, async () => {
    const folder = join(tempFolder(), "it's [a]=b");
    mkdirSync(folder);
    writeFileSync(join(folder, 'dataset_info.json'), '{"alpaca":{}}');
    await logs.dataset.export(join(folder, 'x.parquet'), { format: 'sharegpt', split });
    expect(Object.keys(JSON.parse(readFileSync(join(folder, 'dataset_info.json'), 'utf8')))).toEqual([
      'alpaca',
      'x_train',
      'x_test',
    ]);
  });
});

describe('the command', () => {
  test('reports on standard error and in a file', async () => {
    const cwd = tempFolder();
    const args = [
      'export',
      samplesDataset(),
      '-o',
      'sft',
      '--split',
      'train=0.9,test=0.1',
      '--dedup',
      '--threads',
      '1',
    ];
    const { code, stdout, stderr } = await tracetab(args, { cwd });
    const report = JSON.parse(readFileSync(join(cwd, 'sft.report.json'), 'utf8'));
    expect({ code, stdout }).toEqual({ code: 0, stdout: '' });
    expect(stderr).toMatch(
      new RegExp(`^Wrote ${report.examples} trl examples? from ${report.sessionsOut} of ${report.sessionsIn} session`),
    );
    expect(report.options).toMatchObject({ dedup: 'exact', split: { train: 0.9, test: 0.1 } });
    expect(filesIn(join(cwd, 'sft'))).toEqual(['.huggingface.yaml', 'test.jsonl', 'train.jsonl']);
  });

  test.each([
    [['-o', 'x.jsonl', '--split', 'train'], 'train=0.95,test=0.05'],
    [['-o', 'x.parquet', '--format', 'atif'], 'Name a folder or x.jsonl'],
  ])('refuses %j before it reads anything', async (flags, message) => {
    expect(await tracetab(['export', 'absent', ...flags])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});
