// Most of a log is text that is only passed on. Turning its UTF-8 into a string and back would cost more than all else.

/** Text as an event holds it. */
export type Text = string | Unread;

const NOT_ASCII = /[^\0-\x7f]/;
const SCRATCH_BYTES = 1024 * 1024;
let scratch: Buffer | undefined;

/** Text that is still UTF-8. It is never empty. */
export class Unread {
  constructor(
    /** Valid UTF-8, a character for each byte. The garbage collector frees a string far more cheaply than a buffer. */
    private readonly bytes: string,
    readonly codePoints: number,
    /** What the string's would be. */
    readonly length: number,
  ) {}

  /** The parts in a row. It is a string if all of them are. */
  static concat(parts: readonly Text[]): Text {
    let [bytes, points, length] = ['', 0, 0];
    const areStrings = parts.every((part) => typeof part === 'string');
    for (const part of parts) {
      if (typeof part !== 'string') bytes += part.bytes;
      else bytes += areStrings || !NOT_ASCII.test(part) ? part : Buffer.from(part).toString('latin1');
      if (!areStrings) points += codePoints(part);
      length += part.length;
    }
    return areStrings ? bytes : new Unread(bytes, points, length);
  }

  /** In bytes. */
  get size(): number {
    return this.bytes.length;
  }

  /** `target` must have room for it. */
  writeTo(target: Buffer, at: number): void {
    target.write(this.bytes, at, 'latin1');
  }

  /** The next call, on any text, may overwrite the view. */
  utf8(): Uint8Array {
    if (this.size > SCRATCH_BYTES) return Buffer.from(this.bytes, 'latin1');
    scratch ??= Buffer.allocUnsafeSlow(SCRATCH_BYTES);
    return new Uint8Array(scratch.buffer, 0, scratch.write(this.bytes, 'latin1'));
  }

  /** This and `includes` are for ASCII, which reads the same in both forms. */
  startsWith(ascii: string): boolean {
    return this.bytes.startsWith(ascii);
  }

  includes(ascii: string): boolean {
    return this.bytes.includes(ascii);
  }

  toString(): string {
    // ASCII is its own string.
    if (this.size === this.length) return this.bytes;
    const { buffer, byteOffset, length } = this.utf8();
    return Buffer.from(buffer, byteOffset, length).toString();
  }
}

/** For a decoder that has to look into text. */
export function read(text: Text): string;
export function read(text: Text | null | undefined): string | null;
export function read(text: Text | null | undefined): string | null {
  return typeof text === 'string' ? text : (text?.toString() ?? null);
}

export function codePoints(text: Text): number {
  if (typeof text !== 'string') return text.codePoints;
  if (!/[\ud800-\udbff]/.test(text)) return text.length;
  return text.length - (text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
}
