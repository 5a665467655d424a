// Estimates what a response cost. Finding a price is slow, so each is found once.
import type { PriceList } from '../../../dataset/price-list.js';
import { LATEST } from './listings.js';
import { type Rates, type Tariff, tariffOf, type Use } from './tariffs.js';

/** Prices change by the day, and for some providers by the half hour. */
const SLOT_MS = 30 * 60 * 1000;

/** Dollars per million tokens, for prompts of at least `minPrompt` tokens. */
export interface Band {
  minPrompt: number;
  input: number;
  cacheRead: number;
  cacheWrite: number;
  cacheWrite1h: number;
  output: number;
  reasoning: number;
}

interface Known {
  use: Use;
  tariff: Tariff | null;
  slots: Map<number | null, Band[]>;
}

export class RateBook {
  private readonly uses = new Map<string, Known>();
  private last: Known | undefined;

  constructor(private readonly own: PriceList | null) {}

  /** Undefined if there is no price. */
  bandOf(use: Use, time: number | null, promptTokens: number): Band | undefined {
    const known = this.last && isSame(this.last.use, use) ? this.last : this.lookUp(use);
    this.last = known;
    if (!known.tariff) return undefined;
    const slot = time === null || time < 0 ? null : time - (time % SLOT_MS);
    let bands = known.slots.get(slot);
    if (!bands) {
      bands = bandsOf(known.tariff(slot === null ? LATEST : new Date(slot)));
      known.slots.set(slot, bands);
    }
    return bands.findLast(({ minPrompt }) => minPrompt <= promptTokens);
  }

  private lookUp(use: Use): Known {
    const name = JSON.stringify(use);
    const known = this.uses.get(name) ?? { use, tariff: tariffOf(use, this.own), slots: new Map() };
    this.uses.set(name, known);
    return known;
  }
}

function isSame(a: Use, b: Use): boolean {
  return (
    a.model === b.model &&
    a.provider === b.provider &&
    a.service_tier === b.service_tier &&
    a.inference_region === b.inference_region
  );
}

/** One for each range of prompt sizes that has its own rates. */
function bandsOf(rates: Rates): Band[] {
  const bounds = [0, ...new Set(rates.steps.map((step) => step + 1))].sort((a, b) => a - b);
  return bounds.map((minPrompt) => ({
    minPrompt,
    input: rates.of('input', minPrompt),
    cacheRead: rates.of('cache_read', minPrompt),
    cacheWrite: rates.of('cache_write', minPrompt),
    cacheWrite1h: rates.of('cache_write_1h', minPrompt),
    output: rates.of('output', minPrompt),
    reasoning: rates.of('reasoning', minPrompt),
  }));
}
