import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { ExpansionMeter } from '../../dist/read/expansion.js';
import { logFolder, tempFolder } from '../support/files';
import { mapValues, readInputs, seeded, TEXT_SAMPLES } from '../support/inputs';
import { tar, v7Tar, zip, zstd, zstdRun } from '../support/writers/archives';

const { bytes: LOG } = TEXT_SAMPLES.find(({ name }) => name.startsWith('pi/first-steps'));
const asPipe = (file) => ({ ...file, bytes: null });

/** Each file's reason, or else its status. */
async function read(bytes, adjust?) {
  const found = await readInputs(join(logFolder({ a: bytes }), 'a'), adjust);
  return mapValues(found, ({ status, reason }) => (reason ? `${status}: ${reason}` : status));
}

test('a tar file from before POSIX is read', async () => {
  const archive = await v7Tar({ 'x/': '', 'x/1.jsonl': LOG, 'x/2.jsonl': LOG });
  const expected = { 'a!/x/1.jsonl': 'converted', 'a!/x/2.jsonl': 'converted' };
  expect(await read(archive)).toEqual(expected);
  expect(await read(gzipSync(archive))).toEqual(expected);
});

describe.each([
  ['ZIP', zip],
  ['tar', tar],
])('a %s archive', (kind, archive) => {
  test('names its members, and leaves out .git and the like', async () => {
    const members = {
      './x/é 1.jsonl': LOG,
      'notes.txt': 'hello',
      '.git/a': LOG,
      'x/node_modules/a': LOG,
      '__MACOSX/._a': '',
    };
    const expected = { 'a!/x/é 1.jsonl': 'converted', 'a!/notes.txt': 'skipped: not a log: not JSON' };
    for (const wrap of [(bytes) => bytes, gzipSync, zstd]) {
      expect(await read(wrap(await archive(members)))).toEqual(expected);
      expect(await read(wrap(await archive(members)), asPipe)).toEqual(expected);
    }
  });

  test('writes nothing to the places that its members name', async () => {
    const outside = tempFolder();
    const names = [
      '../up',
      '../../up',
      `${outside}/absolute`,
      `x/${'../'.repeat(20)}${outside}/far`,
      'n'.repeat(400),
      '.',
      'CON',
      'a\nb',
    ];
    const before = readdirSync(dirname(outside)).filter((name) => !name.startsWith('t-'));
    const found = await read(await archive([...names.map((name) => [name, LOG]), ['text', 'hello']]));
    expect(Object.values(found)).toEqual([...names.map(() => 'converted'), 'skipped: not a log: not JSON']);
    expect(readdirSync(outside)).toEqual([]);
    expect(readdirSync(dirname(outside)).filter((name) => !name.startsWith('t-'))).toEqual(before);
  });

  test('gives the later of two members with one name', async () => {
    expect(
      await read(
        await archive([
          ['log', 'old'],
          ['log', LOG],
        ]),
      ),
    ).toEqual({ 'a!/log': 'converted' });
  });

  test('may be nested three deep', async () => {
    const thrice = await archive({ b: await archive({ c: await archive({ log: LOG }) }) });
    expect(await read(thrice)).toEqual({ 'a!/b!/c!/log': 'converted' });
    expect(await read(await archive({ z: thrice }))).toEqual({
      'a!/z!/b!/c': 'failed: archives are nested more than 3 deep; unpack the outer one first',
    });
  });

  test('that is cut anywhere says so', async () => {
    const bytes = await archive({ one: LOG, two: LOG });
    for (const length of [300, 512, 1000, 2560, 2600, 3072, 5120].filter((length) => length < bytes.length))
      expect((await read(bytes.subarray(0, length))).a).toContain(`failed: the ${kind} archive is cut short`);
  });

  test('with damaged bytes neither throws nor hangs', async () => {
    const random = seeded(1);
    for (let round = 0; round < 60; round++) {
      const bytes = await archive({ one: LOG, two: zstd(LOG), three: gzipSync(LOG) });
      for (let n = 0; n < 3; n++) bytes[random(bytes.length)] = random(256);
      expect(JSON.stringify(await read(bytes))).not.toContain('the decoder failed');
    }
  });

  test('gives the bombs inside it one allowance between them, also from a pipe', async () => {
    const bomb = Buffer.concat([zstd(LOG), zstdRun('x', 50e6)]);
    const bytes = await archive(Array.from({ length: 8 }, (_, n) => [`${n}`, bomb]));
    expect(Object.values(await read(bytes, asPipe))).toEqual(
      Array(8).fill(expect.stringContaining('expands more than')),
    );
  });
});

test('a cut tar file gives its whole members, compressed or not', async () => {
  const cut = (await tar({ one: LOG, two: LOG })).subarray(0, 3500);
  for (const bytes of [cut, gzipSync(cut).subarray(0, -4), Buffer.concat([zstd(cut), zstd(LOG).subarray(0, 20)])]) {
    const failed = expect.stringMatching(/^failed: .* cut short/);
    expect(await read(bytes)).toEqual({ a: failed, 'a!/one': 'converted', 'a!/two': failed });
  }
});

test('hard links in a tar file are read, and symbolic links are not followed', async () => {
  const members = [
    ['log', LOG],
    ['log', '', { type: 'link', linkname: 'log' }],
    ['hard', '', { type: 'link', linkname: './log' }],
    ['soft', '', { type: 'symlink', linkname: join(logFolder({ log: LOG }), 'log') }],
  ];
  expect(await read(await tar(members))).toEqual({
    'a!/log': 'converted',
    'a!/hard': 'converted',
    'a!/soft': 'skipped: a link or a device inside an archive',
  });
});

test('a ZIP member that cannot be read costs only itself', async () => {
  const members = [
    ['checksum', LOG, { crc: 1 }],
    ['size', LOG, { size: 10 }],
    ['secret', LOG, { flags: 1 }],
    ['bzip2', LOG, { method: 12 }],
    ['link', 'stored', { mode: 0o120777 }],
    ['stored', LOG, { method: 0 }],
    ['zstd', LOG, { method: 93 }],
  ];
  expect(await read(zip(members))).toEqual({
    'a!/checksum': 'failed: the ZIP archive is cut short or damaged (wrong checksum)',
    'a!/size': expect.stringContaining('failed: the ZIP archive is cut short or damaged'),
    'a!/secret': 'failed: encrypted; unpack the archive first',
    'a!/bzip2': 'failed: ZIP compression method 12 is not supported; unpack the archive first',
    'a!/link': 'skipped: a link or a device inside an archive',
    'a!/stored': 'converted',
    'a!/zstd': 'converted',
  });
});

test('an empty archive is skipped', async () => {
  expect(await read(zip({}))).toEqual({ a: 'skipped: an empty archive' });
});

test('a ZIP bomb is refused from its index', async () => {
  const members = Array.from({ length: 100 }, (_, n) => [`${n}`, 'x', { size: 100e6 }]);
  expect(await read(zip(members))).toEqual({
    a: 'failed: it expands more than 500 times; if you trust it, unpack it first',
  });
});

test('plain members do not use up the allowance of the compressed ones beside them', () => {
  const meter = new ExpansionMeter();
  meter.read = 100e6;
  meter.produce(5e9);
  expect(meter.shareOf(1e6, 4e6)).toEqual({ slack: 64e6, ratio: 500 });
});
