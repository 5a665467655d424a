// As much of Thrift's compact protocol as it takes to write and edit Parquet's metadata. Values stay encoded until they are asked
// for, so fields that this code has never heard of come through unchanged.

const TYPE = { true: 1, false: 2, byte: 3, i16: 4, i32: 5, i64: 6, double: 7, binary: 8, list: 9, set: 10, struct: 12 };
const LONG_LIST = 15;
const STOP = Buffer.of(0);

/** A boolean field's value is its type. */
const isBoolean = (type: number) => type === TYPE.true || type === TYPE.false;

/** A value, encoded. */
export interface Field {
  type: number;
  bytes: Buffer;
}

/** Parquet's integers are never negative. */
export const i32 = (value: number): Field => ({ type: TYPE.i32, bytes: varint(value * 2) });
export const i64 = (value: number): Field => ({ type: TYPE.i64, bytes: varint(value * 2) });
export const bool = (value: boolean): Field => ({ type: value ? TYPE.true : TYPE.false, bytes: Buffer.of() });

export function binary(value: string | Buffer): Field {
  const bytes = typeof value === 'string' ? Buffer.from(value) : value;
  return { type: TYPE.binary, bytes: Buffer.concat([varint(bytes.length), bytes]) };
}

/** Items are of one type. Bytes are taken for an encoded struct. */
export function list(items: readonly (Field | Uint8Array)[]): Field {
  const [first] = items;
  const type = first && 'type' in first ? first.type : TYPE.struct;
  const head = Buffer.of((Math.min(items.length, LONG_LIST) << 4) | type);
  const size = items.length < LONG_LIST ? [] : [varint(items.length)];
  const encoded = items.map((item) => ('type' in item ? item.bytes : item));
  return { type: TYPE.list, bytes: Buffer.concat([head, ...size, ...encoded]) };
}

/** Takes fields by their numbers. */
export function struct(fields: Readonly<Record<number, Field | undefined>>): Field {
  const pieces: Buffer[] = [];
  let last = 0;
  for (const [key, field] of Object.entries(fields)) {
    if (!field) continue;
    const id = Number(key);
    if (id > last && id - last <= 15) pieces.push(Buffer.from([((id - last) << 4) | field.type]), field.bytes);
    else pieces.push(Buffer.of(field.type), varint(id * 2), field.bytes);
    last = id;
  }
  return { type: TYPE.struct, bytes: Buffer.concat([...pieces, STOP]) };
}

/** A struct that was read. */
export class Struct {
  private readonly fields: Map<number, Field>;

  constructor(source: Uint8Array | Cursor) {
    this.fields = (source instanceof Cursor ? source : new Cursor(source)).fields();
  }

  /** A field as it is encoded. */
  raw(id: number): Buffer {
    const field = this.fields.get(id);
    if (!field) throw new RangeError(`field ${id} is missing`);
    return field.bytes;
  }

  /** A size, count or offset; 0 if it is absent. */
  integer(id: number): number {
    return this.fields.has(id) ? new Cursor(this.raw(id)).varint() / 2 : 0;
  }

  /** Empty if it is absent. */
  text(id: number): string {
    return this.fields.has(id) ? new Cursor(this.raw(id)).binary().toString() : '';
  }

  /** The items of a list, as they are encoded. */
  list(id: number): Buffer[] {
    return new Cursor(this.raw(id)).items();
  }

  /** Encodes it again with some fields changed, or with `undefined` removed. */
  with(changes: Readonly<Record<number, Field | undefined>>): Field {
    return struct({ ...Object.fromEntries(this.fields), ...changes });
  }
}

/** Throws a `RangeError` on bytes that are not Thrift. */
export class Cursor {
  private at = 0;
  private readonly bytes: Buffer;

  constructor({ buffer, byteOffset, length }: Uint8Array) {
    this.bytes = Buffer.from(buffer, byteOffset, length);
  }

  get isAtEnd(): boolean {
    return this.at >= this.bytes.length;
  }

  take(length: number): Buffer {
    this.skip(length);
    return this.bytes.subarray(this.at - length, this.at);
  }

  binary(): Buffer {
    return this.take(this.varint());
  }

  fields(): Map<number, Field> {
    const fields = new Map<number, Field>();
    for (let id = 0, head = this.byte(); head; head = this.byte()) {
      id = head >> 4 ? id + (head >> 4) : this.varint() / 2;
      const type = head & 15;
      fields.set(id, { type, bytes: isBoolean(type) ? Buffer.of() : this.value(type) });
    }
    return fields;
  }

  items(): Buffer[] {
    const head = this.byte();
    return Array.from({ length: this.lengthOfList(head) }, () => this.value(head & 15));
  }

  varint(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  private lengthOfList(head: number): number {
    const length = head >> 4 === LONG_LIST ? this.varint() : head >> 4;
    if (length > this.bytes.length - this.at) throw new RangeError('a list is longer than its bytes');
    return length;
  }

  private value(type: number): Buffer {
    const start = this.at;
    this.skipValue(type);
    return this.bytes.subarray(start, this.at);
  }

  private skipValue(type: number): void {
    if (type >= TYPE.i16 && type <= TYPE.i64) this.varint();
    else if (type === TYPE.binary) this.skip(this.varint());
    else if (type === TYPE.struct) {
      for (let head = this.byte(); head; head = this.byte()) {
        if (!(head >> 4)) this.varint();
        if (!isBoolean(head & 15)) this.skipValue(head & 15);
      }
    } else if (type === TYPE.list || type === TYPE.set) {
      const head = this.byte();
      for (let left = this.lengthOfList(head); left > 0; left--) this.skipValue(head & 15);
    } else if (type === TYPE.double) this.skip(8);
    else if (type >= TYPE.true && type <= TYPE.byte) this.skip(1);
    else throw new RangeError(`type ${type} is unknown`);
  }

  private skip(length: number): void {
    this.at += length;
    if (this.at > this.bytes.length) throw new RangeError('a value runs past the end');
  }

  private byte(): number {
    this.skip(1);
    return this.bytes[this.at - 1] as number;
  }
}

export function varint(value: number): Buffer {
  const bytes: number[] = [];
  let rest = value;
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push((rest % 128) | 128);
  return Buffer.from([...bytes, rest]);
}
