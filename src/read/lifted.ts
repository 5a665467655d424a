// Long strings are most of a log, and `JSON.parse` is slow on them. The kernel lifts them out of a line first, and each
// leaves a short stub in the record. A stub is good only while its record is being handled, and throws after that.
import { isUtf8 } from 'node:buffer';
import { randomBytes } from 'node:crypto';
import { type JsonObject, tryParse } from './json.js';
import {
  CHUNK,
  CHUNK_BYTES,
  type Heap,
  KEY_BYTES,
  KEYS,
  type Kernel,
  LINE,
  loadKernel,
  MARK,
  MAX_LINE_BYTES,
  OUTPUT,
  TABLE,
} from './kernel.js';
import { type Text, Unread } from './unread.js';

/** A shorter string costs less to parse than to fetch. */
const MIN_BYTES = 128;

/** A stub is DEL, seven letters that no log could have guessed, and its number in six base-32 digits. */
const STUB_MARK = `\x7f${randomBytes(6).toString('base64url').slice(1)}`;
const STUB_LENGTH = STUB_MARK.length + 6;
const ID_MASK = 2 ** 30 - 1;

/** The kernel of one thread, and the line that it holds. */
class Lifter {
  private readonly kernel: Kernel;
  private readonly heap: Heap;
  private readonly memory: ArrayBufferLike;
  private readonly table: Int32Array;
  private keys: readonly string[] | null = null;
  private firstId = 0;
  /** How many stubs are good. */
  count = 0;

  constructor() {
    ({ kernel: this.kernel, heap: this.heap } = loadKernel());
    this.memory = this.heap.buffer;
    this.table = new Int32Array(this.memory, TABLE);
    this.heap.write(STUB_MARK, MARK);
  }

  get chunk(): Buffer {
    return this.heap.subarray(CHUNK, CHUNK + CHUNK_BYTES);
  }

  parse(bytes: Buffer, start: number, length: number, keys: readonly string[]): unknown {
    const { kernel } = this;
    if (keys !== this.keys) this.setKeys(keys);
    const isInHeap = bytes.buffer === this.memory;
    if (!isInHeap) bytes.copy(this.heap, LINE, start, start + length);
    const from = isInHeap ? bytes.byteOffset + start : LINE;
    const end = kernel.lift(from, from + length, OUTPUT, TABLE, KEYS, MIN_BYTES, MARK, this.firstId);
    this.count = kernel.lifted();
    return tryParse(this.stringAt(OUTPUT, end));
  }

  expire(): void {
    this.firstId = (this.firstId + this.count) & ID_MASK;
    this.count = 0;
  }

  /** Where `table` describes the stub that starts at `at`. */
  entryOf(text: string, at: number): number {
    let id = 0;
    for (let i = STUB_LENGTH - 1; i >= STUB_MARK.length; i--) id = (id << 5) | (text.charCodeAt(at + i) - 0x30);
    const index = (id - this.firstId) & ID_MASK;
    if (index >= this.count) throw new Error('a record was held without `keep`');
    return index * 3;
  }

  string(entry: number): string {
    return this.stringAt(OUTPUT, this.unescape(entry));
  }

  text(entry: number): Text {
    return this.textAt(OUTPUT, this.unescape(entry));
  }

  /** What `JSON.stringify` would put between the quotes. Mostly that is what the line has. */
  json(entry: number): Text {
    const { table } = this;
    if (table[entry + 2]) return JSON.stringify(this.string(entry)).slice(1, -1);
    return this.textAt(table[entry] as number, table[entry + 1] as number);
  }

  private unescape(entry: number): number {
    return this.kernel.withoutEscapes(this.table[entry] as number, this.table[entry + 1] as number, OUTPUT);
  }

  private stringAt(from: number, end: number): string {
    return this.kernel.isAscii(from, end) ? this.heap.latin1Slice(from, end) : this.heap.utf8Slice(from, end);
  }

  private textAt(from: number, end: number): Text {
    const { kernel, heap } = this;
    if (kernel.isAscii(from, end)) return new Unread(heap.latin1Slice(from, end), end - from, end - from);
    if (!isUtf8(new Uint8Array(this.memory, from, end - from))) return heap.utf8Slice(from, end);
    // Bytes from 0x80 go on with a code point, and those from 0xf0 begin one that takes two units of UTF-16.
    const codePoints = end - from - kernel.countBytes(from, end, 0x80, 0xbf);
    const length = codePoints + kernel.countBytes(from, end, 0xf0, 0xff);
    return new Unread(heap.latin1Slice(from, end), codePoints, length);
  }

  private setKeys(keys: readonly string[]): void {
    this.keys = keys;
    for (const [index, key] of [...keys, ''].entries()) {
      const slot = KEYS + index * KEY_BYTES;
      this.heap[slot] = this.heap.write(key, slot + 1, KEY_BYTES - 1);
    }
  }
}

let lifter: Lifter | undefined;

/** The one buffer whose lines the kernel can read where they lie. */
export function kernelBuffer(): Buffer {
  lifter ??= new Lifter();
  return lifter.chunk;
}

export const canLift = (lineBytes: number) => lineBytes > MIN_BYTES && lineBytes <= MAX_LINE_BYTES;

/**
 * Parses one line, with stubs for the long strings under `keys`. Call `expireStubs` when done with the record. With no
 * keys it has no stubs, and is just what `JSON.parse` would give, sooner. Undefined if the line is not JSON.
 */
export function parseLifted(
  bytes: Buffer,
  keys: readonly string[],
  start = 0,
  length = bytes.length,
): JsonObject | undefined {
  lifter ??= new Lifter();
  const record = lifter.parse(bytes, start, length, keys) as JsonObject | undefined;
  if (record && keys.length) return record;
  if (record) keep(record);
  lifter.expire();
  return record;
}

export function expireStubs(): void {
  lifter?.expire();
}

function isStub(text: string): boolean {
  return text.length === STUB_LENGTH && text.charCodeAt(0) === 0x7f && text.startsWith(STUB_MARK);
}

/** The string that a record's string stands for, which is itself unless it is a stub. */
export function stringOf(text: string): string {
  return lifter && isStub(text) ? lifter.string(lifter.entryOf(text, 0)) : text;
}

/** The same, for text that is only passed on. */
export function textOf(text: string): Text {
  return lifter && isStub(text) ? lifter.text(lifter.entryOf(text, 0)) : text;
}

/** Puts back what the stubs in the output of `JSON.stringify` stand for. */
export function filledIn(json: string): Text {
  let at = json.indexOf(STUB_MARK);
  if (!lifter || at < 0) return json;
  const parts: Text[] = [];
  let from = 0;
  for (; at >= 0; at = json.indexOf(STUB_MARK, from)) {
    parts.push(json.slice(from, at), lifter.json(lifter.entryOf(json, at)));
    from = at + STUB_LENGTH;
  }
  parts.push(json.slice(from));
  return Unread.concat(parts);
}

/** Replaces the stubs in a record, or in a part of one, so that it can be held past its line or shown to anyone. */
export function keep<T extends object>(record: T): T {
  const holders: object[] = lifter?.count ? [record] : [];
  while (holders.length) {
    const holder = holders.pop() as JsonObject;
    if (Array.isArray(holder)) {
      for (const item of holder) if (typeof item === 'object' && item) holders.push(item);
      continue;
    }
    for (const key in holder) {
      const value = holder[key];
      if (typeof value === 'object' && value) holders.push(value);
      else if (typeof value === 'string' && isStub(value)) holder[key] = stringOf(value);
    }
  }
  return record;
}
