import { constants, type Dirent, readdir as listFolder, type Stats } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { describeSystemError, systemCode, TracetabError, throwIfAborted } from '../errors.js';
import type { InputFile, Rejection } from './input.js';

export const STDIN = '-';
export const IGNORED_FOLDERS = ['.git', 'node_modules'];

export const DANGLING_LINK = 'a link to a file that does not exist';

const STDIN_NAME = 'stdin';

export interface DiscoverOptions {
  /** Given a real path. Leaves out the conversion's own output. */
  isExcluded?(path: string): boolean;
  signal?: AbortSignal | undefined;
}

/** A path that the user named, and for a glob the files that it matched below that folder. */
interface Root {
  path: string;
  matches?: string[];
}

/** Lists the files that paths, folders and globs stand for, each once, sorted by `source_file`. */
export async function discover(inputs: readonly string[], options: DiscoverOptions = {}): Promise<InputFile[]> {
  const roots: Root[] = [];
  const isStdin = (input: string) => input === STDIN || input === '/dev/stdin';
  const piped = inputs.some(isStdin) ? [{ ...localFile(STDIN_NAME, STDIN_NAME), fd: 0 }] : [];
  for (const input of inputs) if (!isStdin(input)) roots.push(await rootOf(input));
  // An outer folder goes first, so that a file's name does not depend on the order of the inputs.
  roots.sort((a, b) => a.path.length - b.path.length || compare(a.path, b.path));

  const names = distinctNames(
    [...new Set(roots.map(({ path }) => path))],
    piped.map(({ name }) => name),
  );
  const walk = new Walk(options);
  for (const { path, matches } of roots) {
    const name = names.get(path) as string;
    if (!matches) await walk.visit(path, name, true);
    else for (const match of matches) await walk.visit(join(path, match), `${name}/${match}`, false);
  }
  await walk.followLinks();
  return [...piped, ...walk.files.values()].sort((a, b) => compare(a.name, b.name));
}

/** A path that exists is a path, whatever characters it has. Only otherwise is it tried as a glob. */
async function rootOf(input: string): Promise<Root> {
  if (input !== '' && (await exists(input))) return { path: resolve(input) };
  const { glob, isDynamicPattern } = await import('tinyglobby');
  if (input === '' || !isDynamicPattern(input)) {
    throw new TracetabError('INPUT_NOT_FOUND', `${input || '""'}: no such file or folder.`);
  }
  const parts = input.split(sep === '/' ? '/' : /[\\/]/);
  const prefix = (length: number) => resolve(length ? `${parts.slice(0, length).join('/')}/` : '.');
  let fixed = 0;
  while (fixed < parts.length - 1 && (await exists(prefix(fixed + 1)))) fixed++;
  const path = prefix(fixed);
  const ignore = IGNORED_FOLDERS.map((folder) => `**/${folder}/**`);
  // The library passes over a folder that it cannot list. As a match, that folder is reported.
  const unlisted: string[] = [];
  const list = (folder: string, how: { withFileTypes: true }, done: (error: Error | null, entries: Dirent[]) => void) =>
    listFolder(folder, how, (error, entries) => {
      if (error && error.code !== 'ENOENT' && error.code !== 'ENOTDIR') unlisted.push(relative(path, folder));
      done(error, entries);
    });
  const fs = { readdir: list as typeof listFolder };
  const options = { cwd: path, dot: true, onlyFiles: false, expandDirectories: false, ignore, fs };
  const found = await glob(parts.slice(fixed).join('/'), options);
  if (unlisted.includes('')) return { path };
  const matches = [...found, ...unlisted].map((match) => match.replaceAll(sep, '/').replace(/\/$/, ''));
  if (!matches.length) throw new TracetabError('INPUT_NOT_FOUND', `${input}: no file matches this pattern.`);
  return { path, matches: await oncePerFolder(path, matches) };
}

/** Whether an input is a local one that can be read again: no pipe, and nothing that has gone. */
export async function isStillThere(input: string): Promise<boolean> {
  const root = await rootOf(input).catch(() => null);
  const stats = root && !root.path.startsWith('/dev/') ? await stat(root.path).catch(() => null) : null;
  return stats !== null && (stats.isFile() || stats.isDirectory());
}

/** A link to a folder offers a second way to its files. The shortest way is kept. */
async function oncePerFolder(root: string, matches: string[]): Promise<string[]> {
  const realFolders = new Map<string, string>();
  const kept = new Map<string, string>();
  for (const match of matches.sort((a, b) => a.split('/').length - b.split('/').length || compare(a, b))) {
    const folder = join(root, dirname(match));
    if (!realFolders.has(folder)) realFolders.set(folder, await realpath(folder).catch(() => folder));
    const place = join(realFolders.get(folder) as string, basename(match));
    if (!kept.has(place)) kept.set(place, match);
  }
  return [...kept.values()];
}

/** Each path's last part, with as many folders before it as are needed to tell it from the others. */
function distinctNames(paths: readonly string[], reserved: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  const taken = new Set(reserved);
  // `b/logs` must not become a name while another input is the folder `b`.
  const isFree = (name: string) => !name.split('/').some((_, n, parts) => taken.has(parts.slice(0, n + 1).join('/')));
  for (let depth = 1, open = paths; open.length; depth++) {
    const groups = new Map<string, string[]>();
    for (const path of open) {
      // In the end this is the whole path, which no other input has.
      const name = path.split(sep).slice(-depth).join('/').replace(/^\/?$/, '/.');
      if (!groups.get(name)?.push(path)) groups.set(name, [path]);
    }
    open = [...groups].flatMap(([name, group]) => {
      const path = group[0] as string;
      if (group.length > 1 || !(isFree(name) || depth >= path.split(sep).length)) return group;
      names.set(path, name);
      taken.add(name);
      return [];
    });
  }
  return names;
}

class Walk {
  /** By path, so that overlapping inputs give each file once. */
  readonly files = new Map<string, InputFile>();
  private readonly folders = new Set<string>();
  private readonly linkedFolders: { path: string; name: string }[] = [];

  constructor(private readonly options: DiscoverOptions) {}

  async visit(path: string, name: string, wasNamed: boolean): Promise<void> {
    try {
      const stats = await stat(path);
      if (!wasNamed && this.options.isExcluded?.(await realpath(path))) return;
      if (stats.isDirectory()) await this.enter(path, name);
      else this.add(path, name, stats, wasNamed);
    } catch (error) {
      this.fail(path, name, error);
    }
  }

  /** Links to folders come last, so that a folder which is also reached directly goes by its own name. */
  async followLinks(): Promise<void> {
    for (const { path, name } of this.linkedFolders) await this.visit(path, name, false);
  }

  private async enter(path: string, name: string): Promise<void> {
    throwIfAborted(this.options.signal);
    const real = await realpath(path);
    if (this.folders.has(real)) return;
    this.folders.add(real);
    const entries = (await readdir(path, { withFileTypes: true }))
      .filter((entry) => !IGNORED_FOLDERS.includes(entry.name) && !this.options.isExcluded?.(join(real, entry.name)))
      .sort((a, b) => compare(a.name, b.name));
    const found = await Promise.allSettled(entries.map((entry) => stat(join(path, entry.name))));
    for (const [index, entry] of entries.entries()) {
      const child = { path: join(path, entry.name), name: `${name}/${entry.name}` };
      const result = found[index] as PromiseSettledResult<Stats>;
      if (result.status === 'rejected') this.fail(child.path, child.name, result.reason, entry);
      else if (!result.value.isDirectory()) this.add(child.path, child.name, result.value, false);
      else if (entry.isSymbolicLink()) this.linkedFolders.push(child);
      else await this.enter(child.path, child.name).catch((error) => this.fail(child.path, child.name, error));
    }
  }

  private add(path: string, name: string, stats: Stats, wasNamed: boolean): void {
    if (this.files.has(path)) return;
    const file = localFile(path, name);
    const [, fd] = /^\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(path) ?? [];
    // A path such as /dev/fd/63 means nothing to the converting process, so it is handed the descriptor instead.
    if (fd && wasNamed) file.fd = Number(fd);
    else if (stats.isFile())
      Object.assign(file, {
        bytes: stats.size,
        etag: `${stats.size}-${stats.mtimeMs}`,
        isPrivate: !(stats.mode & constants.S_IROTH),
      });
    // Reading a pipe that merely lies in a folder could wait for ever.
    else if (!wasNamed) file.rejection = { status: 'skipped', reason: 'not a regular file' };
    this.files.set(path, file);
  }

  private fail(path: string, name: string, error: unknown, entry?: Dirent): void {
    if (error instanceof TracetabError) throw error;
    this.files.set(path, { ...localFile(path, name), rejection: rejectionOf(error, name, entry) });
  }
}

function rejectionOf(error: unknown, name: string, entry?: Dirent): Rejection {
  const isMissing = systemCode(error) === 'ENOENT' || systemCode(error) === 'ELOOP';
  if (isMissing && name.includes('\ufffd')) return { status: 'failed', reason: 'its name is not UTF-8; rename it' };
  // Nothing is lost by passing over a link that leads nowhere.
  if (isMissing && entry?.isSymbolicLink() !== false) return { status: 'skipped', reason: DANGLING_LINK };
  return { status: 'failed', reason: describeSystemError(error) };
}

function localFile(path: string, name: string): InputFile {
  return { name: name.toWellFormed(), dataset: null, revision: null, path, bytes: null, etag: null };
}

/** A path that may not be looked at counts as existing, so that the real reason is reported. */
export async function exists(path: string): Promise<boolean> {
  return stat(path).then(
    () => true,
    (error) => systemCode(error) === 'EACCES',
  );
}

export function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
