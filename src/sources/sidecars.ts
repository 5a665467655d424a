import { createHash, type Hash } from 'node:crypto';
import { closeSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { JsonObject } from '../read/json.js';
import { RecordReader } from '../read/record-reader.js';
import { decodeText } from '../read/text.js';
import type { InputFile } from './input.js';
import { spooledPath } from './spool.js';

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
  bytes: Buffer;
  records?: JsonObject[];
  indexes: Map<string, Map<unknown, JsonObject>>;
}

const MAX_BYTES = 256 * 1024 * 1024;
/** One index can serve thousands of logs, so the last few sidecars are kept. */
const MAX_CACHED = 4;
const cache = new Map<string, Loaded>();

/** Reads the small files that decoders ask for beside one log, and remembers what they asked. */
export class Sidecars {
  private readonly asked = new Map<string, Dependency>();

  constructor(private readonly file: InputFile) {}

  get dependencies(): Dependency[] {
    return [...this.asked.values()];
  }

  sidecar(asked: string): readonly JsonObject[] {
    const path = this.stored(asked);
    const loaded = this.load(path);
    // What is too large to use matters again only at another size.
    if (!loaded && this.isTooLarge(path)) this.sizeOf(path);
    else this.note({ path, digest: loaded?.digest ?? null });
    return loaded ? recordsOf(loaded) : [];
  }

  /** Notes a file that is read by other means, and so may have any size. */
  touch(path: string): void {
    const digest = this.isTooLarge(path) ? digestOfFile(sidecarPath(this.file, path)) : this.load(path)?.digest;
    this.note({ path, digest: digest ?? null });
  }

  lookup(asked: string, field: string, value: string): JsonObject | undefined {
    const path = this.stored(asked);
    const loaded = this.load(path);
    if (loaded && !loaded.indexes.has(field)) {
      loaded.indexes.set(field, new Map(recordsOf(loaded).map((record) => [record[field], record])));
    }
    const record = loaded?.indexes.get(field)?.get(value);
    this.note({ path, field, value, digest: record && loaded ? digestOfRecord(record, loaded) : null });
    return record;
  }

  sizeOf(path: string): number {
    const size = this.file.bytes === null ? 0 : (sizeOfFile(sidecarPath(this.file, path)) ?? 0);
    this.note({ path, size, digest: null });
    return size;
  }

  list(folder: string): string[] {
    const { member, bytes } = this.file;
    let names: string[] = [];
    try {
      if (member)
        names = JSON.parse(
          readFileSync(spooledPath(member.spool, posix.join(posix.dirname(member.path), folder, '/')), 'utf8'),
        );
      else if (bytes !== null) names = readdirSync(join(dirname(this.file.path), folder)).sort();
    } catch {
      // A folder that cannot be listed has no names to give.
    }
    this.note({ path: posix.join(folder, '/'), digest: names.length ? digestOf(names.join('/')) : null });
    return names;
  }

  /** Whether asking again gives the same answers. */
  areUnchanged(dependencies: readonly Dependency[]): boolean {
    return dependencies.every(({ path, field, value, size, digest }) => {
      if (size !== undefined) return this.sizeOf(path) === size;
      this.asked.clear();
      if (field !== undefined) this.lookup(path, field, value ?? '');
      else if (path.endsWith('/')) this.list(path);
      else this.touch(path);
      return this.dependencies[0]?.digest === digest;
    });
  }

  /** `gzip -r` renames the sidecars along with the logs. */
  private stored(path: string): string {
    const has = (name: string) => sizeOfFile(sidecarPath(this.file, name)) !== null;
    return this.file.name.endsWith('.gz') && !has(path) && has(`${path}.gz`) ? `${path}.gz` : path;
  }

  private isTooLarge(path: string): boolean {
    return this.file.bytes !== null && (sizeOfFile(sidecarPath(this.file, path)) ?? 0) > MAX_BYTES;
  }

  private note(dependency: Dependency): void {
    this.asked.set(`${dependency.path}\n${dependency.field}\n${dependency.value ?? dependency.size}`, dependency);
  }

  private load(relativePath: string): Loaded | null {
    if (this.file.bytes === null) return null;
    const path = sidecarPath(this.file, relativePath);
    const loaded = cache.get(path) ?? read(path);
    if (!loaded) return null;
    cache.delete(path);
    cache.set(path, loaded);
    for (const oldest of cache.keys()) if (cache.size > MAX_CACHED) cache.delete(oldest);
    return loaded;
  }
}

/** The `path` of the input at `relativePath` from `file`. */
export function sidecarPath({ member, path }: InputFile, relativePath: string): string {
  if (member) return spooledPath(member.spool, posix.join(posix.dirname(member.path), relativePath));
  return join(dirname(path), relativePath);
}

function sizeOfFile(path: string): number | null {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? stats.size : null;
  } catch {
    return null;
  }
}

function read(path: string): Loaded | null {
  if ((sizeOfFile(path) ?? Infinity) > MAX_BYTES) return null;
  try {
    const stored = readFileSync(path);
    const isGzip = stored[0] === 0x1f && stored[1] === 0x8b;
    const bytes = isGzip ? gunzipSync(stored, { maxOutputLength: MAX_BYTES }) : stored;
    return { bytes, digest: digestOf(stored), indexes: new Map() };
  } catch {
    // If it is among the inputs, its own row in `files` says why it cannot be read.
    return null;
  }
}

function recordsOf(loaded: Loaded): JsonObject[] {
  if (loaded.records) return loaded.records;
  const records: JsonObject[] = [];
  const reader = new RecordReader({ record: (record) => records.push(record), bad() {} });
  reader.push(Buffer.from(decodeText(loaded.bytes)));
  reader.finish();
  loaded.records = records;
  return records;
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
