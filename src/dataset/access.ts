// File modes. An output is no more readable than its inputs were, unless its owner has chosen its mode.
import { constants, type Stats } from 'node:fs';
import { chmod, chown, copyFile, readdir, realpath, stat } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { renameWhenFree } from '../processes.js';
import type { StoredDataset } from './manifest.js';

const OWNER = 0o700;

/**
 * Whether one of these folders, or one above it, is closed to other users. Folders that also hold `output` do not
 * count, since they protect it too.
 */
export async function isAnyClosed(folders: Iterable<string>, output: string): Promise<boolean> {
  const real = (path: string) => realpath(path).catch(() => resolve(path));
  const beside = join(await real(dirname(resolve(output))), sep);
  const seen = new Set<string>();
  for (const start of new Set(folders)) {
    for (
      let folder = await real(start);
      !seen.has(folder) && !beside.startsWith(join(folder, sep));
      folder = dirname(folder)
    ) {
      seen.add(folder);
      const { mode = 0 } = (await stat(folder).catch(() => null)) ?? {};
      if (!(mode & constants.S_IXOTH)) return true;
    }
  }
  return false;
}

/** Whether other users cannot read a dataset's text. */
export async function isClosedDataset({ folder, paths }: StoredDataset, output: string): Promise<boolean> {
  const { mode } = await stat(paths.content[0] as string);
  return !(mode & constants.S_IROTH) || isAnyClosed([folder], output);
}

export interface Access {
  /** The mode that the umask gives a new folder. */
  usualMode: number;
  isPrivate: boolean;
}

/**
 * Gives a new file, or a folder with all that it holds, the mode and group of `old`, which it is about to replace.
 * Private data is made owner-only, unless `old` has a mode other than the default.
 */
export async function setAccess(path: string, old: Stats | null, access: Access): Promise<void> {
  const usual = access.usualMode & 0o666;
  const wanted = old ? old.mode & 0o666 : usual;
  const fileMode = access.isPrivate && wanted === usual ? wanted & OWNER : wanted;
  const stats = await stat(path);
  const mode = stats.isDirectory() ? fileMode | ((fileMode & 0o444) >> 2) | OWNER : fileMode;
  if (stats.isDirectory()) for (const name of await readdir(path)) await setAccess(join(path, name), old, access);
  const gid = old?.gid ?? stats.gid;
  if ((stats.mode & 0o777) === mode && stats.gid === gid) return;
  // A file that is shared with another dataset must keep its mode there.
  if (stats.isFile() && stats.nlink > 1) {
    await copyFile(path, `${path}.copy`, constants.COPYFILE_FICLONE);
    await renameWhenFree(`${path}.copy`, path);
  }
  // If the group cannot be kept, the new group gets only what everyone else may do.
  const hasGroup =
    stats.gid === gid ||
    (await chown(path, -1, gid).then(
      () => true,
      () => false,
    ));
  // Some file systems have no modes.
  await chmod(path, hasGroup ? mode : (mode & ~0o070) | ((mode & 0o007) << 3)).catch(() => {});
}
