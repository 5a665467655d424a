/** Compressed data that stops making sense. The bytes that came before it are good. */
export class DamagedData extends Error {}

/** Input of which nothing is kept, such as data that fails its checksum. */
export class Unusable extends Error {}

/** Input that goes past one of the documented limits. */
export class PastLimit extends Unusable {}

export function tooLarge(maxBytes: number): PastLimit {
  return new PastLimit(`it holds more than ${maxBytes / 2 ** 20} MiB`);
}

/** How far compressed data may grow: to `slack` bytes, and `ratio` more for each byte read. */
export interface Expansion {
  slack: number;
  ratio: number;
}

/** Logs shrink 5 to 50 times. Runs of one byte, of which bombs are made, shrink 1,000 times or more. */
const MAX_EXPANSION: Expansion = { slack: 256e6, ratio: 500 };

/** Counts bytes into and out of any number of layers of compression. */
export class ExpansionMeter {
  read = 0;
  private produced = 0;

  constructor(private readonly limit: Expansion = MAX_EXPANSION) {}

  produce(bytes: number): void {
    this.produced += bytes;
    if (this.produced <= this.limit.slack + this.limit.ratio * this.read) return;
    throw new PastLimit(`it expands more than ${MAX_EXPANSION.ratio} times; if you trust it, unpack it first`);
  }

  /** What each of some parts of the output, `total` bytes in all, may expand to, so that nesting gains a bomb nothing. */
  shareOf(bytes: number, total: number): Expansion {
    const whole = Math.max(1, total);
    const { slack, ratio } = this.limit;
    return { slack: (slack * bytes) / whole, ratio: ratio * Math.min(1, this.read / whole) };
  }
}
