import { createHash, type Hash } from 'node:crypto';
import { closeSync, openSync, readdirSync, readFileSync, readSync, type Stats, statSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import { describeSystemError, systemCode } from '../../errors.js';
import type { InputFile } from '../../inputs/input.js';
import { headOf } from '../../read/bytes.js';
import { COMPRESSED_ENDINGS, plainName } from '../../read/compressed-names.js';
import { tooLarge, Unusable } from '../../read/expansion.js';
import type { JsonObject } from '../../read/json.js';
import { RecordReader } from '../../read/record-reader.js';
import { binaryKind, unpackWhole } from '../../read/unpack.js';

/** Something that a decoder looked for beside a log. If `digest` has changed, the log must be decoded again. */
export interface Dependency {
  /** Relative to the log's folder. A path that ends in a slash stands for the names in that folder. */
  path: string;
  /** Set if only the last record with this value in this field was read. */
  field?: string;
  value?: string;
  /** Set if only the file's size was asked for. */
  size?: number;
  /** Null if nothing was read. */
  digest: string | null;
}

interface Loaded {
  digest: string;
  stored: Buffer;
  contents?: Contents;
  indexes: Map<string, Map<unknown, JsonObject>>;
}

interface Contents {
  records: JsonObject[];
  /** Why some or all of the file could not be unpacked. */
  damage?: string | undefined;
  badLine?: string | undefined;
}

interface Listing {
  names: readonly string[];
  digest: string | null;
}

const MAX_BYTES = 256 * 1024 * 1024;
/** One index can serve thousands of logs, so the last few sidecars are kept. */
const cache = new LRUCache<string, Loaded>({ max: 4 });
/** Each of a folder's thousands of files may list it. */
const listings = new LRUCache<string, Listing>({ max: 64 });
/** A folder that changed this recently could change again without getting a new time. */
const SETTLED_MS = 2000;

/** Reads the small files that decoders ask for beside one log, and remembers what they asked. */
export class Sidecars {
  private readonly asked = new Map<string, Dependency>();
  /** Most are missing, and each is looked for under several names. */
  private readonly missing = new Set<string>();
  private readonly unreadable = new Map<string, string>();

  constructor(private readonly file: InputFile) {}

  /** One line for each sidecar that is there, and could not be read in full. */
  get problems(): string[] {
    return [...this.unreadable].map(([path, reason]) => `its sidecar ${path}: ${reason}`);
  }

  get dependencies(): Dependency[] {
    return [...this.asked.values()];
  }

  sidecar(asked: string): readonly JsonObject[] {
    const path = this.stored(asked);
    const loaded = this.load(path);
    // What is too large to use matters again only at another size.
    if (!loaded && this.isTooLarge(path)) this.sizeOf(path);
    else this.note({ path, digest: loaded?.digest ?? null });
    if (!loaded) return [];
    const { records, damage, badLine } = contentsOf(loaded);
    this.report(path, damage ?? badLine);
    return records;
  }

  /** Notes a file that is read by other means, and so may have any size. */
  touch(path: string): void {
    const digest = this.isTooLarge(path) ? digestOfFile(sidecarPath(this.file, path)) : this.load(path)?.digest;
    this.note({ path, digest: digest ?? null });
  }

  lookup(asked: string, field: string, value: string): JsonObject | undefined {
    const path = this.stored(asked);
    const loaded = this.load(path);
    const { records, damage, badLine }: Contents = loaded ? contentsOf(loaded) : { records: [] };
    if (loaded && !loaded.indexes.has(field)) {
      loaded.indexes.set(field, new Map(records.map((record) => [record[field], record])));
    }
    // One bad line in an index is no fault of each log that shares it.
    this.report(path, damage ?? (records.length ? undefined : badLine));
    const record = loaded?.indexes.get(field)?.get(value);
    this.note({ path, field, value, digest: record && loaded ? digestOfRecord(record, loaded) : null });
    return record;
  }

  sizeOf(asked: string): number {
    const path = this.stored(asked);
    const size = this.statsOf(path)?.size ?? 0;
    this.note({ path, size, digest: null });
    return size;
  }

  /** Compressed files have the names by which `sidecar` finds them. */
  list(folder: string): readonly string[] {
    const { member, bytes } = this.file;
    let listing: Listing | undefined;
    try {
      const path = sidecarPath(this.file, member ? posix.join(folder, '/') : folder);
      if (member) listing = listingOf(path, () => JSON.parse(readFileSync(path, 'utf8')));
      else if (bytes !== null) listing = listingOf(path, () => readdirSync(path).sort());
    } catch (error) {
      if (!/^(?:ENOENT|ENOTDIR|ENAMETOOLONG|ERR_INVALID_ARG_VALUE)$/.test(systemCode(error) ?? ''))
        this.report(folder, describeSystemError(error));
    }
    this.note({ path: posix.join(folder, '/'), digest: listing?.digest ?? null });
    return listing?.names ?? [];
  }

  /** Whether asking again gives the same answers. */
  areUnchanged(dependencies: readonly Dependency[]): boolean {
    return dependencies.every(({ path, field, value, size, digest }) => {
      if (size !== undefined) return this.sizeOf(path) === size;
      this.asked.clear();
      if (field !== undefined) this.lookup(path, field, value ?? '');
      else if (path.endsWith('/')) this.list(path);
      else this.touch(this.stored(path));
      return this.dependencies[0]?.digest === digest;
    });
  }

  /** Where `path` lies. `gzip -r` and `zstd -r` rename the sidecars along with the logs. */
  stored(path: string): string {
    return ['', ...COMPRESSED_ENDINGS].map((ending) => path + ending).find((name) => this.statsOf(name)) ?? path;
  }

  private statsOf(path: string): Stats | undefined {
    if (this.file.bytes === null || this.missing.has(path)) return undefined;
    try {
      const stats = statSync(sidecarPath(this.file, path), { throwIfNoEntry: false });
      if (!stats) this.missing.add(path);
      return stats?.isFile() ? stats : undefined;
    } catch (error) {
      if (systemCode(error) === 'EACCES') this.report(plainName(path), describeSystemError(error));
      return undefined;
    }
  }

  private isTooLarge(path: string): boolean {
    return (this.statsOf(path)?.size ?? 0) > MAX_BYTES;
  }

  private report(path: string, reason: string | undefined): void {
    if (reason) this.unreadable.set(path, reason);
  }

  private note(dependency: Dependency): void {
    this.asked.set(`${dependency.path}\n${dependency.field}\n${dependency.value ?? dependency.size}`, dependency);
  }

  private load(path: string): Loaded | undefined {
    const stats = this.statsOf(path);
    if (!stats) return undefined;
    const key = `${stats.size} ${stats.ctimeMs} ${sidecarPath(this.file, path)}`;
    try {
      if (stats.size > MAX_BYTES) throw tooLarge(MAX_BYTES);
      if (!cache.has(key)) {
        const stored = readFileSync(sidecarPath(this.file, path));
        cache.set(key, { stored, digest: digestOf(stored), indexes: new Map() });
      }
    } catch (error) {
      this.report(path, describeSystemError(error));
    }
    return cache.get(key);
  }
}

/** The `path` of the input at `relativePath` from `file`. */
export function sidecarPath({ member, path }: InputFile, relativePath: string): string {
  if (member) return spooledPath(member.spool, posix.join(posix.dirname(member.path), relativePath));
  return join(dirname(path), relativePath);
}

function listingOf(path: string, read: () => string[]): Listing {
  const { ctimeMs } = statSync(path);
  const key = `${ctimeMs} ${path}`;
  const known = listings.get(key);
  if (known) return known;
  const isSettled = Date.now() - ctimeMs > SETTLED_MS;
  const names = read();
  const listing = {
    names: [...new Set(names.map(plainName))],
    digest: names.length ? digestOf(names.join('/')) : null,
  };
  if (isSettled) listings.set(key, listing);
  return listing;
}

function contentsOf(loaded: Loaded): Contents {
  loaded.contents ??= parse(loaded.stored);
  return loaded.contents;
}

function parse(stored: Buffer): Contents {
  const contents: Contents = { records: [] };
  const reader = new RecordReader({
    record: (record) => contents.records.push(record),
    bad(line, problem) {
      contents.badLine ??= `line ${line}: ${problem}`;
    },
  });
  try {
    const { bytes, damage } = unpackWhole(stored, MAX_BYTES);
    const kind = binaryKind(headOf(bytes));
    if (kind) return { records: [], damage: `it is ${kind}` };
    reader.push(bytes);
    reader.finish();
    return { ...contents, damage };
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    return { records: [], damage: error.message };
  }
}

function digestOfRecord(record: JsonObject, file: Loaded): string {
  try {
    return digestOf(JSON.stringify(record));
  } catch {
    // It is nested too deeply to be written out.
    return file.digest;
  }
}

function digestOfFile(path: string): string | null {
  const [hash, piece] = [createHash('sha1'), Buffer.allocUnsafe(2 ** 20)];
  let fd: number | undefined;
  try {
    fd = openSync(path, 'r');
    for (let length = readSync(fd, piece); length; length = readSync(fd, piece)) hash.update(piece.subarray(0, length));
    return shortened(hash);
  } catch {
    // Whoever reads it by other means says why it cannot be read.
    return null;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function digestOf(data: string | Buffer): string {
  return shortened(createHash('sha1').update(data));
}

function shortened(hash: Hash): string {
  return hash.digest('base64url').slice(0, 16);
}

/** Where the member `path` is spooled. The names in a folder are a JSON list at the folder's path and a slash. */
export function spooledPath(spool: string, path: string): string {
  return join(spool, createHash('sha256').update(path).digest('hex').slice(0, 32));
}
