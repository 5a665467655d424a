// Parquet's encoding for small integers, such as null flags and dictionary codes: runs of one value, and runs of values
// packed into so many bits each.
import { Cursor, varint } from './thrift.js';

const MAX_BITS = 24;
const LENGTH_BYTES = 4;

/** One run holds all the values. Finding repeats within it is left to the compression. */
export function encodeRuns(values: Int32Array, bits: number): Buffer {
  if (areAllSame(values)) {
    const value = Buffer.alloc(Math.ceil(bits / 8));
    value.writeUIntLE(values[0] ?? 0, 0, value.length);
    return Buffer.concat([varint(values.length * 2), value]);
  }
  const eights = Math.ceil(values.length / 8);
  const header = varint(eights * 2 + 1);
  const run = Buffer.alloc(header.length + eights * bits);
  if (bits === 8) run.set(values, header.copy(run));
  else pack(values, bits, run, header.copy(run));
  return run;
}

function areAllSame(values: Int32Array): boolean {
  for (let index = 1; index < values.length; index++) if (values[index] !== values[0]) return false;
  return true;
}

function pack(values: Int32Array, bits: number, run: Buffer, start: number): void {
  for (let index = 0, at = start, pending = 0, filled = 0; index < values.length; index++) {
    pending |= (values[index] as number) << filled;
    for (filled += bits; filled >= 8; filled -= 8, pending >>>= 8) run[at++] = pending;
    if (filled) run[at] = pending;
  }
}

function unpack(packed: Buffer, bits: number, values: Int32Array): void {
  const mask = (1 << bits) - 1;
  for (
    let index = 0, at = 0, pending = 0, filled = 0;
    index < values.length;
    index++, pending >>>= bits, filled -= bits
  ) {
    for (; filled < bits; filled += 8) pending |= (packed[at++] as number) << filled;
    values[index] = pending & mask;
  }
}

/** Fills `values`. */
export function decodeRuns(runs: Buffer, bits: number, values: Int32Array): void {
  if (bits > MAX_BITS) throw new RangeError(`codes of ${bits} bits are too wide`);
  const cursor = new Cursor(runs);
  for (let index = 0; index < values.length; ) {
    const header = cursor.varint();
    const count = Math.floor(header / 2);
    if (header % 2 === 0) {
      const value = cursor.take(Math.ceil(bits / 8));
      values.fill(bits ? value.readUIntLE(0, value.length) : 0, index, index + count);
      index += count;
      continue;
    }
    const packed = cursor.take(count * bits);
    const end = Math.min(values.length, index + count * 8);
    if (bits === 8) values.set(packed.subarray(0, end - index), index);
    else unpack(packed, bits, values.subarray(index, end));
    index = end;
  }
}

/** Levels begin a data page, after their length. */
export function encodeLevels(levels: Int32Array, bits: number): Buffer {
  return afterLength(encodeRuns(levels, bits));
}

/** The levels of a column that is no list. `flags` has a bit for each row, which is set for the `present` that are not null. */
export function encodeNullFlags(flags: Uint8Array, rows: number, present: number): Buffer {
  if (present === 0 || present === rows) return afterLength(varint(rows * 2), Buffer.of(present && 1));
  const eights = Math.ceil(rows / 8);
  return afterLength(varint(eights * 2 + 1), flags.subarray(0, eights));
}

/** Fills `present` with the rows that are not null. Returns how many they are, and the rest of the page. */
export function decodeNullFlags(page: Buffer, rows: number, present: Int32Array): { count: number; rest: Buffer } {
  const end = LENGTH_BYTES + page.readUInt32LE();
  const cursor = new Cursor(page.subarray(LENGTH_BYTES, end));
  let count = 0;
  for (let row = 0; row < rows; ) {
    const header = cursor.varint();
    const length = Math.floor(header / 2);
    const isPacked = header % 2 === 1;
    const bytes = cursor.take(isPacked ? length : 1);
    const runEnd = Math.min(rows, row + (isPacked ? length * 8 : length));
    if (isPacked) count = addSetBits(bytes, row, runEnd, present, count);
    else if (bytes[0]) count = addAll(row, runEnd, present, count);
    row = runEnd;
  }
  return { count, rest: page.subarray(end) };
}

function addAll(firstRow: number, endRow: number, rows: Int32Array, from: number): number {
  let count = from;
  for (let row = firstRow; row < endRow; row++) rows[count++] = row;
  return count;
}

function addSetBits(bytes: Buffer, firstRow: number, endRow: number, rows: Int32Array, from: number): number {
  let count = from;
  for (let at = 0; at < bytes.length; at++) {
    for (let bits = bytes[at] as number; bits; bits &= bits - 1) {
      const row = firstRow + at * 8 + 31 - Math.clz32(bits & -bits);
      if (row < endRow) rows[count++] = row;
    }
  }
  return count;
}

function afterLength(...pieces: Uint8Array[]): Buffer {
  const levels = Buffer.concat([Buffer.alloc(LENGTH_BYTES), ...pieces]);
  levels.writeUInt32LE(levels.length - LENGTH_BYTES);
  return levels;
}

/** Fills `levels`, and returns the rest of the page. */
export function decodeLevels(page: Buffer, bits: number, levels: Int32Array): Buffer {
  const end = LENGTH_BYTES + page.readUInt32LE();
  decodeRuns(page.subarray(LENGTH_BYTES, end), bits, levels);
  return page.subarray(end);
}
