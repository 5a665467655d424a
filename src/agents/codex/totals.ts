import { promptTokens, remainder, type Usage } from '../../decode/usage.js';

const keyOf = (usage: Usage) => `${promptTokens(usage)}/${usage.output_tokens}`;

/** Tells a new running total from one that is sent again. Several processes can write to a log, each with its own. */
export class RunningTotals {
  latest: Usage | null = null;
  /** Every total so far, and whether it is still the last of its series. */
  private readonly seen = new Map<string, boolean>();

  /** Takes a total and the response's own usage that it comes with. False if it has been counted. */
  advance(total: Usage, own: Usage | null, isAwaited: boolean): boolean {
    const isLast = this.seen.get(keyOf(total));
    const before = own ? remainder(total, [own]) : this.latest;
    if (isLast !== undefined) {
      // A series that starts again can pass through old values. It then has a response to account for.
      const followsLatest = own && before && this.latest && keyOf(before) === keyOf(this.latest);
      if (!isAwaited || (isLast && !followsLatest)) return false;
    }
    if (before && this.seen.has(keyOf(before))) this.seen.set(keyOf(before), false);
    this.seen.set(keyOf(total), true);
    this.latest = total;
    return true;
  }
}
