// As much of Thrift's compact protocol as it takes to edit a Parquet footer. Values stay encoded until they are asked
// for, so fields that this code has never heard of come through unchanged.

const TYPE = { true: 1, false: 2, byte: 3, i16: 4, i32: 5, i64: 6, double: 7, binary: 8, list: 9, set: 10, struct: 12 };
const LONG_LIST = 15;

interface Field {
  type: number;
  bytes: Buffer;
}

export class Struct {
  private readonly fields: Map<number, Field>;

  constructor(bytes: Buffer) {
    this.fields = new Cursor(bytes).fields();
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

  /** The items of a list, as they are encoded. */
  list(id: number): Buffer[] {
    return new Cursor(this.raw(id)).items();
  }

  setInteger(id: number, value: number): void {
    this.fields.set(id, { type: TYPE.i64, bytes: varint(value * 2) });
  }

  setStruct(id: number, value: Struct): void {
    this.fields.set(id, { type: TYPE.struct, bytes: value.encode() });
  }

  setStructs(id: number, items: readonly Buffer[]): void {
    const head = Buffer.of((Math.min(items.length, LONG_LIST) << 4) | TYPE.struct);
    const size = items.length < LONG_LIST ? [] : [varint(items.length)];
    this.fields.set(id, { type: TYPE.list, bytes: Buffer.concat([head, ...size, ...items]) });
  }

  delete(...ids: number[]): void {
    for (const id of ids) this.fields.delete(id);
  }

  encode(): Buffer {
    const pieces: Buffer[] = [];
    let last = 0;
    for (const [id, { type, bytes }] of this.fields) {
      if (id > last && id - last <= 15) pieces.push(Buffer.of(((id - last) << 4) | type), bytes);
      else pieces.push(Buffer.of(type), varint(id * 2), bytes);
      last = id;
    }
    return Buffer.concat([...pieces, Buffer.of(0)]);
  }
}

/** Throws a `RangeError` on bytes that are not Thrift. */
class Cursor {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  fields(): Map<number, Field> {
    const fields = new Map<number, Field>();
    for (let id = 0, head = this.byte(); head; head = this.byte()) {
      id = head >> 4 ? id + (head >> 4) : this.varint() / 2;
      const type = head & 15;
      // A boolean field's value is its type.
      fields.set(id, { type, bytes: type === TYPE.true || type === TYPE.false ? Buffer.of() : this.value(type) });
    }
    return fields;
  }

  items(): Buffer[] {
    const head = this.byte();
    const length = head >> 4 === LONG_LIST ? this.varint() : head >> 4;
    if (length > this.bytes.length - this.at) throw new RangeError('a list is longer than its bytes');
    return Array.from({ length }, () => this.value(head & 15));
  }

  varint(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  private value(type: number): Buffer {
    const start = this.at;
    if (type === TYPE.struct) this.fields();
    else if (type === TYPE.list || type === TYPE.set) this.items();
    else if (type === TYPE.binary) this.skip(this.varint());
    else if (type === TYPE.double) this.skip(8);
    else if (type >= TYPE.i16 && type <= TYPE.i64) this.varint();
    else if (type >= TYPE.true && type <= TYPE.byte) this.skip(1);
    else throw new RangeError(`type ${type} is unknown`);
    return this.bytes.subarray(start, this.at);
  }

  private skip(length: number): void {
    this.at += length;
  }

  private byte(): number {
    return this.bytes.readUInt8(this.at++);
  }
}

function varint(value: number): Buffer {
  const bytes: number[] = [];
  let rest = value;
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push((rest % 128) | 128);
  return Buffer.of(...bytes, rest);
}
