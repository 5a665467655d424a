// Finds a dataset's files, all from one commit, and holds on to them while later commits replace them.
import {
  closeSync,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { damagedDataset, describeSystemError, systemCode, TracetabError } from '../errors.js';
import { TABLE_NAMES } from '../schema/tables.js';
import { COMMIT, MANIFEST, parseManifest, refuseUnreadable, type StoredDataset } from './manifest.js';

export interface HeldDataset extends StoredDataset {
  /** Lets go of the files. Their `paths` are of no use afterwards. */
  release(): void;
}

/**
 * A reader tries again if a writer moved files in meanwhile. That takes a dozen renames, so a few attempts are enough.
 */
const ATTEMPTS = 20;

/** A commit's manifest is the last file to move, so looking in this order cannot miss it. */
const manifestPlaces = (folder: string) => [join(folder, COMMIT, MANIFEST), join(folder, MANIFEST)];

export function isDataset(path: string): boolean {
  // A running commit can remove the old manifest just after the first place was checked. Looking twice finds the new
  // one.
  return manifestPlaces(path).some(existsSync) || manifestPlaces(path).some(existsSync);
}

/** Checks that `folder` holds a whole dataset that this version can read. */
export async function findDataset(folder: string): Promise<HeldDataset> {
  for (let attempt = 1; ; attempt++) {
    const files = new HeldFiles();
    const before = currentManifest(folder);
    let failure: unknown = new TracetabError('BAD_DATASET', `${folder} keeps changing. Try again.`);
    try {
      const dataset = hold(folder, before?.path, files);
      if (currentManifest(folder)?.identity === before?.identity) return { ...dataset, release: () => files.release() };
    } catch (error) {
      failure = error;
    }
    files.release();
    const isAtRest = currentManifest(folder)?.identity === before?.identity && !existsSync(join(folder, COMMIT));
    if (isAtRest || attempt === ATTEMPTS) throw failure;
    await setTimeout(attempt);
  }
}

/** Uses a dataset for as long as `use` runs. */
export async function withDataset<T>(folder: string, use: (dataset: StoredDataset) => Promise<T>): Promise<T> {
  const dataset = await findDataset(folder);
  return use(dataset).finally(dataset.release);
}

function currentManifest(folder: string): { path: string; identity: string } | undefined {
  for (const path of manifestPlaces(folder)) {
    try {
      const { ino, ctimeNs } = statSync(path, { bigint: true });
      return { path, identity: `${path} ${ino} ${ctimeNs}` };
    } catch (error) {
      if (systemCode(error) !== 'ENOENT' && systemCode(error) !== 'ENOTDIR') throw unreadable(path, error);
    }
  }
}

function hold(folder: string, manifestPath: string | undefined, files: HeldFiles): StoredDataset {
  if (!manifestPath) {
    if (!existsSync(folder)) throw new TracetabError('INPUT_NOT_FOUND', `${folder}: no such folder.`);
    throw new TracetabError('BAD_DATASET', `${folder} is not a tracetab dataset: it has no ${MANIFEST}.`);
  }
  let path = manifestPath;
  try {
    const manifest = parseManifest(path, readFileSync(path, 'utf8'));
    refuseUnreadable(folder, manifest);
    const paths = {} as StoredDataset['paths'];
    for (const table of TABLE_NAMES) {
      const name = `${table}.parquet`;
      const unmoved = resolve(manifestPath, '..', name);
      path = existsSync(unmoved) ? unmoved : resolve(folder, name);
      if (!existsSync(path)) throw damagedDataset(folder, `${name} is missing`);
      const parts = partsOf(path).map((part) => files.open(part));
      if (!parts.length || !parts.every(({ fd }) => endsAsParquet(fd)))
        throw damagedDataset(folder, `${name} is cut short`);
      paths[table] = parts.map((part) => part.path);
    }
    return { folder, manifest, paths };
  } catch (error) {
    throw error instanceof TracetabError ? error : unreadable(path, error);
  }
}

function unreadable(path: string, cause: unknown): TracetabError {
  return new TracetabError('BAD_DATASET', `${path}: ${describeSystemError(cause)}.`, { cause });
}

function partsOf(table: string): string[] {
  if (!statSync(table).isDirectory()) return [table];
  const names = readdirSync(table).filter((name) => name.endsWith('.parquet'));
  return names.sort().map((name) => join(table, name));
}

function endsAsParquet(fd: number): boolean {
  const { size } = fstatSync(fd);
  const magic = Buffer.alloc(4);
  return size > 4 && readSync(fd, magic, 0, 4, size - 4) === 4 && magic.toString('latin1') === 'PAR1';
}

class HeldFiles {
  private readonly fds: number[] = [];
  /** Linux gives each open file a path here, which outlasts its own and which child processes can use too. */
  private readonly fdFolder = existsSync('/proc/self/fd') ? realpathSync('/proc/self/fd') : null;

  open(path: string): { fd: number; path: string } {
    const fd = openSync(path, 'r');
    this.fds.push(fd);
    return { fd, path: this.fdFolder ? join(this.fdFolder, `${fd}`) : path };
  }

  release(): void {
    for (const fd of this.fds.splice(0)) closeSync(fd);
  }
}
