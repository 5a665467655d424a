import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { localLogFolders } from '../../dist/inputs/local.js';
import { logFolder } from '../support/files';

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['by default', {}, ['.kimi', '.kimi-code', '.dsh']],
  ['where the environment says', { KIMI_SHARE_DIR: '~/a', KIMI_CODE_HOME: '~/b', DSH_HOME: '~/c' }, ['a', 'b', 'c']],
])('only the session folders of Kimi and DeepSeek Harness are found %s', async (_, env, roots) => {
  const files = roots.flatMap((root) => [`${root}/sessions/log.jsonl`, `${root}/credentials/key.json`]);
  const home = logFolder(Object.fromEntries(files.map((file) => [file, ''])));
  for (const name of Object.keys(process.env)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ HOME: home, USERPROFILE: home, ...env })) vi.stubEnv(name, value);
  expect((await localLogFolders()).sort()).toEqual(roots.map((root) => join(home, root, 'sessions')).sort());
});
