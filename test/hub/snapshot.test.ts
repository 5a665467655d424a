import { mkdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withHub } from '../../dist/hub/client.js';
import { Snapshot } from '../../dist/hub/snapshot.js';
import { setEnv, useHub } from '../support/hub';
import * as faults from '../support/hub-faults.mjs';
import { digest, lfs } from '../support/hub-repository.mjs';
import { TOKEN } from '../support/hub-server.mjs';
import { SLOW } from '../support/slow';

const hub = await useHub();
const TEXT = Array.from({ length: 200 }, (_, n) => `line ${n}\n`).join('');
const BYTES = /\/(?:bytes|resolve-cache)\//;
const ranges = () => hub.requests.filter(({ bucket }) => bucket === 'bytes').map(({ headers }) => headers.range);

/** Fetches all of o/r, and gives each file's text. */
function fetchAll(options = {}, onBytes?) {
  return withHub({ token: TOKEN, ...options }, async (client) => {
    const snapshot = await Snapshot.pin(client, { id: 'o/r', revision: 'main' });
    const entries = await snapshot.list(client);
    await Promise.all(entries.map((entry) => snapshot.fetch(client, entry, onBytes)));
    await snapshot.remember();
    return Object.fromEntries(entries.map(({ path }) => [path, readFileSync(snapshot.pathOf(path), 'utf8')]));
  });
}

describe.each([
  ['Git', TEXT],
  ['LFS', lfs(TEXT)],
])('a file in %s', (_, content) => {
  const arrives = async (...injected) => {
    hub.add('o/r', { file: content });
    for (const [fault, times] of injected) hub.inject(BYTES, fault, times);
    expect(await fetchAll()).toEqual({ file: TEXT });
    expect(hub.blobs('o/r')).toEqual([expect.stringMatching(/^[0-9a-f]+$/)]);
  };

  test('is resumed for as long as it advances', SLOW, async () => {
    await arrives([faults.cutAfter(250), 100]);
    expect(ranges()).toEqual([undefined, ...[1, 2, 3, 4, 5, 6].map((n) => `bytes=${n * 250}-`)]);
  });

  test('starts again if the range is ignored', () => arrives([faults.cutAfter(100)], [faults.ignoredRange]));
  test('starts again after a 416', () => arrives([faults.cutAfter(100)], [faults.refuse(416)]));
  test('may come gzipped', () => arrives([faults.gzipped]));
  test('is fetched again if its bytes are wrong', () => arrives([faults.wrongBytes], [faults.extraBytes]));

  test('is never cached with wrong bytes', async () => {
    hub.add('o/r', { file: content });
    hub.inject(BYTES, faults.wrongBytes, 100);
    await expect(fetchAll()).rejects.toThrow('not the ones that the Hub lists');
    expect(hub.blobs('o/r')).toEqual([]);
  });
});

test('a stalled transfer is given up and resumed', SLOW, async () => {
  setEnv({ HF_HUB_DOWNLOAD_TIMEOUT: '0.5' });
  hub.add('o/r', { file: lfs(TEXT) });
  hub.inject(BYTES, faults.stallAfter(100));
  expect(await fetchAll()).toEqual({ file: TEXT });
  expect(ranges()).toContain('bytes=100-');
});

test('a file may come without a redirect', async () => {
  hub.add('o/r', { file: TEXT });
  hub.inject(/\/resolve\//, ({ response }) => response.end(TEXT));
  expect(await fetchAll()).toEqual({ file: TEXT });
  expect(ranges()).toEqual([]);
});

test('an expired CDN address is asked for anew', async () => {
  hub.add('o/r', { file: lfs(TEXT) });
  hub.inject(BYTES, faults.expiredSignature);
  expect(await fetchAll()).toEqual({ file: TEXT });
  expect(hub.takeCounts().resolvers).toBe(2);
});

test('the next run goes on where an aborted one stopped', async () => {
  hub.add('o/r', { file: lfs(TEXT) });
  hub.inject(BYTES, faults.stallAfter(100));
  const controller = new AbortController();
  await expect(fetchAll({ signal: controller.signal }, () => controller.abort())).rejects.toMatchObject({
    code: 'ABORTED',
  });
  expect(await fetchAll()).toEqual({ file: TEXT });
  expect(ranges()).toEqual([undefined, 'bytes=100-']);
});

test('odd names, empty files and twins arrive with one request for each distinct content', async () => {
  const files = { 'a b/#1 100%?.jsonl': 'one', '日本語/é.jsonl': 'two', empty: '', twin: 'one' };
  hub.add('o/r', files);
  expect(await fetchAll()).toEqual(files);
  expect(hub.takeCounts().resolvers).toBe(2);
});

test('a branch that moves after the listing changes nothing', async () => {
  const repository = hub.add('o/r', { file: 'old' });
  hub.inject(/tree/, (exchange) => exchange.serve() ?? repository.commit({ file: 'new' }));
  expect(await fetchAll()).toEqual({ file: 'old' });
  expect(await fetchAll()).toEqual({ file: 'new' });
});

describe('the cache', () => {
  test("has Python's layout", async () => {
    const commit = hub.add('o/r', { 'a/b': 'hello\n', big: lfs(TEXT) }).resolve();
    await fetchAll();
    const blob = 'ce013625030ba8dba906f756967f9e9ca394464a';
    expect(hub.cached('o/r', 'refs/main')).toBe(commit);
    expect(readlinkSync(join(hub.cache, 'datasets--o--r/snapshots', commit, 'a/b'))).toBe(`../../../blobs/${blob}`);
    expect(hub.cached('o/r', `blobs/${digest('sha256', TEXT)}`)).toBe(TEXT);
    expect(JSON.parse(hub.cached('o/r', `trees/${commit}.json`))).toMatchObject({
      format_version: 1,
      files: { 'a/b': { size: 6, blob_id: blob }, big: { lfs_sha256: digest('sha256', TEXT), lfs_size: TEXT.length } },
    });
  });

  test('makes a second run one request, a new commit only its changes, and an offline run none', async () => {
    const repository = hub.add('o/r', { a: '1', b: lfs('2') });
    await fetchAll();
    hub.takeCounts();
    await fetchAll();
    expect(hub.takeCounts()).toMatchObject({ api: 1, resolvers: 0 });
    repository.commit({ a: '3' });
    await fetchAll();
    expect(hub.takeCounts()).toMatchObject({ api: 2, resolvers: 1 });
    setEnv({ HF_HUB_OFFLINE: '1' });
    expect(await fetchAll()).toEqual({ a: '3', b: '2' });
    expect(hub.requests).toEqual([]);
  });

  test('is mended where a blob or the listing is damaged', async () => {
    const commit = hub.add('o/r', { a: TEXT }).resolve();
    await fetchAll();
    writeFileSync(join(hub.cache, 'datasets--o--r/blobs', hub.blobs('o/r')[0]), 'cut');
    writeFileSync(join(hub.cache, 'datasets--o--r/trees', `${commit}.json`), '{"format_ver');
    expect(await fetchAll()).toEqual({ a: TEXT });
  });

  test('can be shared by runs at the same time', async () => {
    hub.add('o/r', { a: TEXT, b: lfs(TEXT) });
    expect(await Promise.all([fetchAll(), fetchAll(), fetchAll()])).toEqual(Array(3).fill({ a: TEXT, b: TEXT }));
    expect(hub.blobs('o/r')).toHaveLength(2);
  });

  test('offline, says what is missing, and reads a snapshot that has no listing', async () => {
    const commit = hub.add('o/r', { 'a/b': '1', c: '2' }).resolve();
    setEnv({ HF_HUB_OFFLINE: 'true' });
    await expect(fetchAll()).rejects.toThrow('not in the Hub cache');
    setEnv({ HF_HUB_OFFLINE: '0' });
    await fetchAll();
    setEnv({ HF_HUB_OFFLINE: 'true' });
    rmSync(join(hub.cache, 'datasets--o--r/snapshots', commit, 'c'));
    rmSync(join(hub.cache, 'datasets--o--r/blobs', digest('sha1', 'blob 1\x002')));
    await expect(fetchAll()).rejects.toThrow('not in the Hub cache');
    rmSync(join(hub.cache, 'datasets--o--r/trees'), { recursive: true });
    const notices = [];
    expect(await fetchAll({ onNotice: (text) => notices.push(text) })).toEqual({ 'a/b': '1' });
    expect(notices).toEqual([expect.stringContaining('only the files that are there')]);
  });

  test('that cannot be written is named, with the way out', async () => {
    hub.add('o/r', { a: '1' });
    mkdirSync(join(hub.cache, '..'), { recursive: true });
    writeFileSync(hub.cache, 'a file is in the way');
    await expect(fetchAll()).rejects.toMatchObject({
      code: 'OUTPUT_FAILED',
      message: expect.stringContaining('--no-cache'),
    });
  });
});
