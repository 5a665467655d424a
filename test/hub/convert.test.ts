import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { describe, expect, test } from 'vitest';
import { convert, TraceDataset } from '../../dist/index.js';
import { isSidecar, sessionFolders } from '../../dist/inputs/hub/selection.js';
import { allRows, useSamples, using } from '../support/datasets';
import { SAMPLES, tempFolder } from '../support/files';
import { setEnv, useHub } from '../support/hub';
import { ERRORS, unavailable, wrongBytes } from '../support/hub-faults.mjs';
import { lfs } from '../support/hub-repository.mjs';
import { numberedLog } from '../support/pi-log';
import { SLOW } from '../support/slow';

const hub = await useHub();
const samples = useSamples();

const ledger = (opening) =>
  using(opening, async (dataset) => {
    const rows = await dataset.rows('FROM files ORDER BY source_dataset, source_file');
    return rows.map((row) => `${row.source_dataset} ${row.source_file} ${row.status}`);
  });

describe('the samples', () => {
  test('look at no neighbour that a download would not wait for', async () => {
    const rows = await samples.rows('SELECT source_file, sidecars FROM files');
    const names = rows.map(({ source_file }) => source_file);
    const sessionOf = sessionFolders(names);
    const looks = rows.flatMap(({ source_file: log, sidecars }) =>
      JSON.parse(sidecars ?? '[]').flatMap(({ path, digest }) => {
        const place = posix.join(posix.dirname(log), path);
        const found = names.filter((name) => name === place || `${posix.dirname(name)}/` === place);
        return digest ? found.map((neighbour) => ({ log, neighbour })) : [];
      }),
    );
    const isAwaited = ({ log, neighbour }) =>
      isSidecar(neighbour) || (sessionOf(log) && sessionOf(log) === sessionOf(neighbour));
    expect(looks.length).toBeGreaterThan(0);
    expect(looks.filter((look) => !isAwaited(look))).toEqual([]);
  });

  test.each([true, false])('give the same sessions from the Hub as from disk, with cache: %s', SLOW, async (cache) => {
    const files = readdirSync(SAMPLES, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = files.map((entry) => join(entry.parentPath, entry.name));
    const nameOf = (path) => `data-samples${path.slice(SAMPLES.length).replaceAll(sep, '/')}`;
    hub.add(
      'o/r',
      Object.fromEntries(paths.map((path, n) => [nameOf(path), n % 2 ? lfs(readFileSync(path)) : readFileSync(path)])),
    );
    hub.pageSize = 1000;
    const slowly = (exchange) => new Promise((resolve) => setTimeout(resolve, 400)).then(exchange.serve);
    hub.inject({ test: (line) => line.includes('/resolve/') && isSidecar(line) }, slowly, 4);
    hub.inject(/resolve\/.*\/(?:context|session\.v\d)\.jsonl/, slowly, 4);
    const query = `SELECT source_file, log_id, title, task, reward, relation, n_events, output_tokens, cost_total
      FROM sessions ORDER BY ALL`;
    await using(TraceDataset.fromHub('o/r', { cache }), async (dataset) => {
      expect(await dataset.rows(query)).toEqual(await samples.rows(query));
    });
    expect(existsSync(hub.cache)).toBe(cache);
  });
});

test('rows and the manifest name the repository, its commit and its licence', async () => {
  const files = {
    'a b/#é.jsonl': lfs(numberedLog(1)),
    'copy.jsonl': numberedLog(1),
    empty: '',
    'README.md': '# r',
    'x.png': 'x',
  };
  const commit = hub.add('o/r', {}, { tags: ['license:mit'] }).commit(files, 'refs/pr/1');
  const output = tempFolder();
  await convert(`${hub.url}/datasets/o/r/tree/refs%2Fpr%2F1`, output);
  // The two logs and the card.
  expect(hub.takeCounts().resolvers).toBe(3);
  expect(JSON.parse(readFileSync(join(output, 'tracetab.json'), 'utf8')).sources).toEqual([
    { name: 'hf://datasets/o/r', dataset: 'o/r', revision: commit, license: 'mit' },
  ]);
  await using(output, async (dataset) => {
    expect(await dataset.rows('SELECT source_dataset, source_revision, source_file FROM sessions')).toEqual([
      { source_dataset: 'o/r', source_revision: commit, source_file: 'a b/#é.jsonl' },
    ]);
  });
  expect(await ledger(output)).toEqual([
    'o/r README.md skipped',
    'o/r a b/#é.jsonl converted',
    'o/r copy.jsonl duplicate',
    'o/r empty skipped',
    'o/r x.png skipped',
  ]);
});

test('a listed path that leaves the cache is refused, and the rest is read', SLOW, async () => {
  const evil = ['../../../../escaped.jsonl', '/escaped.jsonl', 'a\\..\\..\\escaped.jsonl'];
  hub.add('o/r', { 'a.jsonl': numberedLog(1), ...Object.fromEntries(evil.map((path) => [path, numberedLog(2)])) });
  const report = await convert('o/r', tempFolder());
  expect(report).toMatchObject({ sessions: 1, files: { failed: 3 } });
  expect(readdirSync(process.env.HOME, { recursive: true }).filter((path) => /escaped|trees/.test(path))).toEqual([]);
});

test('9,000 files cost 10 API calls', SLOW, async () => {
  hub.add('o/r', Object.fromEntries(Array.from({ length: 9000 }, (_, n) => [`${n}.jsonl`, numberedLog(n)])));
  hub.pageSize = 1000;
  expect((await convert('o/r', tempFolder())).sessions).toBe(9000);
  expect(hub.takeCounts()).toMatchObject({ api: 10, resolvers: 9000 });
});

test('logs are decoded while others are still on their way', SLOW, async () => {
  hub.add('o/r', { 'a.jsonl': numberedLog(1), 'b.jsonl': numberedLog(2) });
  let onProgress = null;
  const decoded = new Promise((resolve) => {
    onProgress = ({ files, downloadedBytes }) => files === 1 && downloadedBytes && resolve();
  });
  hub.inject(/resolve\/.*b\.jsonl/, (exchange) => decoded.then(exchange.serve), 100);
  expect((await convert('o/r', tempFolder(), { onProgress })).sessions).toBe(2);
});

describe('a batch', () => {
  test('counts re-uploads once, and reports each repository that fails once', SLOW, async () => {
    const many = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`${n}.jsonl`, numberedLog(n + 10)]));
    hub.add('a/one', { 'x.jsonl': numberedLog(1) });
    hub.add('b/again', { 'y.jsonl': numberedLog(1), 'z.jsonl': numberedLog(2), 'bad.jsonl': numberedLog(3) });
    hub.add('c/gated', many, { gated: 'auto' });
    hub.add('d/closing', many);
    hub.add('e/down', many);
    hub.inject(/resolve-cache.*bad\.jsonl/, wrongBytes, 100);
    hub.inject(/d\/closing\/resolve/, ERRORS.disabled, 1000);
    hub.inject(/e\/down\/resolve/, unavailable(502), 1000);
    const names = ['a/one', 'b/again', 'c/gated', 'd/closing', 'e/down', 'f/missing'];
    const report = await using(TraceDataset.fromHubBatch(names), (dataset) => dataset.report);
    expect(report).toMatchObject({ sessions: 2, duplicates: 1, problems: [{ file: 'b/again/bad.jsonl' }] });
    expect(report.failedRepositories.map(({ id, code }) => `${id} ${code}`)).toEqual([
      'c/gated HUB_DENIED',
      'd/closing HUB_DENIED',
      'e/down HUB_FAILED',
      'f/missing INPUT_NOT_FOUND',
    ]);
    const asked = (id) =>
      new Set(hub.requests.map(({ line }) => line).filter((line) => line.includes(`${id}/resolve/`))).size;
    expect(asked('c/gated')).toBe(1);
    expect(asked('d/closing')).toBeLessThanOrEqual(8);
    expect(asked('e/down')).toBeLessThan(20);
  });

  test('stops at the first failure if strict, and fails if nothing is left', SLOW, async () => {
    hub.add('a/one', { 'x.jsonl': numberedLog(1) });
    await expect(TraceDataset.fromHubBatch(['a/one', 'b/no'], { strict: true })).rejects.toThrow(
      /^b\/no: no such dataset/,
    );
    await expect(TraceDataset.fromHubBatch(['a/no', 'b/no'])).rejects.toThrow(/^a\/no, b\/no: no such dataset/);
    await expect(TraceDataset.fromHubBatch(['a/one', 'a/one@v1'])).rejects.toThrow('two revisions');
    await expect(TraceDataset.fromHub('a/one/nowhere')).rejects.toThrow('no file or folder named nowhere');
    await expect(TraceDataset.fromHub('a/one', { revision: 'v1' })).rejects.toThrow('no such branch');
  });

  test('by search gives each dataset that can be read', SLOW, async () => {
    const tags = ['format:agent-traces'];
    hub.add('a/gated', { 'x.jsonl': numberedLog(1) }, { tags, gated: 'auto' });
    hub.add('b/good', { 'x.jsonl': numberedLog(1) }, { tags });
    const [seen, failed] = [[], []];
    for await (const { id, dataset } of TraceDataset.fromHubSearch({ onFailure: (failure) => failed.push(failure) })) {
      seen.push([id, (await using(dataset, () => dataset.summary())).n_sessions]);
    }
    expect(seen).toEqual([['b/good', 1]]);
    expect(failed).toEqual([
      { id: 'a/gated', code: 'HUB_DENIED', message: expect.stringMatching(/^the dataset is gated/) },
    ]);
  });
});

test('a sub-path and globs choose the files, and sidecars come along', SLOW, async () => {
  const paths = ['runs/1/a.jsonl', 'runs/1/b.jsonl', 'runs/1/c.log', 'runs/2/a.jsonl', 'runs2/a.jsonl'];
  const sidecars = { 'runs/result.json': '{}', 'other/result.json': '{}' };
  hub.add('o/r', { ...sidecars, ...Object.fromEntries(paths.map((path, n) => [path, numberedLog(n)])) });
  expect(await ledger(TraceDataset.fromHub('o/r/runs', { include: '*.jsonl', exclude: ['b.*', 'runs/2'] }))).toEqual([
    'o/r runs/1/a.jsonl converted',
    'o/r runs/result.json skipped',
  ]);
});

test('fromDir never asks the Hub', async () => {
  await expect(TraceDataset.fromDir('o/r')).rejects.toThrow('o/r: no such file or folder.');
  expect(hub.requests).toEqual([]);
});

describe('an update', SLOW, () => {
  test('costs one call if nothing changed, fetches only changes, and gives the rows of one conversion', async () => {
    const repository = hub.add('o/r', {
      'a.jsonl': numberedLog(1),
      'b.jsonl': numberedLog(2),
      'c.jsonl': numberedLog(3),
    });
    const output = tempFolder();
    const update = (options = {}) => convert('o/r', output, { update: true, cache: false, ...options });
    await update();
    hub.takeCounts();
    expect((await update()).written).toBe(false);
    expect(hub.takeCounts()).toMatchObject({ api: 1, resolvers: 0 });

    repository.commit({ 'a.jsonl': numberedLog(1, 'Reworded'), 'c.jsonl': null, 'd.jsonl': numberedLog(4) });
    expect((await update()).sessions).toBe(4);
    expect(hub.takeCounts().resolvers).toBe(2);
    await update({ prune: true });
    expect(await using(output, allRows)).toEqual(await using(TraceDataset.fromHub('o/r'), allRows));
  });

  test('tries a failed file again, and keeps the rows of a repository that cannot be reached', async () => {
    hub.add('o/r', { 'a.jsonl': numberedLog(1), 'b.jsonl': numberedLog(2) });
    hub.add('o/gone', { 'c.jsonl': numberedLog(3) });
    hub.inject(/resolve\/.*b\.jsonl/, ERRORS.noEntry('0'));
    const output = tempFolder();
    const update = (options = {}) => convert(['o/r', 'o/gone'], output, { update: true, ...options });
    expect(await update()).toMatchObject({ sessions: 2, files: { failed: 1 } });
    expect(await update()).toMatchObject({ sessions: 3, files: { failed: 0 }, read: { files: 1 } });
    hub.repositories.delete('o/gone');
    expect(await update({ prune: true })).toMatchObject({ sessions: 3, failedRepositories: [{ id: 'o/gone' }] });
  });

  test('lets a copy in an unchanged repository stand in for one that was replaced', async () => {
    const first = hub.add('a/first', { 'x.jsonl': numberedLog(1) });
    hub.add('b/copy', { 'x.jsonl': numberedLog(1) });
    const output = tempFolder();
    await convert(['a/first', 'b/copy'], output);
    first.commit({ 'x.jsonl': numberedLog(2) });
    expect(await convert(['a/first', 'b/copy'], output, { update: true })).toMatchObject({
      sessions: 2,
      duplicates: 0,
    });
  });
});

test('offline, a cached repository converts without a request', SLOW, async () => {
  hub.add('o/r', { 'a.jsonl': numberedLog(1) });
  const online = await using(TraceDataset.fromHub('o/r'), allRows);
  hub.takeCounts();
  setEnv({ HF_HUB_OFFLINE: '1' });
  expect(await using(TraceDataset.fromHub('o/r'), allRows)).toEqual(online);
  expect(hub.requests).toEqual([]);
});

test('a cache that cannot be written stops the conversion', async () => {
  hub.add('o/r', { 'a.jsonl': numberedLog(1), 'b.jsonl': numberedLog(2) });
  mkdirSync(join(hub.cache, '..'), { recursive: true });
  writeFileSync(hub.cache, '');
  await expect(convert('o/r', tempFolder())).rejects.toMatchObject({ code: 'OUTPUT_FAILED' });
});
