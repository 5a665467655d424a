import {
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  openSync,
  readSync,
  rmSync,
  statSync,
} from 'node:fs';
import { DamagedData } from '../../../read/unpack.js';

const WAL_HEADER_BYTES = 32;
const MAX_COPIES = 4;

/** Copies a store that may be in use, together with the rows that are so far only in its WAL. */
export function copyDatabase(path: string, wal: string, copy: string): void {
  for (let attempt = 0; attempt < MAX_COPIES; attempt++) {
    const before = generationOf(path, wal);
    copyPrivately(path, copy);
    rmSync(`${copy}-wal`, { force: true });
    try {
      copyPrivately(wal, `${copy}-wal`);
    } catch (error) {
      // There is a WAL only while the store is open, or after a crash.
      if (existsSync(wal)) throw error;
    }
    if (generationOf(path, wal) === before) return;
  }
  throw new DamagedData('it kept changing while it was copied; run again when its writer is idle');
}

/** Until a WAL starts afresh under a new header, it holds every page that changed in the main file meanwhile. */
function generationOf(path: string, wal: string): string {
  const header = Buffer.alloc(WAL_HEADER_BYTES);
  if (existsSync(wal)) {
    const fd = openSync(wal, 'r');
    try {
      if (readSync(fd, header) === WAL_HEADER_BYTES) return header.toString('hex');
    } finally {
      closeSync(fd);
    }
  }
  const { size, mtimeMs } = statSync(path);
  return `${size} ${mtimeMs}`;
}

function copyPrivately(from: string, to: string): void {
  copyFileSync(from, to, constants.COPYFILE_FICLONE);
  chmodSync(to, 0o600);
}
