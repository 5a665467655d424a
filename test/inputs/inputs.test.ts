// Inputs that take a whole conversion to show.
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { convert, TraceDataset } from '../../dist/index.js';
import { CLI, start, tracetab } from '../support/cli';
import { expectNoBreach } from '../support/datasets';
import { logFolder } from '../support/files';
import { TEXT_SAMPLES } from '../support/inputs';
import { SLOW } from '../support/slow';
import { tar, zip, zstd, zstdRun } from '../support/writers/archives';

const { bytes: LOG, records } = TEXT_SAMPLES.find(({ name }) => name.startsWith('pi/first-steps'));
/** The same log under another id. */
const log = (n) => LOG.toString().replace(records[0].id, `${records[0].id.slice(0, -2)}${10 + n}`);

async function statusesIn(folder) {
  const dataset = await TraceDataset.open(folder);
  await expectNoBreach(dataset);
  const files = await dataset.rows('FROM files');
  await dataset.close();
  return Object.fromEntries(files.map(({ source_file, status }) => [source_file, status]));
}

test('a file that fails leaves no rows, the rest is converted, and the exit code is 3', SLOW, async () => {
  const folder = logFolder({
    good: log(0),
    bomb: Buffer.concat([zstd(log(1) + log(2)), zstdRun('x', 1e9)]),
    'a.zip': zip({ x: log(3), 'b.zip': zip({ y: log(4) }), 'b.zip!/y': log(5) }),
    'a.zip!/x': log(6),
  });
  const output = join(folder, "../it's [an] odd=output*");
  const { code, stderr } = await tracetab(['convert', folder, '-o', output]);
  expect(code).toBe(3);
  expect(stderr).toContain('failed: logs/bomb: it expands more than 500 times');
  expect(stderr).toContain('Wrote 5 sessions');
  expect(await statusesIn(output)).toEqual({
    'logs/good': 'converted',
    'logs/bomb': 'failed',
    'logs/a.zip!/x': 'converted',
    'logs/a.zip!/x (2)': 'converted',
    'logs/a.zip!/b.zip!/y': 'converted',
    'logs/a.zip!/b.zip!/y (2)': 'converted',
  });
});

test('pipes, named pipes and redirected files are read', SLOW, async () => {
  const cwd = logFolder({ a: log(0), b: zip({ x: log(1) }), c: gzipSync(await tar({ x: log(2) })), d: log(3) });
  const script =
    'mkfifo named; cat c > named & cat b | { "$0" "$1" convert /dev/stdin /dev/fd/3 /dev/fd/4 named -o out 3<&0 4<d <a; }';
  const { code, stderr } = await start('sh', ['-c', script, process.execPath, CLI], { cwd }).done;
  expect(code, stderr).toBe(0);
  expect(await statusesIn(join(cwd, 'out'))).toEqual({
    stdin: 'converted',
    '3!/x': 'converted',
    4: 'converted',
    'named!/x': 'converted',
  });
});

test.each(['out', '.'])('an output at %s inside the input is not read', SLOW, async (place) => {
  const folder = logFolder({ log: LOG });
  symlinkSync(place, join(folder, 'link'));
  await convert(folder, join(folder, place));
  await convert([folder, join(folder, '*')], join(folder, place), { overwrite: true });
  expect(await statusesIn(join(folder, place))).toEqual({ 'logs/log': 'converted' });
  expect(readdirSync(join(folder, place)).filter((name) => name.startsWith('.'))).toEqual([]);
});
