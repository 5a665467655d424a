import { join, relative } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { localLogFolders } from '../../dist/inputs/local.js';
import { logFolder } from '../support/files';

afterEach(() => vi.unstubAllEnvs());

const files = (...names) => logFolder(Object.fromEntries(names.map((name) => [name, ''])));

async function named(home, env = {}) {
  vi.unstubAllEnvs();
  for (const [name, value] of Object.entries({ HOME: home, USERPROFILE: home, ...env })) vi.stubEnv(name, value);
  return (await localLogFolders()).map((path) => relative(home, path).replaceAll('\\', '/'));
}

test("names OpenCode's stores and log folders, and nothing beside them", async () => {
  const home = files(
    'data/opencode/auth.json',
    'data/opencode/opencode.db',
    'data/opencode/opencode-dev.db',
    ...['session', 'message', 'part'].map((name) => `data/opencode/storage/${name}/a.json`),
    '.local/share/opencode/opencode.db',
    'mine.db',
    'data/opencode/storage/session_share/a.json',
  );
  expect(await named(home, { XDG_DATA_HOME: join(home, 'data') })).toEqual(
    ['opencode.db', 'opencode-dev.db', 'storage/session', 'storage/message', 'storage/part'].map(
      (name) => `data/opencode/${name}`,
    ),
  );
  expect(await named(home)).toContain('.local/share/opencode/opencode.db');
  expect(await named(home, { OPENCODE_DB: join(home, 'mine.db') })).toContain('mine.db');
});

test("names only each project's chats for Gemini CLI", async () => {
  const home = files(
    '.gemini/oauth_creds.json',
    '.gemini/tmp/shop/shell_history',
    '.gemini/tmp/shop/chats/a.jsonl',
    'moved/.gemini/tmp/blog/chats/a.jsonl',
  );
  expect(await named(home)).toEqual(['.gemini/tmp/shop/chats']);
  expect(await named(home, { GEMINI_CLI_HOME: join(home, 'moved') })).toEqual(['moved/.gemini/tmp/blog/chats']);
});
