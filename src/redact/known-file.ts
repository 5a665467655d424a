// Lists of known values in a scratch file, so that a row can refer to its session's list with one number.
import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import type { Redactor } from './redactor.js';

/** Each list is its length in bytes, and then JSON. */
const HEADER_BYTES = 4;
/** Rows come in runs of one session, or of the few that were decoded side by side. */
const LISTS_HELD = 64;

export class KnownFileWriter {
  private readonly file: number;
  private size = 0;

  constructor(path: string) {
    this.file = openSync(path, 'w', 0o600);
  }

  /** Takes each value as JSON, and returns the list's place. */
  add(entries: string[]): number {
    const bytes = Buffer.from(`${' '.repeat(HEADER_BYTES)}[${entries}]`);
    bytes.writeUInt32LE(bytes.length - HEADER_BYTES);
    writeFileSync(this.file, bytes);
    this.size += bytes.length;
    return this.size - bytes.length;
  }

  close(): void {
    closeSync(this.file);
  }
}

function listAt(path: string, place: number): string {
  const file = openSync(path, 'r');
  const read = (length: number, position: number) => {
    const bytes = Buffer.alloc(length);
    readSync(file, bytes, 0, length, position);
    return bytes;
  };
  try {
    return read(read(HEADER_BYTES, place).readUInt32LE(), place + HEADER_BYTES).toString();
  } finally {
    closeSync(file);
  }
}

function remembering<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const held = new Map<Key, Value>();
  return (key) => {
    const value = held.get(key) ?? make(key);
    if (held.size >= LISTS_HELD && !held.has(key)) held.clear();
    held.set(key, value);
    return value;
  };
}

/** Gives the redactor that knows the list at a place. */
export function redactorsFrom(path: string, redactor: Redactor): (place: number | null) => Redactor {
  // Most sessions of one person know the same: that person's name.
  const knowing = remembering((list: string) => redactor.knowing(JSON.parse(list)));
  const at = remembering((place: number) => knowing(listAt(path, place)));
  return (place) => (place === null ? redactor : at(place));
}
