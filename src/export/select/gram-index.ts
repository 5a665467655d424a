const SLOT = 3;

/** A hash table from a pair of hashes to the first item that had them. A `Map` holds too few, in too much memory. */
export class GramIndex {
  /** Each slot is the two hashes and the item's number plus one, which is 0 in a free slot. */
  private slots = new Int32Array(SLOT * 1024);
  private count = 0;

  add(first: Int32Array, second: Int32Array, item: number): void {
    for (let n = 0; n < first.length; n++) {
      if (2 * SLOT * this.count >= this.slots.length) this.grow();
      this.put(first[n] as number, second[n] as number, item + 1);
    }
  }

  /** The item of the first pair that is known, or -1. */
  find(first: Int32Array, second: Int32Array): number {
    for (let n = 0; n < first.length; n++) {
      const value = this.slots[this.slotFor(first[n] as number, second[n] as number) + 2];
      if (value) return value - 1;
    }
    return -1;
  }

  private put(first: number, second: number, value: number): void {
    const at = this.slotFor(first, second);
    if (this.slots[at + 2]) return;
    this.slots[at] = first;
    this.slots[at + 1] = second;
    this.slots[at + 2] = value;
    this.count++;
  }

  private slotFor(first: number, second: number): number {
    const { slots } = this;
    let at = SLOT * (first & (slots.length / SLOT - 1));
    while (slots[at + 2] && (slots[at] !== first || slots[at + 1] !== second)) at = (at + SLOT) % slots.length;
    return at;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(2 * old.length);
    this.count = 0;
    for (let at = 0; at < old.length; at += SLOT) {
      if (old[at + 2]) this.put(old[at] as number, old[at + 1] as number, old[at + 2] as number);
    }
  }
}
