import { mkdir, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { systemCode } from '../errors.js';

/** Returns the topmost folder that it made. Node's own recursive `mkdir` reports a read-only disk as a missing file. */
export async function makeFolders(path: string): Promise<string | undefined> {
  if ((await stat(path).catch(() => null))?.isDirectory()) return undefined;
  const top = dirname(path) === path ? undefined : await makeFolders(dirname(path));
  try {
    await mkdir(path);
  } catch (error) {
    if (systemCode(error) === 'EEXIST' && (await stat(path)).isDirectory()) return top;
    throw error;
  }
  return top ?? path;
}
