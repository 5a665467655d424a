// Whatever happens to a writer, the old output or the new one is there whole, and the same command finishes the job.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { findDataset } from '../../dist/dataset/find.js';
import { replaceFile, replaceFolder } from '../../dist/dataset/output.js';
import { convert, merge, TraceDataset } from '../../dist/index.js';
import { CLI, spawnUnprivileged, start } from '../support/cli';
import { query } from '../support/datasets';
import { logFolder, tempFolder } from '../support/files';
import { TEXT_SAMPLES } from '../support/inputs';
import { SLOW } from '../support/slow';
import { tar } from '../support/writers/archives';

const sample = (name) => TEXT_SAMPLES.find((file) => file.name.startsWith(name)).bytes;
const [FIRST, SECOND] = [sample('pi/first-steps'), sample('pi/long-afternoon')];
const logs = logFolder({ first: FIRST, second: SECOND });
const [OLD, NEW] = [join(tempFolder(), 'old'), join(tempFolder(), 'new')];
const WORK = '.tracetab-work';
const FILES = ['content.parquet', 'events.parquet', 'files.parquet', 'sessions.parquet', 'tracetab.json', 'views.sql'];

const COUNTS = `SELECT ${['sessions', 'events', 'content', 'files'].map((table) => `(SELECT count(*) FROM ${table})`)}`;
const states = new Map();

const countsIn = async (folder) => JSON.stringify(await query(folder, COUNTS));

/** `old`, `new` or `none`. Each table differs between the two, so a mix is neither. */
function stateOf(folder) {
  const isNone = (error) => /no such folder|has no tracetab.json/.test(error.message);
  return countsIn(folder).then(
    (counts) => states.get(counts) ?? counts,
    (error) => (isNone(error) ? 'none' : error.message),
  );
}

beforeAll(async () => {
  await convert(logFolder({ first: FIRST }), OLD);
  await convert(logs, NEW);
  states.set(await countsIn(OLD), 'old').set(await countsIn(NEW), 'new');
});

function outputIn(state) {
  const output = join(tempFolder(), 'out');
  if (state === 'old') cpSync(OLD, output, { recursive: true });
  return output;
}

/** Starts Node with a fault lying in wait: see tripwire.mjs. */
function tripped(args, fault, options = {}) {
  const env = { TRIPWIRE: JSON.stringify(fault), ...options.env };
  const tripwire = pathToFileURL(resolve('test/support/tripwire.mjs')).href;
  return start(process.execPath, ['--import', tripwire, ...args], { ...options, env });
}

const run = (args, fault = { at: 'never' }, options?) => tripped([CLI, ...args], fault, options).done;

/** Files can then have 512 bytes. */
const runOnFullDisk = (args) =>
  start('sh', ['-c', 'ulimit -f 1; exec "$@"', 'sh', process.execPath, CLI, ...args]).done;

async function held(args) {
  const writer = tripped([CLI, ...args], { at: 'reading', act: 'hold' });
  for (let stdout = ''; ; ) {
    stdout += await once(writer.child.stdout, 'data');
    if (stdout.includes('held')) return { ...writer, converter: converterIn(stdout) };
  }
}

const converterIn = (stdout) => Number(/converter (\d+)/.exec(stdout)[1]);

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

const ended = (pid) => expect.poll(() => isRunning(pid), { timeout: 60_000 }).toBe(false);

function expectNoLitter(output, state) {
  expect(existsSync(output) ? readdirSync(output).sort() : 'none').toEqual(state === 'none' ? 'none' : FILES);
}

describe.runIf(process.platform === 'linux')('faults', () => {
  describe.each([
    { name: 'convert', before: 'none', at: 'reading', words: ['convert', logs] },
    { name: 'convert --overwrite', before: 'old', at: 'start', words: ['convert', logs, '--overwrite'] },
    { name: 'convert --update', before: 'old', at: 'resolving', words: ['convert', logs, '--update'] },
    { name: 'merge', before: 'old', at: 'start', words: ['merge', OLD, NEW, '--overwrite'] },
  ])('$name', SLOW, ({ before, at, words }) => {
    test('leaves all as it was after each fault, and then finishes', async () => {
      const output = outputIn(before);
      const args = [...words, '-o', output];
      const expectUntouched = async () => {
        expect(await stateOf(output)).toBe(before);
        expectNoLitter(output, before);
      };

      const env = { TMPDIR: tempFolder() };
      const interrupted = await run(args, { at: 'reading', act: 'interrupt' }, { env });
      expect(interrupted).toMatchObject({ code: 130, stderr: '' });
      expect(isRunning(converterIn(interrupted.stdout))).toBe(false);
      expect(readdirSync(env.TMPDIR)).toEqual([]);
      await expectUntouched();

      expect(await runOnFullDisk(args)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/^error: Cannot write/),
      });
      await expectUntouched();

      const bereft = await run(args, { at, act: 'kill the converter' });
      expect(bereft).toMatchObject({ code: 1, stderr: 'error: The converting process was killed by SIGKILL.\n' });
      await expectUntouched();

      const killed = await run(args, { at, act: 'kill' });
      expect(killed.signal).toBe('SIGKILL');
      await ended(converterIn(killed.stdout));
      expect(await stateOf(output)).toBe(before);

      expect((await run(args, { at: 'move files.parquet', act: 'kill' })).signal).toBe('SIGKILL');
      expect(await stateOf(output)).toBe('new');

      // A dataset that opens is not replaced unasked, though its move is completed.
      const refusal = { code: 1, stderr: expect.stringContaining('already holds a dataset') };
      expect(await run(args)).toMatchObject(before === 'none' ? refusal : { code: 0 });
      expect(await stateOf(output)).toBe('new');
      expectNoLitter(output, 'new');
    });

    test('is refused a read-only output', async () => {
      const output = outputIn(before);
      mkdirSync(output, { recursive: true });
      chmodSync(output, 0o555);
      const result = await spawnUnprivileged([...words, '-o', output]).done;
      chmodSync(output, 0o755);
      expect(result).toMatchObject({ code: 1, stderr: `error: Cannot write to ${output}: permission denied.\n` });
      expect(await stateOf(output)).toBe(before);
    });
  });

  test('export never leaves old files beside new ones, and has a report only when it is whole', SLOW, async () => {
    const names = ['x.jsonl.report.json', 'x.test.jsonl', 'x.train.jsonl'];
    const folder = logFolder(Object.fromEntries(names.map((name) => [name, 'old'])));
    // With this seed each split gets a session, and so a file.
    const split = ['--split', 'train=0.5,test=0.5', '--seed', '1'];
    const args = ['export', NEW, ...split, '--overwrite', '-o', join(folder, 'x.jsonl')];
    const ages = () =>
      names
        .map((name) => join(folder, name))
        .map((path) => (existsSync(path) ? (readFileSync(path, 'utf8') === 'old' ? 'old' : 'new') : 'none'));

    expect(await run(args, { at: 3, act: 'interrupt' })).toMatchObject({ code: 130, stderr: '' });
    expect(await runOnFullDisk(args)).toMatchObject({ code: 1, stderr: expect.stringMatching(/^error: Cannot write/) });
    expect(readdirSync(folder).sort()).toEqual(names);
    expect(ages()).toEqual(['old', 'old', 'old']);

    for (const name of names.slice(0, 2)) {
      for (const each of names) writeFileSync(join(folder, each), 'old');
      expect((await run(args, { at: `move ${name}`, act: 'kill' })).signal).toBe('SIGKILL');
      expect(ages()).not.toContain('old');
      expect(ages()[0]).toBe('none');
    }
    expect((await run(args)).code).toBe(0);
    expect(ages()).toEqual(['new', 'new', 'new']);
    expect(readdirSync(folder).filter((name) => name.startsWith('.'))).toEqual([]);
  });

  test.each(['none', 'old'])('SIGKILL before each change to an output that held %s', SLOW, async (before) => {
    // Every command ends in this call. Copying stands in for the conversion, which would take a second each time.
    const script = `
      const { replaceFolder } = await import(${JSON.stringify(pathToFileURL(resolve('dist/dataset/output.js')))});
      const { cpSync } = await import('node:fs');
      await replaceFolder(process.argv[1], true, async ({ folder }) => cpSync(process.argv[2], folder, { recursive: true }));`;
    const contentsOf = (paths) =>
      Object.values(paths)
        .flat()
        .map((path) => readFileSync(path, 'base64'));
    const wholes = { old: contentsOf((await findDataset(OLD)).paths), new: contentsOf((await findDataset(NEW)).paths) };
    const seen = [];
    for (let at = 1; ; at++) {
      const output = outputIn(before);
      const { signal } = await tripped(['--input-type=module', '-e', script, output, NEW], { at, act: 'kill' }).done;
      if (!signal) break;
      const tables = await findDataset(output).then(
        ({ paths }) => contentsOf(paths),
        () => null,
      );
      seen.push(tables ? Object.keys(wholes).find((state) => `${wholes[state]}` === `${tables}`) : 'none');
      // Other programs look at the folder alone. They may miss a table, but never meet both old and new ones.
      const present = contentsOf(
        FILES.slice(0, 4)
          .map((name) => join(output, name))
          .filter(existsSync),
      );
      expect(Object.values(wholes).some((whole) => present.every((table) => whole.includes(table)))).toBe(true);

      await replaceFolder(output, true, async ({ folder }) => cpSync(NEW, folder, { recursive: true }));
      expect(contentsOf((await findDataset(output)).paths)).toEqual(wholes.new);
      expectNoLitter(output, 'new');
    }
    expect(seen.join(' ')).toMatch(new RegExp(`^(${before} ){3,}(new ){6,}new$`));
  });

  test('a second Ctrl-C, such as npm passes on, does not cut the clean-up short', async () => {
    const output = outputIn('none');
    expect((await run(['convert', logs, '-o', output], { at: 'start', act: 'interrupt twice' })).code).toBe(130);
    expectNoLitter(output, 'none');
  });

  test('Ctrl-C ends a query on a pipe that stays open, and removes its temporary dataset', SLOW, async () => {
    const env = { TMPDIR: tempFolder() };
    const result = await run(['sql', '-', 'FROM summary'], { at: 'reading', act: 'interrupt' }, { env, input: null });
    expect(result.code).toBe(130);
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  });

  test('a full disk is not blamed on the archive that was being unpacked', SLOW, async () => {
    const result = await runOnFullDisk(['convert', logFolder({ a: await tar({ FIRST }) }), '-o', outputIn('none')]);
    expect(result.stderr).toMatch(/^error: Cannot write the output: /);
  });

  test('a limit on the address space, as a cluster sets, leaves room for the kernel', SLOW, async () => {
    const args = ['convert', logFolder({ FIRST }), '-o', outputIn('none'), '--threads', '1'];
    const result = await start('sh', ['-c', 'ulimit -v 8000000; exec "$@"', 'sh', process.execPath, CLI, ...args]).done;
    expect(result).toMatchObject({ code: 0 });
  });

  test('results that cannot be written are an error', async () => {
    const result = await start('sh', ['-c', '"$@" > /dev/full', 'sh', process.execPath, CLI, 'schema']).done;
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('cannot write the result') });
  });

  test('a worker thread that dies fails the conversion', SLOW, async () => {
    const code = "export default { agent: 'x', detect: () => process.exit(7), open() {} };";
    const decoder = join(logFolder({ 'decoder.mjs': code }), 'decoder.mjs');
    const output = outputIn('old');
    const error = { code: 'CONVERSION_FAILED', message: 'A worker thread died: it exited with 7' };
    await expect(convert(logs, output, { decoder, update: true })).rejects.toMatchObject(error);
    expect(await stateOf(output)).toBe('old');
    expectNoLitter(output, 'old');
  });

  test('an input that vanishes fails alone, and an update keeps the rows that it had', SLOW, async () => {
    const folder = logFolder({ first: FIRST, second: SECOND });
    const output = outputIn('old');
    const result = await run(['convert', folder, '--update', '-o', output], {
      at: 'start',
      act: 'remove',
      path: join(folder, 'first'),
    });
    expect(result).toMatchObject({ code: 3, stderr: expect.stringContaining('failed: logs/first: no such file') });
    expect(await stateOf(output)).toBe('new');
  });

  test('an input that grows gives its complete lines, and an update reads the rest', SLOW, async () => {
    const parts = { second: SECOND.subarray(0, 2000), 'second.more': SECOND.subarray(2000, 5000) };
    const folder = logFolder({ first: FIRST, ...parts });
    const output = outputIn('none');
    const args = ['convert', join(folder, '{first,second}'), '--update', '-o', output];
    const result = await run(args, { at: 'start', act: 'grow', path: join(folder, 'second') });
    const line = SECOND.subarray(0, 5000).toString().split('\n').length;
    expect(result).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`second:${line}: the file ends in the middle`),
    });
    writeFileSync(join(folder, 'second'), SECOND);
    expect((await run(args)).code).toBe(0);
    expect(await stateOf(output)).toBe('new');
  });

  describe('two writers', () => {
    test('the second is refused, and takes over once the first is dead, whatever its orphan does', SLOW, async () => {
      const output = outputIn('old');
      const first = await held(['convert', logs, '--overwrite', '-o', output]);
      const busy = { code: 'OUTPUT_EXISTS', message: expect.stringContaining(`written by process ${first.child.pid}`) };
      try {
        await expect(convert(logs, output, { update: true })).rejects.toMatchObject(busy);
        await expect(merge([NEW], output, { overwrite: true })).rejects.toMatchObject(busy);
        expect(await stateOf(output)).toBe('old');
        process.kill(first.converter, 'SIGSTOP');
      } finally {
        first.child.kill('SIGKILL');
      }
      await first.done;
      await replaceFolder(output, true, async ({ folder }) => {
        cpSync(NEW, folder, { recursive: true });
        process.kill(first.converter, 'SIGCONT');
        await ended(first.converter);
      });
      expect(await stateOf(output)).toBe('new');
      expectNoLitter(output, 'new');
    });

    test('of many that come at once, one writes at a time', async () => {
      const target = join(tempFolder(), 'file');
      let [inside, most] = [0, 0];
      const write = async (path) => {
        most = Math.max(most, ++inside);
        await writeFile(path, 'whole');
        inside--;
      };
      const results = await Promise.allSettled(Array.from({ length: 6 }, () => replaceFile(target, true, write)));
      expect(most).toBe(1);
      expect(results.filter(({ reason }) => reason && reason.code !== 'OUTPUT_EXISTS')).toEqual([]);
      expect(readdirSync(join(target, '..'))).toEqual(['file']);
    });

    test('a lock is dead if its process id has been reused, or if another machine no longer touches it', async () => {
      const output = outputIn('old');
      const claim = (host) => join(output, WORK, `${process.pid}-1-00000000-${host}`);
      for (const host of [encodeURIComponent(hostname()), 'elsewhere']) mkdirSync(claim(host), { recursive: true });
      utimesSync(claim('elsewhere'), 0, 0);
      await replaceFolder(output, true, async () => {});
      expectNoLitter(output, 'old');
    });

    test("another machine's lock is left alone while it is touched", SLOW, async () => {
      const output = outputIn('old');
      const claim = join(output, WORK, '1-1-00000000-elsewhere');
      mkdirSync(claim, { recursive: true });
      const heartbeat = setInterval(() => utimesSync(claim, new Date(), new Date()), 50);
      await expect(convert(logs, output).finally(() => clearInterval(heartbeat))).rejects.toThrow(
        `on elsewhere. Wait for it, or if it is gone remove ${output}/${WORK}.`,
      );
    });

    test('a writer touches its private folder even while its event loop is blocked', async () => {
      await replaceFolder(outputIn('old'), true, async ({ scratch }) => {
        expect(statSync(scratch).mode & 0o777).toBe(0o700);
        utimesSync(scratch, 0, 0);
        const cell = new Int32Array(new SharedArrayBuffer(4));
        for (let tries = 0; tries < 600 && !statSync(scratch).mtimeMs; tries++) Atomics.wait(cell, 0, 0, 100);
        expect(statSync(scratch).mtimeMs).toBeGreaterThan(0);
      });
    });
  });
});

test('a file, or a pipe, in the place of the output is left alone', async () => {
  const folder = logFolder({ file: 'mine' });
  execFileSync('mkfifo', [join(folder, 'pipe.parquet')]);
  await expect(convert(logs, join(folder, 'file'), { overwrite: true })).rejects.toThrow('it is a file, not a folder');
  await expect(convert(logs, join(folder, 'pipe.parquet'), { overwrite: true })).rejects.toThrow(
    'is a device or a pipe',
  );
  expect(readdirSync(folder).sort()).toEqual(['file', 'pipe.parquet']);
});

describe('a dataset that cannot be used says why, and is left as it is', () => {
  const editManifest = (fields) => (folder) => {
    const path = join(folder, 'tracetab.json');
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...fields }));
  };
  const cut = (name, length) => (folder) => truncateSync(join(folder, name), length);

  test.each([
    ['has format version 2, newer than the 1 of tracetab', editManifest({ format_version: 2 })],
    ['events.parquet is missing', (folder) => rmSync(join(folder, 'events.parquet'))],
    ['content.parquet is cut short', cut('content.parquet', 100)],
    ['sessions.parquet is cut short', cut('sessions.parquet', 4)],
    ['files.parquet is cut short', cut('files.parquet', 0)],
    ['tracetab.json is damaged', cut('tracetab.json', 20)],
    ['tracetab.json lacks some of its fields', editManifest({ options: null })],
  ])('%s', async (message, damage) => {
    const folder = outputIn('old');
    damage(folder);
    const names = readdirSync(folder);
    const error = { code: 'BAD_DATASET', message: expect.stringContaining(message) };
    await expect(TraceDataset.open(folder)).rejects.toMatchObject(error);
    await expect(convert(logs, folder, { update: true })).rejects.toMatchObject(error);
    await expect(merge([folder, NEW], outputIn('none'))).rejects.toMatchObject(error);
    expect(readdirSync(folder)).toEqual(names);

    await replaceFolder(folder, true, async (space) => cpSync(NEW, space.folder, { recursive: true }));
    expect(await stateOf(folder)).toBe('new');
  });
});
