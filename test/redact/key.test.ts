import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { start } from '../support/cli';
import { tempFolder } from '../support/files';

const MODULE = pathToFileURL(resolve('dist/redact/key.js'));
const SCRIPT = `import('${MODULE}').then((key) => console.log(key.keyedDigest('a'), key.keyedDigest('a')))`;
const digests = (env, cwd?) =>
  start(process.execPath, ['-e', SCRIPT], { cwd, env: { TRACETAB_REDACT_KEY: '', ...env } }).done;

test('processes that start together make one private key, and another user has another', async () => {
  const HOME = tempFolder();
  const runs = await Promise.all([1, 2, 3, 4].map(() => digests({ HOME })));
  expect(new Set(runs.map(({ stdout }) => stdout)).size).toBe(1);
  const folder = join(HOME, '.config', 'tracetab');
  expect(readdirSync(folder)).toEqual(['redact.key']);
  expect([folder, join(folder, 'redact.key')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect((await digests({})).stdout).not.toBe(runs[0].stdout);

  const elsewhere = tempFolder();
  const TRACETAB_REDACT_KEY = readFileSync(join(folder, 'redact.key'), 'utf8');
  expect((await digests({ HOME: elsewhere, TRACETAB_REDACT_KEY })).stdout).toBe(runs[0].stdout);
  expect(readdirSync(elsewhere)).toEqual([]);
});

test('with nowhere to store a key, one is made for the run', async () => {
  const cwd = tempFolder();
  writeFileSync(join(cwd, 'file'), '');
  const runs = await Promise.all([join(cwd, 'file'), ''].map((HOME) => digests({ HOME }, cwd)));
  for (const { stdout, stderr } of runs) {
    expect(stdout).toMatch(/^([0-9a-f]{64}) \1\n$/);
    expect(stderr).toContain('Set TRACETAB_REDACT_KEY');
  }
  expect(runs[0].stdout).not.toBe(runs[1].stdout);
  expect(readdirSync(cwd)).toEqual(['file']);
});

test('an empty key file is refused', async () => {
  const XDG_CONFIG_HOME = tempFolder();
  mkdirSync(join(XDG_CONFIG_HOME, 'tracetab'));
  writeFileSync(join(XDG_CONFIG_HOME, 'tracetab', 'redact.key'), '\n');
  expect((await digests({ XDG_CONFIG_HOME })).stderr).toContain('redact.key is empty');
});
