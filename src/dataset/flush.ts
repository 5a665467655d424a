import { open, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { systemCode } from '../errors.js';

/** Windows and some network file systems cannot flush a folder, or a file that is open only for reading. */
const UNSUPPORTED = ['EINVAL', 'EISDIR', 'EPERM', 'ENOTSUP', 'EBADF', 'EACCES'];

/** Waits until a file's bytes, or a folder's list of names, would survive a power cut. */
export async function flush(path: string): Promise<void> {
  try {
    const file = await open(path, process.platform === 'win32' ? 'r+' : 'r');
    await file.sync().finally(() => file.close());
  } catch (error) {
    if (!UNSUPPORTED.includes(systemCode(error) ?? '')) throw error;
  }
}

export async function flushAll(path: string): Promise<void> {
  if ((await stat(path)).isDirectory()) for (const name of await readdir(path)) await flushAll(join(path, name));
  await flush(path);
}
