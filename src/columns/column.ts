// One column's values in memory, laid out so that a Parquet page is little more than a copy of them.
import type { Text, Unread } from '../read/unread.js';

/** Numbers, booleans as 0 and 1, and times as epoch milliseconds. NaN stands for null. */
export class NumberColumn {
  values = new Float64Array(0);

  get(row: number): number | null {
    const value = this.values[row] as number;
    return Number.isNaN(value) ? null : value;
  }

  set(row: number, value: number | boolean | null): void {
    this.values[row] = value === null ? Number.NaN : +value;
  }

  /** Fills the rows from `at` on with these `rows` of `source`. */
  gather(source: NumberColumn, rows: Int32Array, at: number): void {
    const [from, to] = [source.values, this.values];
    for (let index = 0; index < rows.length; index++) to[at + index] = from[rows[index] as number] as number;
  }

  grow(capacity: number): void {
    const larger = new Float64Array(capacity).fill(Number.NaN);
    larger.set(this.values);
    this.values = larger;
  }

  clear(length: number): void {
    this.values.fill(Number.NaN, 0, length);
  }
}

export const NULL_CODE = -1;
const LENGTH_BYTES = 4;
/** Room before the entries for a page's null flags, so that the page need not be copied to be compressed. */
const HEADROOM = 9 * 1024;
const FIRST_BYTES = HEADROOM + 4096;
/** A buffer that one huge value stretched past this is not kept. */
const MAX_KEPT_BYTES = 40 * 2 ** 20;
/** Entries that are longer on average are no ids. */
const PROSE_BYTES = 100;
/** Below this length a loop copies ASCII faster than a call into `Buffer.write`. */
const SHORT_TEXT = 24;

/**
 * Text, as a list of entries and for each row the number of its entry. The entries are stored as Parquet's PLAIN
 * encoding has them: a length, and that many bytes of UTF-8.
 */
export class TextColumn {
  codes = new Int32Array(0);
  /** How many entries there are. */
  size = 0;
  private bytes = Buffer.allocUnsafeSlow(FIRST_BYTES);
  /** Where each entry starts, and after the last where it ends. */
  private starts = new Int32Array(256).fill(HEADROOM, 0, 1);
  private strings: (string | undefined)[] = [];
  private readonly known = new Map<string, number>();
  private nKnown = 0;
  private last: string | null = null;
  private lastCode = NULL_CODE;

  /** If values repeat, equal ones share an entry. The size of each new entry is added to `tally`. */
  constructor(
    private readonly repeats: boolean,
    private readonly tally: { bytes: number },
  ) {}

  get(row: number): string | null {
    const code = this.codes[row] as number;
    return code === NULL_CODE ? null : this.stringOf(code);
  }

  set(row: number, value: Text | null): void {
    if (typeof value === 'string') this.codes[row] = this.repeats ? this.codeOf(value) : this.addString(value);
    else this.codes[row] = value === null ? NULL_CODE : this.addUnread(value);
  }

  /** Fills the rows from `at` on with these `rows` of `source`. No other entry of it is copied. */
  gather(source: TextColumn, rows: Int32Array, at: number): void {
    if (!source.size) return;
    if (this.repeats) this.gatherShared(source, rows, at);
    else this.gatherEach(source, rows, at);
  }

  /** Fills the first rows with what `change` makes of those of `source`. It is called once for each entry. */
  derive(source: TextColumn, length: number, change: (text: string) => string | null): void {
    const changed = Array.from({ length: source.size }, (_, code) => change(source.stringOf(code)));
    const translated = changed.map((text) => (text === null ? NULL_CODE : this.codeOf(text)));
    for (let row = 0; row < length; row++) {
      const code = source.codes[row] as number;
      if (code !== NULL_CODE) this.codes[row] = translated[code] as number;
    }
  }

  /** Adds the first `count` entries of a PLAIN page. Returns the code of the first. */
  addPage(page: Buffer, count: number): number {
    const first = this.size;
    this.reserve(page.length);
    this.bytes.set(page, this.end);
    this.addEntries(count, this.end + page.length);
    return first;
  }

  /** All entries as a PLAIN page that begins with `prefix`. The column's next change may overwrite it. */
  page(prefix: Uint8Array): Buffer {
    this.bytes.set(prefix, HEADROOM - prefix.length);
    return this.bytes.subarray(HEADROOM - prefix.length, this.end);
  }

  /** The least and the greatest entry, by their bytes. Prose has none, since no filter skips by it. */
  bounds(): [min: Buffer, max: Buffer] | undefined {
    if (!this.size || (!this.repeats && this.end - HEADROOM > this.size * PROSE_BYTES)) return undefined;
    let [min, max] = [0, 0];
    for (let code = 1; code < this.size; code++) {
      if (this.compare(code, min) < 0) min = code;
      else if (this.compare(code, max) > 0) max = code;
    }
    return [this.bytesOf(min), this.bytesOf(max)];
  }

  grow(capacity: number): void {
    const larger = new Int32Array(capacity).fill(NULL_CODE);
    larger.set(this.codes);
    this.codes = larger;
  }

  clear(length: number): void {
    if (this.size) this.codes.fill(NULL_CODE, 0, length);
    if (this.bytes.length > MAX_KEPT_BYTES) this.bytes = Buffer.allocUnsafeSlow(FIRST_BYTES);
    this.size = this.nKnown = 0;
    this.strings = [];
    this.known.clear();
    this.last = null;
  }

  private addEntries(count: number, limit: number): void {
    const view = new DataView(this.bytes.buffer, 0, limit);
    for (let left = count, { end } = this; left > 0; left--) {
      end += LENGTH_BYTES + view.getUint32(end, true);
      if (end > limit) throw new RangeError('text runs past the end of its page');
      this.endEntry(end);
    }
  }

  private get end(): number {
    return this.starts[this.size] as number;
  }

  private bytesOf(code: number): Buffer {
    return this.bytes.subarray((this.starts[code] as number) + LENGTH_BYTES, this.starts[code + 1]);
  }

  stringOf(code: number): string {
    const known = this.strings[code];
    if (known !== undefined) return known;
    // Filled up to the code, since an array with a long gap becomes a hash table.
    while (this.strings.length <= code) this.strings.push(undefined);
    const start = (this.starts[code] as number) + LENGTH_BYTES;
    this.strings[code] = this.bytes.toString('utf8', start, this.starts[code + 1]);
    return this.strings[code];
  }

  private compare(a: number, b: number): number {
    const { bytes, starts } = this;
    const endOfA = starts[a + 1] as number;
    const endOfB = starts[b + 1] as number;
    let inA = (starts[a] as number) + LENGTH_BYTES;
    let inB = (starts[b] as number) + LENGTH_BYTES;
    for (; inA < endOfA && inB < endOfB; inA++, inB++)
      if (bytes[inA] !== bytes[inB]) return (bytes[inA] as number) - (bytes[inB] as number);
    return endOfA - inA - (endOfB - inB);
  }

  private codeOf(text: string): number {
    if (text === this.last) return this.lastCode;
    // Entries that came in a page are only now made known, since most such columns are never written to.
    for (; this.nKnown < this.size; this.nKnown++) this.known.set(this.stringOf(this.nKnown), this.nKnown);
    let code = this.known.get(text);
    if (code === undefined) {
      code = this.addString(text);
      this.known.set(text, code);
      this.nKnown++;
      if (this.strings.length === code) this.strings.push(text);
    }
    this.last = text;
    this.lastCode = code;
    return code;
  }

  private gatherShared(source: TextColumn, rows: Int32Array, at: number): void {
    const [from, to] = [source.codes, this.codes];
    const translated = new Int32Array(source.size).fill(NULL_CODE);
    for (let index = 0; index < rows.length; index++) {
      const code = from[rows[index] as number] as number;
      if (code === NULL_CODE) continue;
      if (translated[code] === NULL_CODE) translated[code] = this.codeOf(source.stringOf(code));
      to[at + index] = translated[code] as number;
    }
  }

  /** Entries that lie next to each other are copied as one stretch. */
  private gatherEach(source: TextColumn, rows: Int32Array, at: number): void {
    let [start, end] = [0, 0];
    const copyStretch = () => this.bytes.set(source.bytes.subarray(start, end), this.end - (end - start));
    for (let index = 0; index < rows.length; index++) {
      const code = source.codes[rows[index] as number] as number;
      if (code === NULL_CODE) continue;
      if (source.starts[code] !== end) {
        copyStretch();
        start = end = source.starts[code] as number;
      }
      const length = (source.starts[code + 1] as number) - end;
      this.reserve(length);
      this.codes[at + index] = this.endEntry(this.end + length);
      end += length;
    }
    copyStretch();
  }

  /** `Buffer.write` turns lone surrogates into U+FFFD, so the bytes are always valid UTF-8. */
  private addString(text: string): number {
    const { length } = text;
    const start = this.end + LENGTH_BYTES;
    if (start + length * 3 > this.bytes.length) this.reserve(LENGTH_BYTES + Buffer.byteLength(text));
    const { bytes } = this;
    let size = 0;
    for (; length <= SHORT_TEXT && size < length; size++) {
      const unit = text.charCodeAt(size);
      if (unit > 0x7f) break;
      bytes[start + size] = unit;
    }
    return this.addWritten(size < length ? bytes.write(text, start) : size);
  }

  private addUnread(text: Unread): number {
    this.reserve(LENGTH_BYTES + text.size);
    text.writeTo(this.bytes, this.end + LENGTH_BYTES);
    return this.addWritten(text.size);
  }

  /** Makes an entry of the bytes that were put after the room for its length. */
  private addWritten(size: number): number {
    const { bytes, end } = this;
    for (let at = 0; at < LENGTH_BYTES; at++) bytes[end + at] = size >>> (8 * at);
    return this.endEntry(end + LENGTH_BYTES + size);
  }

  private endEntry(end: number): number {
    if (this.size + 1 === this.starts.length) {
      const larger = new Int32Array(this.starts.length * 2);
      larger.set(this.starts);
      this.starts = larger;
    }
    this.tally.bytes += end - this.end;
    this.starts[this.size + 1] = end;
    return this.size++;
  }

  private reserve(more: number): void {
    const needed = this.end + more;
    if (needed <= this.bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.ceil(needed * (needed < MAX_KEPT_BYTES / 2 ? 2 : 1.25)));
    this.bytes.copy(larger, 0, 0, this.end);
    this.bytes = larger;
  }
}
