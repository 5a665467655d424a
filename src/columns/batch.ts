// Rows gathered into columns in Arrow's memory layout. Building the buffers here is some twenty times faster than
// apache-arrow's builders, and spares each worker that package's load time.
import type { ColumnType, Layout } from '../schema/column.js';

/** The most rows that DuckDB takes in one chunk. */
export const MAX_ROWS = 2048;

export interface ColumnData {
  /** One bit per row, set unless the value is null. */
  validity: Uint8Array<ArrayBuffer>;
  values: Uint8Array<ArrayBuffer>;
  /** For text, where each row starts in `values`. */
  offsets?: Int32Array<ArrayBuffer>;
}

export interface Batch {
  length: number;
  columns: ColumnData[];
  /** Holds every column, so that a batch moves between threads as one piece, which can be used again. */
  buffer: ArrayBuffer;
}

/** Lists are staged as JSON text. Booleans take a byte each, as in DuckDB. */
export type FlatLayout = Readonly<Record<string, Exclude<ColumnType, 'INTEGER[]'>>>;

type ValueOf<Type> = Type extends 'VARCHAR' ? string : Type extends 'BOOLEAN' ? boolean : number;
export type BatchRow<L extends Layout> = { readonly [Name in keyof L]: ValueOf<L[Name]> | null };

const WIDTHS = { BOOLEAN: 1, INTEGER: 4, BIGINT: 8, DOUBLE: 8, TIMESTAMPTZ: 8, VARCHAR: 0 };
const TEXT_BYTES = 64 * 1024;
/** A buffer that one huge value stretched past this is not kept. */
const MAX_KEPT_BYTES = 16 * 1024 * 1024;

/** Below this length a loop copies ASCII faster than a call into `Buffer.write`. */
const SHORT_TEXT = 40;

class ColumnBuilder {
  /** Bytes of text so far. */
  used = 0;
  private readonly validity = new Uint8Array(MAX_ROWS / 8);
  private readonly offsets = new Int32Array(MAX_ROWS + 1);
  private bytes: Buffer<ArrayBuffer>;
  private readonly words: Int32Array;
  private readonly floats: Float64Array;

  constructor(private readonly type: FlatLayout[string]) {
    this.bytes = Buffer.allocUnsafeSlow(WIDTHS[type] * MAX_ROWS || TEXT_BYTES);
    this.words = new Int32Array(this.bytes.buffer);
    this.floats = new Float64Array(this.bytes.buffer);
  }

  /** Null rows need no call. Returns the bytes of text that the value took. */
  set(row: number, value: unknown): number {
    const { type } = this;
    (this.validity[row >> 3] as number) |= 1 << (row & 7);
    if (type === 'VARCHAR') return this.write(row, value as string);
    if (type === 'INTEGER') this.words[row] = value as number;
    else if (type === 'DOUBLE') this.floats[row] = value as number;
    else if (type === 'BOOLEAN') this.bytes[row] = value ? 1 : 0;
    else {
      // Milliseconds become 64-bit microseconds, which can be too large for a JavaScript number. So the high and the
      // low 32 bits are scaled separately.
      const scale = type === 'BIGINT' ? 1 : 1000;
      const low = ((value as number) >>> 0) * scale;
      this.words[row * 2] = low;
      this.words[row * 2 + 1] = Math.floor((value as number) / 2 ** 32) * scale + Math.floor(low / 2 ** 32);
    }
    return 0;
  }

  /** The most that `take` needs. */
  sizeOf(length: number): number {
    return this.validity.length + (WIDTHS[this.type] || 4) * length + this.used + 32;
  }

  take(length: number, place: (bytes: Uint8Array) => Uint8Array<ArrayBuffer>): ColumnData {
    const isText = this.type === 'VARCHAR';
    const data: ColumnData = {
      validity: place(this.validity),
      values: place(this.bytes.subarray(0, isText ? this.used : length * WIDTHS[this.type])),
    };
    if (isText) {
      // A null row ends where the row before it does.
      const { offsets } = this;
      for (let row = 1; row <= length; row++) offsets[row] ||= offsets[row - 1] as number;
      const { buffer, byteOffset } = place(new Uint8Array(offsets.buffer, 0, (length + 1) * 4));
      data.offsets = new Int32Array(buffer, byteOffset, length + 1);
      offsets.fill(0);
    }
    if (this.bytes.length > MAX_KEPT_BYTES) this.bytes = Buffer.allocUnsafeSlow(TEXT_BYTES);
    this.validity.fill(0);
    this.used = 0;
    return data;
  }

  /** `Buffer.write` turns lone surrogates into U+FFFD, so the bytes are always valid UTF-8. */
  private write(row: number, text: string): number {
    const { length } = text;
    if (this.used + length * 3 > this.bytes.length) this.reserve(Buffer.byteLength(text));
    const { bytes, used } = this;
    let size = 0;
    if (length <= SHORT_TEXT) {
      for (let code = 0; size < length; size++) {
        code = text.charCodeAt(size);
        if (code > 0x7f) break;
        bytes[used + size] = code;
      }
    }
    if (size < length) size = bytes.write(text, used);
    this.used += size;
    this.offsets[row + 1] = this.used;
    return size;
  }

  private reserve(size: number): void {
    const needed = this.used + size;
    if (needed <= this.bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(needed, Math.min(needed * 2, MAX_KEPT_BYTES)));
    this.bytes.copy(larger, 0, 0, this.used);
    this.bytes = larger;
  }
}

export class BatchBuilder<L extends FlatLayout> {
  private length = 0;
  private bytes = 0;
  private readonly names: string[];
  private readonly columns: ColumnBuilder[];

  constructor(
    layout: L,
    private readonly maxBytes: number,
    private readonly emit: (batch: Batch) => void,
    private readonly allocate = (size: number) => new ArrayBuffer(size),
  ) {
    this.names = Object.keys(layout);
    this.columns = Object.values(layout).map((type) => new ColumnBuilder(type));
  }

  /** `more` has the columns that `row` lacks. It is a second argument because merging two wide objects is slow. */
  append<More extends Partial<BatchRow<L>> = object>(row: Omit<BatchRow<L>, keyof More>, more?: More): void {
    for (const [column, name] of this.names.entries()) {
      const value = ((name in row ? row : more) as BatchRow<L> | undefined)?.[name];
      if (value !== null && value !== undefined) this.set(column, value);
    }
    this.endRow();
  }

  /** Fills one cell of the current row, whose other cells stay null. Faster than `append`, which looks up names. */
  set(column: number, value: unknown): void {
    this.bytes += (this.columns[column] as ColumnBuilder).set(this.length, value);
  }

  endRow(): void {
    if (++this.length === MAX_ROWS || this.bytes >= this.maxBytes) this.flush();
  }

  flush(): void {
    const { length } = this;
    if (!length) return;
    this.length = this.bytes = 0;
    const buffer = this.allocate(this.columns.reduce((sum, column) => sum + column.sizeOf(length), 0));
    let end = 0;
    const place = (bytes: Uint8Array) => {
      const copy = new Uint8Array(buffer, end, bytes.length);
      copy.set(bytes);
      end += Math.ceil(bytes.length / 8) * 8;
      return copy;
    };
    this.emit({ length, buffer, columns: this.columns.map((column) => column.take(length, place)) });
  }
}
