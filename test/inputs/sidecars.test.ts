import { closeSync, openSync, truncateSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Sidecars } from '../../dist/convert/shared/sidecars.js';
import { TraceDataset } from '../../dist/index.js';
import { useSamples } from '../support/datasets';
import { logFolder } from '../support/files';
import { CASES, mapValues, readInputs } from '../support/inputs';
import { SLOW } from '../support/slow';
import { zstd, zstdRun } from '../support/writers/archives';

/** A log beside a sparse file that is just too large to load. */
function besideLargeFile() {
  const folder = logFolder({ log: '', large: '{"a": 1}\n' });
  const large = join(folder, 'large');
  truncateSync(large, 256 * 2 ** 20 + 1);
  return { large, open: () => new Sidecars({ name: 'log', path: join(folder, 'log'), bytes: 0 }) };
}

test('an update sees a WAL that is too large to load being rewritten at the same size', () => {
  const { large, open } = besideLargeFile();
  const first = open();
  first.touch('large');
  expect(open().areUnchanged(first.dependencies)).toBe(true);

  const fd = openSync(large, 'r+');
  writeSync(fd, 'x', 256 * 2 ** 20);
  closeSync(fd);
  expect(open().areUnchanged(first.dependencies)).toBe(false);
});

test('a sidecar that is too large to use counts as changed once it shrinks', () => {
  const { large, open } = besideLargeFile();
  const first = open();
  expect(first.sidecar('large')).toEqual([]);
  expect(first.problems).toEqual(['its sidecar large: it holds more than 256 MiB']);
  expect(open().areUnchanged(first.dependencies)).toBe(true);

  writeFileSync(large, '{"a": 1}\n');
  expect(open().areUnchanged(first.dependencies)).toBe(false);
});

const samples = useSamples();
const SESSIONS = `
  SELECT agent, log_id, title, relation, parent_seq, task, reward, n_events, output_tokens, cost_total
  FROM sessions ORDER BY ALL`;

test.each([
  ['.gz', gzipSync],
  ['.zst', zstd],
])('the samples give the same sessions once each file is a %s', SLOW, async (ending, compress) => {
  const files = CASES.flatMap(({ name, files }) =>
    Object.entries(files).map(([path, bytes]) => [`${name}/${path}${ending}`, compress(bytes)]),
  );
  const dataset = await TraceDataset.fromDir(logFolder(Object.fromEntries(files)));
  expect(await dataset.rows(SESSIONS)).toEqual(await samples.rows(SESSIONS));
  await dataset.close();
});

const beside = (files) => new Sidecars({ name: 'log', path: join(logFolder(files), 'log'), bytes: 0 });
const LINES = '{"n": 1}\n{"n": 2}\n';

test.each([
  ['meta', zstd(LINES)],
  ['meta.zstd', Buffer.concat([zstd(LINES.slice(0, 4)), zstd(LINES.slice(4))])],
  ['meta.gz', gzipSync(zstd(Buffer.from(`\ufeff${LINES}`, 'utf16le')))],
])('a sidecar is unpacked as a log is: %s', (name, bytes) => {
  const sidecars = beside({ [name]: bytes });
  expect(sidecars.sidecar('meta')).toEqual([{ n: 1 }, { n: 2 }]);
  expect(sidecars.lookup('meta', 'n', 2)).toEqual({ n: 2 });
  expect(sidecars.list('.')).toEqual(['meta']);
  expect(sidecars.problems).toEqual([]);
});

test.each([
  ['meta.gz', 'gzip data is cut short', 2, gzipSync(LINES).subarray(0, -3)],
  ['meta.zst', 'zstd data is cut short', 1, zstd(LINES).subarray(0, -3)],
  ['meta.zst', 'it holds more than 256 MiB', 0, zstdRun(' ', 1e9)],
  ['meta.xz', 'it is xz data', 0, Buffer.from('\xfd7zXZ\0', 'latin1')],
  ['meta', 'line 3: ', 2, `${LINES}{"n"`],
])('%s is reported: %s', (name, problem, records, bytes) => {
  const sidecars = beside({ [name]: bytes });
  expect(sidecars.sidecar('meta')).toHaveLength(records);
  expect(sidecars.problems).toEqual([expect.stringContaining(`its sidecar ${name}: ${problem}`)]);
});

test('an unreadable sidecar is a bad line of its log', async () => {
  const { files } = CASES.find(({ name }) => name === 'atif/harbor-trial');
  const cut = mapValues(files, (bytes, path) =>
    path.endsWith('result.json') ? gzipSync(bytes).subarray(0, 40) : bytes,
  );
  const [, log] = Object.entries(await readInputs(logFolder(cut))).find(([name]) => name.endsWith('/trajectory.json'));
  expect(log).toMatchObject({
    status: 'converted',
    badLines: 1,
    firstBadLine: { line: 1, problem: expect.stringContaining('its sidecar ../result.json: gzip data is cut short') },
  });
});

test('an update sees a compressed sidecar arrive', () => {
  const folder = logFolder({ log: '' });
  const open = () => new Sidecars({ name: 'log', path: join(folder, 'log'), bytes: 0 });
  const first = open();
  first.sidecar('meta');
  writeFileSync(join(folder, 'meta.zst'), zstd(LINES));
  expect(open().areUnchanged(first.dependencies)).toBe(false);
});
