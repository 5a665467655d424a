import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { compress as compressed } from '@cloudpss/zstd/napi';
import { describe, expect, test } from 'vitest';
import { CHUNK_BYTES } from '../../dist/read/kernel.js';
import { unpack } from '../../dist/read/unpack.js';
import { decode } from '../support/decode';
import { jsonl, logFolder } from '../support/files';
import { chunked, readInputs, TEXT_SAMPLES } from '../support/inputs';
import { SLOW } from '../support/slow';
import { skippableFrame, zstd, zstdFarMatch, zstdRun } from '../support/writers/archives';

const { bytes: LOG, records } = TEXT_SAMPLES.find(({ name }) => name.startsWith('pi/long-afternoon'));
const read = async (bytes) => (await readInputs(logFolder({ log: bytes })))['logs/log'];
const sessionsOf = async (input) => (await decode(input)).sessions;

describe.each([
  ['gzip', gzipSync],
  ['zstd', zstd],
])('%s', (kind, compress) => {
  const frames = records.map((record) => compress(jsonl([record])));

  test('with a frame for each line', async () => {
    expect(await decode(Buffer.concat(frames))).toEqual(await decode(records));
  });

  test('with its last frame torn at any place gives the lines before, and says so', async () => {
    const before = await sessionsOf(records.slice(0, -1));
    for (const length of [1, 2, 4, 5, 9, 12, 30]) {
      const { sessions, badLines } = await decode(
        Buffer.concat([...frames.slice(0, -1), frames.at(-1).subarray(0, length)]),
      );
      expect(sessions).toEqual(before);
      expect(badLines.at(-1).problem).toContain(`${kind} data is cut short or damaged`);
    }
  });

  test('with nothing readable fails', async () => {
    const file = await read(compress(LOG).subarray(0, 12));
    expect(file).toMatchObject({ status: 'failed', reason: expect.stringContaining(`${kind} data is cut short`) });
  });

  test('three times over is read, and four times over is refused', async () => {
    const thrice = compress(compress(compress(LOG)));
    expect(await sessionsOf(thrice)).toEqual(await sessionsOf(LOG));
    const reason = 'it is compressed more than 3 times over; unpack it first';
    expect(await read(compress(thrice))).toMatchObject({ status: 'failed', reason });
  });

  test('around UTF-16', async () => {
    expect(await sessionsOf(compress(Buffer.from(`\ufeff${LOG}`, 'utf16le')))).toEqual(await sessionsOf(LOG));
  });
});

test('what follows NUL padding in gzip data is not dropped in silence', async () => {
  const bytes = Buffer.concat([gzipSync(LOG), Buffer.alloc(100), gzipSync(LOG)]);
  for (const size of [7, bytes.length]) {
    const { sessions, badLines } = await decode(chunked(bytes, () => size));
    expect(sessions).toEqual(await sessionsOf(LOG));
    expect(badLines).toEqual([
      { line: records.length + 1, problem: expect.stringContaining('more data after its end') },
    ]);
  }
});

describe('a wrong checksum fails the file, however much was read before it', () => {
  const long = Buffer.concat([LOG, Buffer.from(`${' '.repeat(1000)}\n`.repeat(2000))]);

  test.each([LOG, long].map((bytes) => [bytes.length, bytes]))('%d bytes of gzip', async (_, plain) => {
    const bytes = gzipSync(plain);
    bytes[bytes.length - 6] ^= 1;
    expect(await read(bytes)).toMatchObject({ status: 'failed', reason: expect.stringContaining('data check') });
  });

  test.each([LOG, long].map((bytes) => [bytes.length, bytes]))('%d bytes of zstd', async (_, plain) => {
    const bytes = zstd(plain);
    // Announces a checksum, and gives a wrong one.
    bytes[4] |= 4;
    const file = await read(Buffer.concat([bytes, Buffer.alloc(4)]));
    expect(file).toMatchObject({ status: 'failed', reason: expect.stringContaining('checksum') });
  });
});

describe('zstd', () => {
  const unpacked = async (chunks) => buffer((await unpack(Readable.from(chunks))).bytes);

  test('a frame from the zstd program, with a right checksum, in chunks of any size', async () => {
    const frame = Buffer.from('28b52ffd04589500005865786163742073756d730a0100185c152fb6b096b1', 'hex');
    const bytes = Buffer.concat([skippableFrame(0), frame, skippableFrame(140_000), zstd(''), frame]);
    for (const size of [13, 1000, bytes.length])
      expect(`${await unpacked(chunked(bytes, () => size))}`).toBe('exact sums\n'.repeat(100));
  });

  test('a match that reaches back 100 MiB gives the right bytes', async () => {
    const bytes = await unpacked([zstdFarMatch('far away', 100 * 2 ** 20)]);
    expect(`${bytes.subarray(-9)}`).toBe(' far away');
  });

  test('what follows the last frame costs none of its lines', async () => {
    const { sessions, badLines } = await decode(Buffer.concat([compressed(LOG), Buffer.from('and more')]));
    expect(sessions).toEqual(await sessionsOf(LOG));
    expect(badLines).toEqual([
      { line: records.length + 1, problem: expect.stringContaining('more data after its end') },
    ]);
  });
});

describe('limits', () => {
  test('a bomb is refused', SLOW, async () => {
    const file = await read(Buffer.concat([zstd(LOG), zstdRun('x', 100e9)]));
    expect(file).toMatchObject({ status: 'failed', reason: expect.stringContaining('expands more than 500 times') });
    expect(file.bytesRead).toBeLessThanOrEqual(2 ** 20);
  });

  test('a zstd window may be 128 MiB and no more', async () => {
    expect(await sessionsOf(zstd(LOG, 27))).toEqual(await sessionsOf(LOG));
    const reason = 'its zstd window is larger than 128 MiB; unpack it first';
    expect(await read(zstd(LOG, 30))).toMatchObject({ status: 'failed', reason });
  });

  test.each([
    ['NUL bytes', '\0'],
    ['text with no line break', 'x'],
  ])('endless %s are given up on', SLOW, async (_, character) => {
    expect(await read(zstdRun(character, 100e9))).toMatchObject({ status: 'skipped' });
  });

  test.each([
    ['text', 'a line of text\n', 'not a log: not JSON'],
    ['other JSON', '{"level":"info"}\n', expect.stringContaining('in no known log format. Its keys are level.')],
  ])('%s is given up on after 200 lines', async (_, line, reason) => {
    expect(await read(line.repeat(500_000))).toMatchObject({ status: 'skipped', reason, bytesRead: CHUNK_BYTES });
  });

  test('an indented record that is nested too deep costs only itself', async () => {
    const deep = `{\n"a":${'['.repeat(1000)}${']'.repeat(1000)}}\n`;
    const { sessions, badLines } = await decode(LOG + deep);
    expect(sessions).toEqual(await sessionsOf(LOG));
    expect(badLines[0]).toEqual({ line: records.length + 1, problem: 'JSON nested more than 1000 levels deep' });
  });
});
