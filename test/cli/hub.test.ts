import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { spawnTracetab } from '../support/cli';
import { tempFolder } from '../support/files';
import { useHub } from '../support/hub';
import { retryAfter, stallAfter } from '../support/hub-faults.mjs';
import { lfs } from '../support/hub-repository.mjs';
import { TOKEN } from '../support/hub-server.mjs';
import { numberedLog } from '../support/pi-log';
import { SLOW } from '../support/slow';

const hub = await useHub();
const tags = ['format:agent-traces'];

test('a local path wins over a Hub name, and a name that is neither is told as both', async () => {
  hub.add('o/r', { 'a.jsonl': numberedLog(1) });
  hub.add('o/far', { 'a.jsonl': numberedLog(2) });
  const cwd = tempFolder();
  mkdirSync(join(cwd, 'o/r'), { recursive: true });
  writeFileSync(join(cwd, 'o/r/near.jsonl'), numberedLog(3));
  writeFileSync(join(cwd, 'o/r/left-out.jsonl'), numberedLog(4));
  const query = 'SELECT source_dataset, source_file FROM sessions ORDER BY 2';
  const found = await hub.tracetab(['sql', 'o/r', 'o/far', query, '--format', 'json', '--exclude', 'left-*'], { cwd });
  expect(JSON.parse(found.stdout)).toEqual([
    { source_dataset: 'o/far', source_file: 'a.jsonl' },
    { source_dataset: null, source_file: 'r/near.jsonl' },
  ]);
  expect(await hub.tracetab(['inspect', 'o/typo'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('o/typo: no such file or folder, and no such dataset on the Hub.'),
  });
});

test('--hub-search goes on past a gated dataset, shows a wait, and keeps the token to itself', SLOW, async () => {
  hub.add('a/one', { 'a.jsonl': lfs(numberedLog(1)) }, { tags, downloads: 3 });
  hub.add('b/gated', { 'a.jsonl': numberedLog(2), 'b.jsonl': numberedLog(3) }, { tags, downloads: 2, gated: 'manual' });
  hub.add('c/beyond-the-limit', { 'a.jsonl': numberedLog(4) }, { tags });
  hub.inject(/a\/one\/resolve/, retryAfter(1));
  const cwd = tempFolder();
  const args = ['convert', '--hub-search', '--limit', '2', '-o', 'all'];
  const { code, stderr } = await hub.tracetab(args, { cwd, env: { HF_TOKEN: TOKEN } });
  expect(code).toBe(3);
  expect(stderr).toContain('Waiting 1 s');
  expect(stderr).toContain('Wrote 1 session ');
  expect(stderr.match(/^failed: .*/gm)).toEqual([
    `failed: b/gated: the dataset is gated. Accept its terms at ${hub.url}/datasets/b/gated.`,
  ]);
  expect(stderr + readFileSync(join(cwd, 'all/tracetab.json'), 'utf8')).not.toContain(TOKEN);
});

test('--dry-run lists files and bytes, and fetches only the card', async () => {
  const revision = hub.add('o/r', { 'a.jsonl': 'abc', 'b.jsonl': lfs('defg'), 'README.md': '#' }).resolve();
  const cwd = tempFolder();
  const { code, stdout } = await hub.tracetab(['convert', 'o/r', '--dry-run', '--json', '-o', 'out'], { cwd });
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    files: [
      { dataset: 'o/r', revision, file: 'a.jsonl', bytes: 3 },
      { file: 'b.jsonl', bytes: 4 },
    ],
    bytes: 7,
  });
  expect([hub.takeCounts().resolvers, readdirSync(cwd)]).toEqual([1, []]);
});

test.each(['SIGINT', 'SIGKILL'])('after %s the same batch does only what is left', SLOW, async (signal) => {
  hub.add('a/done', { 'a.jsonl': numberedLog(1) });
  hub.add('b/cut.parquet', { 'b.jsonl': lfs(numberedLog(2)) });
  hub.add('c/prose', { 'README.md': '# Nothing' });
  const cwd = tempFolder();
  const list = '\ufeff# wanted\r\na/done  # the first\r\n\r\nhf://datasets/b/cut.parquet\r\nc/prose\r\nd/missing\r\n';
  writeFileSync(join(cwd, 'repos.txt'), list);
  const args = ['convert', '--from-file', 'repos.txt', '--output-dir', 'parsed', '--json'];

  const { child, done } = spawnTracetab(args, { cwd, env: hub.env() });
  hub.inject(/bytes\/b/, stallAfter(100));
  const partial = () => hub.blobs('b/cut.parquet').map((name) => hub.cached('b/cut.parquet', `blobs/${name}`).length);
  await expect.poll(partial, { timeout: 60_000 }).toEqual([100]);
  child.kill(signal);
  await done;
  expect(existsSync(join(cwd, 'parsed/a--done/tracetab.json'))).toBe(true);
  hub.takeCounts();

  const { code, stdout } = await hub.tracetab(args, { cwd });
  expect(code).toBe(3);
  expect(JSON.parse(stdout)).toMatchObject({
    datasets: [
      { id: 'a/done', sessions: 1, written: false },
      { id: 'b/cut.parquet', sessions: 1, written: true },
    ],
    failedRepositories: [
      { id: 'c/prose', code: 'NO_SESSIONS' },
      { id: 'd/missing', code: 'INPUT_NOT_FOUND' },
    ],
  });
  expect(hub.requests.filter(({ bucket }) => bucket === 'bytes').map(({ headers }) => headers.range)).toEqual([
    'bytes=100-',
    // The card of c/prose.
    undefined,
  ]);
  expect(readdirSync(join(cwd, 'parsed'))).toEqual(['a--done', 'b--cut.parquet']);
  expect(existsSync(join(cwd, 'parsed/b--cut.parquet/tracetab.json'))).toBe(true);
});

test.each([['--redact'], ['--since=9999w']])('a batch with %s can be run again', SLOW, async (flag) => {
  hub.add('o/r', { 'a.jsonl': numberedLog(1) });
  const cwd = tempFolder();
  const run = () => hub.tracetab(['convert', 'o/r', '--output-dir', 'parsed', '--json', flag], { cwd });
  for (const written of [true, false]) expect(JSON.parse((await run()).stdout).datasets).toMatchObject([{ written }]);
});

test.each([
  [['o/r'], 'Name an output'],
  [['o/r', '-o', 'a', '--output-dir', 'b'], 'cannot be used with'],
  [['o/r', '-o', 'a', '--tag', 't'], 'need --hub-search'],
])('convert %j is a usage error', async (args, message) => {
  expect(await hub.tracetab(['convert', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
