// Gives one session's staged events their final values: turns, replays, corrected usage and cost.
import { TOKEN_FIELDS } from '../../../schema/tokens.js';
import type { Correction, Resolution } from '../../shared/verdict.js';
import type { RateBook } from '../prices/rates.js';
import { type EventColumns, PARTS_OF_A_DOLLAR, type SessionColumns } from './rows.js';
import { Totals } from './totals.js';

/** A larger amount is a damaged value, not a price. */
const MAX_DOLLARS = 1e7;
const USAGE_COLUMNS = [...TOKEN_FIELDS, 'cost'] as const;

const setOf = (seqs: readonly number[] | null | undefined) => (seqs?.length ? new Set(seqs) : null);

export class SessionFinisher {
  /** The columns of its session's row that it reads. */
  static readonly COLUMNS = ['session_id', 'agent', 'created_at', 'inactive'];

  readonly totals = new Totals();
  private readonly id: string | null;
  private readonly agent: string | null;
  private readonly createdAt: number | null;
  private readonly firstOwn: number | null;
  private readonly inactive: Set<number> | null;
  private readonly replays: Set<number> | null;
  private readonly agentPrompts: Set<number> | null;
  private readonly partialUsage: Set<number> | null;
  private readonly corrections: Map<number, Correction> | null;
  /** Its own prompts, in order. */
  private readonly prompts: number[] = [];

  constructor(session: SessionColumns, row: number, resolution: Resolution | null | undefined) {
    this.id = session.session_id.get(row);
    this.agent = session.agent.get(row);
    this.createdAt = session.created_at.get(row);
    this.inactive = setOf(JSON.parse(session.inactive.get(row) as string));
    this.firstOwn = resolution?.firstOwn ?? null;
    this.replays = setOf(resolution?.replays);
    this.agentPrompts = setOf(resolution?.agentPrompts);
    this.partialUsage = setOf(resolution?.partialUsage);
    this.corrections = resolution?.corrections ? new Map(resolution.corrections.map((it) => [it.seq, it])) : null;
  }

  /** Events are not staged in order, so it must be told of all prompts before it finishes any event. */
  notePrompt(seq: number): void {
    if (!this.replays?.has(seq)) this.prompts.splice(this.turnAt(seq), 0, seq);
  }

  finish(events: EventColumns, row: number, rates: RateBook | null): void {
    const seq = events.seq.get(row) as number;
    const isReplay = this.replays?.has(seq) ?? false;
    const outcome = events.type.get(row) === 'tool_result' ? events.outcome.get(row) : null;
    events.session_id.set(row, this.id);
    events.agent.set(row, this.agent);
    events.turn.set(row, this.turnAt(seq));
    events.is_replay.set(row, isReplay);
    events.is_active.set(row, !this.inactive?.has(seq));
    if (outcome === 'ok' || outcome === 'error') events.is_error.set(row, outcome === 'error');
    if (this.firstOwn !== null) events.is_inherited.set(row, seq < this.firstOwn);
    if (this.agentPrompts?.has(seq)) events.author.set(row, 'agent');
    if (this.partialUsage?.has(seq)) events.usage_is_partial.set(row, true);

    // A `remainder` row adds up many requests, so it must not get the higher rate for one long prompt.
    const promptTokens = events.subtype.get(row) === 'remainder' ? 0 : promptTokensOf(events, row);
    const correction = this.corrections?.get(seq);
    if (isReplay || correction) replaceUsage(events, row, isReplay ? undefined : correction);
    if (typeof correction?.usage_is_partial === 'boolean')
      events.usage_is_partial.set(row, correction.usage_is_partial);
    if (isReplay) return;
    this.setCost(events, row, promptTokens, rates);
    this.totals.add(events, row);
  }

  /** How many of its own prompts there are up to `seq`. */
  private turnAt(seq: number): number {
    let [low, high] = [0, this.prompts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.prompts[middle] as number) <= seq) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private setCost(events: EventColumns, row: number, promptTokens: number, rates: RateBook | null): void {
    const isLogged = (events.cost.get(row) ?? Infinity) < MAX_DOLLARS;
    const cost = isLogged ? events.cost.get(row) : rates && this.estimate(events, row, promptTokens, rates);
    events.cost.set(row, cost);
    if (cost !== null) events.cost_source.set(row, isLogged ? 'logged' : 'estimated');
  }

  private estimate(events: EventColumns, row: number, promptTokens: number, rates: RateBook): number | null {
    const [input, output] = [events.input_tokens.get(row), events.output_tokens.get(row)];
    const [read, written] = [events.cache_read_tokens.get(row), events.cache_write_tokens.get(row)];
    const hasPrompt = input !== null && read !== null && written !== null;
    const model = events.model.get(row);
    // dataclaw's totals count cached tokens as fresh input, and some responses several times.
    if ((!hasPrompt && output === null) || model === null || this.agent === 'dataclaw') return null;
    const use = {
      model,
      provider: events.provider.get(row),
      service_tier: events.service_tier.get(row),
      inference_region: events.inference_region.get(row),
    };
    const rate = rates.bandOf(use, events.timestamp.get(row) ?? this.createdAt, promptTokens);
    if (!rate) return null;
    const [forAnHour, reasoning] = [events.cache_write_1h_tokens.get(row) ?? 0, events.reasoning_tokens.get(row) ?? 0];
    const promptPrice = hasPrompt
      ? input * rate.input +
        read * rate.cacheRead +
        (written - forAnHour) * rate.cacheWrite +
        forAnHour * rate.cacheWrite1h
      : 0;
    const outputPrice = output === null ? 0 : output * rate.output + reasoning * (rate.reasoning - rate.output);
    const dollars = Math.round(((promptPrice + outputPrice) / 1e6) * PARTS_OF_A_DOLLAR) / PARTS_OF_A_DOLLAR;
    return dollars < MAX_DOLLARS ? dollars : null;
  }
}

/** 0 unless all three parts are known. */
function promptTokensOf({ input_tokens, cache_read_tokens, cache_write_tokens }: EventColumns, row: number): number {
  const of = ({ values }: typeof input_tokens) => values[row] as number;
  return of(input_tokens) + of(cache_read_tokens) + of(cache_write_tokens) || 0;
}

/** Moves what was logged to `logged_usage`. Without a correction, nothing is left to count. */
function replaceUsage(events: EventColumns, row: number, correction: Correction | undefined): void {
  const cost = events.cost.get(row);
  if ((events.input_tokens.get(row) ?? events.output_tokens.get(row) ?? cost) !== null) {
    const logged: Record<string, number | boolean | null> = {};
    for (const name of TOKEN_FIELDS) logged[name] = events[name].get(row);
    const partial = events.usage_is_partial.get(row);
    logged.usage_is_partial = partial === null ? null : partial === 1;
    logged.cost = cost;
    events.logged_usage.set(row, JSON.stringify(logged));
  }
  for (const name of USAGE_COLUMNS) events[name].set(row, correction?.[name] ?? null);
}
