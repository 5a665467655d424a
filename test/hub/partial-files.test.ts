import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PartialFiles } from '../../dist/hub/partial-files.js';
import { tempFolder } from '../support/files';

/** Leaves half a download in the name of process `pid`, and claims the same bytes as a later run. */
async function claimAfter(pid) {
  const folder = tempFolder();
  const earlier = await new PartialFiles(folder).claim('abc');
  writeFileSync(earlier.replace(`-${process.pid}-`, `-${pid}-`), 'half');
  return new PartialFiles(folder).claim('abc');
}

test('goes on with the download of a process that has ended', async () => {
  const { pid } = spawnSync(process.execPath, ['--version']);
  expect(readFileSync(await claimAfter(pid), 'utf8')).toBe('half');
});

test("leaves a living process's download alone", async () => {
  expect(existsSync(await claimAfter(process.pid))).toBe(false);
});
