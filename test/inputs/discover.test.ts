import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { discover } from '../../dist/inputs/discover.js';
import { logFolder } from '../support/files';
import { mapValues, readInputs, TEXT_SAMPLES } from '../support/inputs';

const { bytes: LOG } = TEXT_SAMPLES.find(({ name }) => name.startsWith('pi/first-steps'));
const folderOf = (...paths) => logFolder(Object.fromEntries(paths.map((path) => [path, LOG])));
const namesIn = async (folder, ...inputs) =>
  (await discover(inputs.map((input) => (input === '-' ? input : join(folder, input))))).map(({ name }) => name);
const verdictsIn = async (folder) =>
  mapValues(await readInputs(folder), ({ status, reason }) => (reason ? `${status}: ${reason}` : status));

test('a name starts with the input that it was found under', async () => {
  const folder = folderOf('a/x', 'a/.hidden/y', 'a/.git/z', 'a/node_modules/z', 'b');
  expect(await namesIn(folder, '.')).toEqual(['logs/a/.hidden/y', 'logs/a/x', 'logs/b']);
  expect(await namesIn(folder, 'a/', 'b')).toEqual(['a/.hidden/y', 'a/x', 'b']);
  expect(await namesIn(folder, 'a/node_modules')).toEqual(['node_modules/z']);
});

test('inputs that overlap give each file once, in any order', async () => {
  const folder = folderOf('a/b/x', 'a/y');
  for (const inputs of [
    ['a', 'a/b', 'a/y', 'a'],
    ['a/y', 'a/b/*', 'a'],
  ])
    expect(await namesIn(folder, ...inputs)).toEqual(['a/b/x', 'a/y']);
});

test('inputs with one name get as many folders as tell them apart', async () => {
  const folder = folderOf('p/a/s/x', 'q/a/s/x', 'b/s/x', 'c/b/s/x', 'stdin');
  expect(await namesIn(folder, 'p/a/s', 'q/a/s', 'b/s')).toEqual(['b/s/x', 'p/a/s/x', 'q/a/s/x']);
  expect(await namesIn(folder, 'c/b', 'b/s', 'p/a/s')).toEqual(['a/s/x', 'b/s/x', 'logs/b/s/x']);
  expect(await namesIn(folder, '-', 'stdin')).toEqual(['logs/stdin', 'stdin']);
});

test.each(['a b', "it's", '[x]', '{a,b}', 'x*', '!x', '(1)', '100%', 'k=v', 'é日本', 'a\nb'])(
  'a path with %j is a path, also before a glob',
  async (odd) => {
    const folder = folderOf(`${odd}/${odd}.jsonl`, 'x/other.jsonl');
    expect(await namesIn(folder, odd)).toEqual([`${odd}/${odd}.jsonl`]);
    expect(await namesIn(folder, `${odd}/${odd}.jsonl`)).toEqual([`${odd}.jsonl`]);
    expect(await namesIn(folder, `${odd}/*.json?`)).toEqual([`${odd}/${odd}.jsonl`]);
  },
);

test('globs match files, folders and links', async () => {
  const folder = folderOf('a/1.jsonl', 'a/deep/2.jsonl', 'a/3.txt', 'b/4.jsonl', 'b/node_modules/5.jsonl');
  symlinkSync('3.txt', join(folder, 'a/link.jsonl'));
  symlinkSync('..', join(folder, 'a/loop'));
  expect(await namesIn(folder, '**/*.jsonl')).toEqual([
    'logs/a/1.jsonl',
    'logs/a/deep/2.jsonl',
    'logs/a/link.jsonl',
    'logs/b/4.jsonl',
  ]);
  expect(await namesIn(folder, 'a/{d*,?.txt}')).toEqual(['a/3.txt', 'a/deep/2.jsonl']);
});

test.each([
  ['missing', 'no such file or folder'],
  ['*.json', 'no file matches this pattern'],
])('%s is refused', async (input, message) => {
  const error = { code: 'INPUT_NOT_FOUND', message: expect.stringContaining(`${input}: ${message}`) };
  await expect(namesIn(folderOf('x'), input)).rejects.toMatchObject(error);
});

test('links are followed, each folder is entered once, and pipes are left alone', async () => {
  const folder = folderOf('real/x');
  const links = { file: 'real/x', alias: 'real', 'real/up': '..', away: folderOf('y'), self: 'self', gone: 'nowhere' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
  execFileSync('mkfifo', [join(folder, 'pipe')]);
  expect(await verdictsIn(folder)).toEqual({
    'logs/real/x': 'converted',
    'logs/file': 'converted',
    'logs/away/y': 'converted',
    'logs/self': 'skipped: a link to a file that does not exist',
    'logs/gone': 'skipped: a link to a file that does not exist',
    'logs/pipe': 'skipped: not a regular file',
  });
});

test('what is no log is named for what it is', async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 9\n`;
  const files = { pointer, empty: '', picture: Buffer.from('\x89PNG\r\n', 'latin1'), config: { name: 'x' } };
  expect(await verdictsIn(logFolder(files))).toEqual({
    'logs/pointer': 'failed: a Git LFS pointer, not the file itself; run `git lfs pull`',
    'logs/empty': 'skipped: empty',
    'logs/picture': 'skipped: not a log: an image',
    'logs/config': 'skipped: JSON, but in no known log format',
  });
});

test.runIf(existsSync('/proc/self/mem'))('a file that cannot be read fails, even for root', async () => {
  const folder = folderOf('good');
  // Nothing is mapped at the start of a process's memory.
  symlinkSync('/proc/self/mem', join(folder, 'unreadable'));
  writeFileSync(Buffer.concat([Buffer.from(`${folder}/caf`), Buffer.from([0xe9])]), LOG);
  expect(await verdictsIn(folder)).toEqual({
    'logs/good': 'converted',
    'logs/unreadable': expect.stringMatching(
      /^failed: (the device reported an input\/output error|permission denied)$/,
    ),
    'logs/caf\ufffd': 'failed: its name is not UTF-8; rename it',
  });
});
