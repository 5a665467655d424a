// Archives are streamed into numbered files in the scratch folder. Their members can then be decoded on all cores and
// find their sidecars, in whatever order the archive holds them.

import { closeSync, copyFileSync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { IGNORED_FOLDERS } from '../../inputs/discover.js';
import { IN_ARCHIVE, type InputFile } from '../../inputs/input.js';
import type { Member } from '../../read/archives.js';
import { type Bytes, peek } from '../../read/bytes.js';
import { DamagedData, type ExpansionMeter, PastLimit } from '../../read/expansion.js';
import { canExpand } from '../../read/unpack.js';
import { spooledPath } from '../shared/sidecars.js';

const MAX_ARCHIVE_DEPTH = 3;
/** macOS adds this folder, with a stub for every file, to the ZIP files that it makes. */
const IGNORED = new Set([...IGNORED_FOLDERS, '__MACOSX']);

/** Writes all of `bytes` to `path`, and returns how many they were. */
export async function spoolBytes(bytes: Bytes, path: string): Promise<number> {
  const fd = openSync(path, 'w');
  let size = 0;
  try {
    for await (const chunk of bytes) {
      writeFileSync(fd, chunk);
      size += chunk.length;
    }
  } finally {
    closeSync(fd);
  }
  return size;
}

interface Spooled {
  members: InputFile[];
  /** Set if the archive broke off. The members before that are good. */
  damage: string | null;
}

/** `meter` is the one that `members` are unpacked under. */
export async function spoolArchive(
  archive: InputFile,
  members: AsyncIterable<Member>,
  spool: string,
  meter: ExpansionMeter,
): Promise<Spooled> {
  const depth = (archive.member?.depth ?? 0) + 1;
  if (depth > MAX_ARCHIVE_DEPTH)
    throw new PastLimit(`archives are nested more than ${MAX_ARCHIVE_DEPTH} deep; unpack the outer one first`);
  mkdirSync(spool);
  // A later member with the same path replaces an earlier one, as it would on disk.
  const files = new Map<string, InputFile>();
  const packed = new Set<InputFile>();
  let damage: string | null = null;
  try {
    for await (const { content, sameAs, ...member } of members) {
      const path = cleanPath(member.path);
      const { dataset, revision, etag, subset } = archive;
      const file: InputFile = {
        name: archive.name + IN_ARCHIVE + path,
        dataset,
        revision,
        etag,
        subset,
        path: spooledPath(spool, path),
        bytes: 0,
      };
      if (path.split('/').some((part) => IGNORED.has(part))) continue;
      const original = sameAs === undefined ? undefined : files.get(cleanPath(sameAs));
      files.set(path, file);
      if (original && !original.rejection) {
        meter.produce(original.bytes ?? 0);
        if (packed.has(original)) packed.add(file);
        copyFileSync(original.path, file.path);
        file.bytes = original.bytes;
      } else if ('status' in content) file.rejection = content;
      else {
        try {
          const [head, bytes] = await peek(content);
          file.bytes = await spoolBytes(bytes, file.path);
          if (canExpand(head)) packed.add(file);
        } catch (error) {
          if (!(error instanceof DamagedData)) throw error;
          file.rejection = { status: 'failed', reason: error.message };
          rmSync(file.path);
        }
      }
    }
  } catch (error) {
    if (!(error instanceof DamagedData)) {
      rmSync(spool, { recursive: true });
      throw error;
    }
    damage = error.message;
  }
  writeListings(spool, files.keys());
  const packedBytes = [...packed].reduce((sum, file) => sum + (file.bytes ?? 0), 0);
  for (const [path, file] of files)
    file.member = { spool, path, depth, expansion: meter.shareOf(file.bytes ?? 0, packedBytes) };
  return { members: [...files.values()], damage };
}

function cleanPath(path: string): string {
  return posix.normalize(path.toWellFormed()).replace(/^\/|\/$/g, '') || '.';
}

function writeListings(spool: string, paths: Iterable<string>): void {
  const folders = new Map<string, Set<string>>();
  for (const path of paths) {
    for (let at = path; at !== '.'; at = posix.dirname(at)) {
      const names = folders.get(posix.dirname(at)) ?? new Set();
      if (names.has(posix.basename(at))) break;
      folders.set(posix.dirname(at), names.add(posix.basename(at)));
    }
  }
  for (const [folder, names] of folders)
    writeFileSync(spooledPath(spool, `${folder}/`), JSON.stringify([...names].sort()));
}
