import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { afterEach, expect, test, vi } from 'vitest';
import { renameWhenFree } from '../dist/processes.js';

afterEach(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

test.each([
  ['win32', 'EPERM', 'renamed'],
  ['win32', 'EXDEV', 'EXDEV'],
  ['linux', 'EPERM', 'EPERM'],
])('on %s, a rename that meets %s twice ends as %s', async (platform, code, outcome) => {
  vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  vi.spyOn(fs, 'rename').mockResolvedValue().mockRejectedValueOnce({ code }).mockRejectedValueOnce({ code });
  syncBuiltinESMExports();
  expect(
    await renameWhenFree('a', 'b').then(
      () => 'renamed',
      (error) => error.code,
    ),
  ).toBe(outcome);
});
