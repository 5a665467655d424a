// Node's own `crc32` does not use the processor's instruction for it, and takes three times as long.
import { crc32 } from '@node-rs/crc32';

/** Sums a file as it is read, and notes whether it begins with all that an earlier reading saw. */
export class Checksum {
  hasGrownFromEarlier = false;
  private length = 0;
  private crc = 0;

  constructor(private readonly earlier: string | undefined) {}

  add(chunk: Uint8Array): void {
    const rest = Number.parseInt(this.earlier ?? '', 10) - this.length;
    if (rest > 0 && rest <= chunk.length) {
      this.hasGrownFromEarlier = this.earlier === spelt(this.length + rest, crc32(chunk.subarray(0, rest), this.crc));
    }
    this.crc = crc32(chunk, this.crc);
    this.length += chunk.length;
  }

  toString(): string {
    return spelt(this.length, this.crc);
  }
}

function spelt(length: number, crc: number): string {
  return `${length}-${crc.toString(16).padStart(8, '0')}`;
}
