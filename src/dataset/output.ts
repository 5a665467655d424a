// Replaces an output only once its successor is complete, and in a way that a crash at any moment cannot mix the two.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, mkdir, readdir, rm, rmdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { describeSystemError, systemCode, TracetabError } from '../errors.js';
import { renameWhenFree } from '../processes.js';
import { type Access, setAccess } from './access.js';
import { flush, flushAll } from './flush.js';
import { makeFolders } from './folders.js';
import { releaseLock, takeLock } from './lock.js';
import { COMMIT, DATASET_FILES, isArchive, MANIFEST, readManifest } from './manifest.js';
import { writeFailure } from './write-failure.js';

const WORK = '.tracetab-work';

export interface Workspace {
  /** An empty folder for the new output. */
  folder: string;
  /** For anything else. It is on the output's disk, and is removed with all that it holds. */
  scratch: string;
  /** The writer sets it if the output is made from what other users may not read. */
  isPrivate: boolean;
}

/** The data that an output is made from. */
export interface OutputSource {
  /** Whether it is closed to some who could look into the folder that holds `output`. */
  isPrivateTo(output: string): Promise<boolean>;
}

/** A workspace for a step on the way to an output. */
export async function spaceIn(scratch: string, name: string): Promise<Workspace> {
  const space = { scratch: join(scratch, name), folder: join(scratch, name, 'dataset'), isPrivate: true };
  await mkdir(space.folder, { recursive: true });
  return space;
}

export function isOwnName(name: string): boolean {
  return DATASET_FILES.includes(name) || name.startsWith('.tracetab-');
}

/** Has `write` fill a folder, and moves what it wrote into `target`. Files that tracetab did not write are left alone. */
export function replaceFolder<T>(
  target: string,
  overwrite: boolean,
  write: (space: Workspace) => Promise<T>,
  origin?: OutputSource,
): Promise<T> {
  const isNew = !existsSync(target);
  return inWorkspace(target, target, WORK, async (space) => {
    await completeCommit(target);
    const old = await ownFiles(target);
    if (old.length && !overwrite) {
      const problem = `${target} already holds a dataset, which "convert --update" can add to`;
      const manifest = await readManifest(target).catch(() => null);
      throw manifest && isArchive(manifest)
        ? new TracetabError('OUTPUT_EXISTS', `${problem}. Use that, or choose another output.`)
        : exists(problem);
    }
    const refuseForeign = async (names: string[]) => {
      const foreign = (await readdir(target)).find((name) => names.includes(name) && !old.includes(name));
      if (!foreign) return;
      const problem = `${join(target, foreign)} is in the way, and is not part of a tracetab dataset`;
      throw new TracetabError('OUTPUT_EXISTS', `${problem}. Move it, or choose another output.`);
    };
    await refuseForeign(DATASET_FILES.filter((name) => !name.endsWith('.arrow')));
    space.isPrivate = (await origin?.isPrivateTo(target)) ?? false;
    const result = await write(space);
    const written = await readdir(space.folder);
    if (!written.length) return result;
    await refuseForeign(written);
    const access = await accessIn(space);
    for (const name of written) {
      const before = (await statOf(join(target, name))) ?? (await statOf(join(target, 'content.parquet')));
      await setAccess(join(space.folder, name), before, access);
    }
    if (isNew && space.isPrivate) await chmod(target, 0o700).catch(() => {});
    await flushAll(space.folder);
    await renameWhenFree(space.folder, join(target, COMMIT));
    await completeCommit(target);
    return result;
  });
}

/** Has `write` make one file, and moves it to `target`. */
export function replaceFile<T>(
  target: string,
  overwrite: boolean,
  write: (path: string, space: Workspace) => Promise<T>,
  origin?: OutputSource,
): Promise<T> {
  return inWorkspace(target, dirname(target), `${WORK}-${shortHash(basename(target))}`, async (space) => {
    const old = await statOf(target);
    if (old?.isDirectory()) throw new TracetabError('OUTPUT_EXISTS', `${target} is a folder. Name a file instead.`);
    if (old && !old.isFile())
      throw new TracetabError('OUTPUT_EXISTS', `${target} is a device or a pipe. Name a file instead.`);
    if (old && !overwrite) throw exists(`${target} already exists`);
    const path = join(space.scratch, 'output');
    space.isPrivate = (await origin?.isPrivateTo(target)) ?? false;
    const result = await write(path, space);
    await setAccess(path, old, await accessIn(space, path));
    await flush(path);
    await renameWhenFree(path, target);
    await flush(dirname(target));
    return result;
  });
}

/**
 * Also clears the scratch folder of all but the output. That removes other hard links to its files, which `setAccess`
 * would otherwise have to copy.
 */
async function accessIn({ folder, scratch, isPrivate }: Workspace, output = folder): Promise<Access> {
  const { mode } = await stat(folder);
  for (const name of await readdir(scratch))
    if (name !== basename(output)) await rm(join(scratch, name), { recursive: true, force: true });
  return { usualMode: mode, isPrivate };
}

const statOf = (path: string) => stat(path).catch(() => null);

async function inWorkspace<T>(target: string, parent: string, name: string, use: (space: Workspace) => Promise<T>) {
  let firstCreated: string | undefined;
  try {
    firstCreated = await makeFolders(resolve(parent));
    const scratch = await takeLock(resolve(parent, name), target);
    try {
      const folder = join(scratch, 'dataset');
      await mkdir(folder);
      return await use({ folder, scratch, isPrivate: false });
    } finally {
      await releaseLock(scratch);
    }
  } catch (error) {
    if (firstCreated) await removeEmptyFolders(resolve(parent), firstCreated);
    const failure = writeFailure(error);
    if (!failure && (error instanceof TracetabError || !systemCode(error))) throw error;
    const reason =
      systemCode(error) === 'EEXIST' ? 'it is a file, not a folder' : (failure ?? describeSystemError(error));
    throw new TracetabError('OUTPUT_FAILED', `Cannot write to ${target}: ${reason}.`, { cause: error });
  }
}

/**
 * Moves a committed dataset into place. It is safe to run again after a crash at any point: the old manifest goes
 * before any new file comes, and the new one comes last.
 */
async function completeCommit(target: string): Promise<void> {
  const commit = join(target, COMMIT);
  if (!existsSync(commit)) return;
  if (existsSync(join(commit, MANIFEST))) {
    await flush(target);
    for (const name of await ownFiles(target)) await rm(join(target, name), { recursive: true, force: true });
    const names = (await readdir(commit)).filter((name) => name !== MANIFEST);
    // Each flush keeps the disk from taking the next step before the last.
    for (const step of [names, [MANIFEST]]) {
      await flush(target);
      for (const name of step) await renameWhenFree(join(commit, name), join(target, name));
    }
    await flush(target);
  }
  await rm(commit, { recursive: true });
}

/**
 * The files of the dataset in `folder`, its manifest last. Only tracetab's own names count, whatever the manifest
 * lists.
 */
async function ownFiles(folder: string): Promise<string[]> {
  const manifest = await readManifest(folder).catch(() => ({
    files: DATASET_FILES.filter((name) => !name.endsWith('.arrow')),
  }));
  if (!manifest) return [];
  const listed = Array.isArray(manifest.files) ? manifest.files : DATASET_FILES;
  return DATASET_FILES.filter((name) => name === MANIFEST || listed.includes(name));
}

async function removeEmptyFolders(deepest: string, top: string): Promise<void> {
  for (let folder = deepest; folder.length >= top.length; folder = dirname(folder)) {
    if (
      await rmdir(folder).then(
        () => false,
        () => true,
      )
    )
      return;
  }
}

/** Stands for a file's name in its work folder's name, which could otherwise pass the file system's limit. */
function shortHash(name: string): string {
  return createHash('sha256').update(name).digest('hex').slice(0, 12);
}

function exists(problem: string): TracetabError {
  return new TracetabError('OUTPUT_EXISTS', `${problem}. Use --overwrite to replace it, or choose another output.`);
}
