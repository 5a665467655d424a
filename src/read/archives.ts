// The members of tar and ZIP archives, one after another.
import { pipeline } from 'node:stream/promises';
import zlib from 'node:zlib';
import { messageOf } from '../errors.js';
import { type Bytes, pieces } from './bytes.js';
import { DamagedData, type ExpansionMeter, Unusable } from './expansion.js';

export interface Member {
  /** As the archive gives it. It is only ever a name, never a place to write to. */
  path: string;
  /** Its bytes, to be read before the next member; or why it has none. */
  content: Bytes | { status: 'skipped' | 'failed'; reason: string };
  /** For a hard link in a tar file, the earlier member that holds the bytes. */
  sameAs?: string;
}

const LINK = { status: 'skipped', reason: 'a link or a device inside an archive' } as const;

/** A tar file ends in at least one block of NUL bytes. */
const END_BLOCK = Buffer.alloc(512);

export async function* tarMembers(bytes: Bytes): AsyncGenerator<Member> {
  const tar = await import('tar-stream');
  // The option lets it read headers from before POSIX. Its types leave that out.
  const extract = tar.extract({ allowUnknownFormat: true } as Parameters<typeof tar.extract>[0]);
  let failure: unknown;
  let tail: Buffer = Buffer.alloc(0);
  async function* input(): Bytes {
    try {
      for await (const piece of pieces(bytes, 1024 * 1024)) {
        tail = Buffer.concat([tail, piece.subarray(-END_BLOCK.length)]).subarray(-END_BLOCK.length);
        yield piece;
      }
    } catch (error) {
      // Ending quietly lets the members that were whole come out first.
      failure = error;
    }
  }
  const feeding = pipeline(input(), extract as unknown as NodeJS.WritableStream).catch(() => {});
  const damage = (error: unknown) =>
    failure ?? new DamagedData(`the tar archive is cut short or damaged (${messageOf(error)})`);
  try {
    for await (const entry of extract) {
      const { name: path, type, linkname } = entry.header;
      // Before POSIX, a folder was a file whose name ends in a slash.
      if (type === 'directory' || (path.endsWith('/') && !entry.header.size)) {
        entry.resume();
        continue;
      }
      if (type === 'file' || type === 'contiguous-file') yield { path, content: guarded(entry as Bytes, damage) };
      else yield { path, content: LINK, ...(type === 'link' && linkname && { sameAs: linkname }) };
      entry.resume();
    }
  } catch (error) {
    throw damage(error);
  } finally {
    extract.destroy();
    await feeding;
  }
  if (failure || !tail.equals(END_BLOCK)) throw damage('its end is missing');
}

const ZSTD_METHOD = 93;
const SYMLINK_MODE = 0o12;

export async function* zipMembers(path: string, meter: ExpansionMeter): AsyncGenerator<Member> {
  const yauzl = await import('yauzl');
  const damage = (error: unknown) => new DamagedData(`the ZIP archive is cut short or damaged (${messageOf(error)})`);
  const zip = await yauzl
    .openPromise(path, { decodeStrings: false, autoClose: false })
    .catch((error) => Promise.reject(damage(error)));
  async function* read(entry: import('yauzl').Entry): Bytes {
    // A zstd member is handed on as it is stored, and recognized by its content like any other zstd file.
    if (!entry.canDecodeFileData()) return yield* await zip.openReadStreamPromise(entry, { decodeFileData: false });
    let checksum = 0;
    for await (const chunk of await zip.openReadStreamPromise(entry)) {
      checksum = zlib.crc32?.(chunk, checksum) ?? entry.crc32;
      yield chunk;
    }
    if (checksum !== entry.crc32) throw new Error('wrong checksum');
  }
  try {
    // yauzl holds each member to the size that the index gives, so a bomb is known before any of it is unpacked.
    const entries: import('yauzl').Entry[] = [];
    for await (const entry of zip.eachEntry()) {
      meter.produce(entry.canDecodeFileData() ? entry.uncompressedSize : entry.compressedSize);
      entries.push(entry);
    }
    for (const entry of entries) {
      const name = yauzl.getFileNameLowLevel(
        entry.generalPurposeBitFlag | utf8Flag(entry.fileNameRaw),
        entry.fileNameRaw,
        entry.extraFields,
        false,
      );
      const refusal = (reason: string) => ({ path: name, content: { status: 'failed', reason } as const });
      if (name.endsWith('/')) continue;
      if (entry.externalFileAttributes >>> 28 === SYMLINK_MODE) yield { path: name, content: LINK };
      else if (entry.isEncrypted()) yield refusal('encrypted; unpack the archive first');
      else if (entry.canDecodeFileData() || entry.compressionMethod === ZSTD_METHOD)
        yield { path: name, content: guarded(read(entry), damage) };
      else
        yield refusal(`ZIP compression method ${entry.compressionMethod} is not supported; unpack the archive first`);
    }
  } catch (error) {
    throw error instanceof Unusable ? error : damage(error);
  } finally {
    zip.close();
  }
}

/** Most ZIP tools write UTF-8 names without saying so. */
function utf8Flag(name: Buffer): number {
  return Buffer.from(name.toString()).equals(name) ? 0x800 : 0;
}

async function* guarded(bytes: Bytes, damage: (error: unknown) => unknown): Bytes {
  try {
    yield* bytes;
  } catch (error) {
    throw error instanceof Unusable ? error : damage(error);
  }
}
