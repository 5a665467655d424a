import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { geminiPaths, opencodePaths } from '../../dist/inputs/local-listed.js';
import { logFolder } from '../support/files';

const files = (...names) => logFolder(Object.fromEntries(names.map((name) => [name, ''])));
const named = async (paths, home, env = {}) =>
  (await paths((name) => env[name], home)).map((path) => relative(home, path).replaceAll('\\', '/'));

test("names OpenCode's stores and log folders, and nothing beside them", async () => {
  const home = files(
    'data/opencode/auth.json',
    'data/opencode/opencode-dev.db',
    'data/opencode/storage/session_share/a.json',
  );
  expect(await named(opencodePaths, home, { XDG_DATA_HOME: join(home, 'data') })).toEqual(
    ['opencode.db', 'opencode-dev.db', 'storage/session', 'storage/message', 'storage/part'].map(
      (name) => `data/opencode/${name}`,
    ),
  );
  expect(await named(opencodePaths, home)).toContain('.local/share/opencode/opencode.db');
  expect(await named(opencodePaths, home, { OPENCODE_DB: join(home, 'mine.db') })).toContain('mine.db');
});

test("names only each project's chats for Gemini CLI", async () => {
  const home = files(
    '.gemini/oauth_creds.json',
    '.gemini/tmp/shop/shell_history',
    'moved/.gemini/tmp/blog/chats/a.jsonl',
  );
  expect(await named(geminiPaths, home)).toEqual(['.gemini/tmp/shop/chats']);
  expect(await named(geminiPaths, home, { GEMINI_CLI_HOME: join(home, 'moved') })).toEqual([
    'moved/.gemini/tmp/blog/chats',
  ]);
});
