import { createHash } from 'node:crypto';
import type { Database } from '../duckdb/database.js';
import { periodOf } from '../period.js';
import { type RankingOptions, topOf } from './options.js';
import { type Pacer, pacer } from './pacer.js';
import { within } from './period.js';
import { Comparable, isSimilar } from './similarity.js';
import { requireText } from './text.js';

export interface ContextOptions extends RankingOptions {
  /** Keep the sources whose name contains this, in any case. */
  kind?: string | undefined;
}

interface ContextTotals {
  /** Messages with any text that the harness put before the model. */
  injections: number;
  characters: number;
  /** Those that took the place of earlier messages, and so are not compared. */
  replacements: number;
  /** Those that repeat an earlier one from the same source in their session. The first is no repeat. */
  repeats: number;
  redundant_characters: number;
}

/** A message and its repeats. */
interface ContextGroup {
  session_id: string;
  seq: number;
  source: string | null;
  /** Of the first message, with its white space collapsed. */
  sha256: string;
  first_turn: number;
  last_turn: number;
  repeats: number;
  redundant_characters: number;
}

export interface ContextMeter extends ContextTotals {
  /** A quarter of `redundant_characters`, rounded up. */
  redundant_tokens: number;
  sources: ({ source: string | null } & ContextTotals)[];
  groups: ContextGroup[];
}

interface Injection {
  session_id: string;
  seq: number;
  turn: number;
  source: string | null;
  n_chars: number;
  is_replacement: boolean;
  text: string;
}

const SIMILARITY = 0.97;
/** A shorter text repeats only what it equals: a changed number or two is all that it has to say. */
const MIN_SIMILAR_LENGTH = 80;
const MAX_LENGTH_DIFFERENCE = 0.05;
const RECENT_GROUPS = 64;

export async function meterContext(database: Database, options: ContextOptions): Promise<ContextMeter> {
  const { kind = '', signal } = options;
  const top = topOf(options);
  await requireText(database, signal);
  // The system prompt and the tools are set, not appended. Codex's replacement history is what a compaction kept.
  const query = `
    SELECT
      session_id, seq, turn, subtype AS source, n_chars, content_text AS text,
      replaces IS NOT NULL OR subtype IS NOT DISTINCT FROM 'replacement_history' AS is_replacement
    FROM content JOIN events USING (session_id, seq)
    WHERE type = 'context' AND NOT is_replay AND role IS NOT NULL AND n_chars > 0 AND ${within(periodOf(options))}
      AND coalesce(subtype, '') NOT IN ('system_prompt', 'tools') AND contains(lower(coalesce(subtype, '')), lower($1))
    ORDER BY session_id, subtype, seq`;

  const pace = pacer(signal);
  const totals = noTotals();
  const sources = new Map<string | null, ContextTotals>();
  const repeated: ContextGroup[] = [];
  let grouper: Grouper | undefined;
  for await (const injection of database.each<Injection>(query, { params: [kind], signal })) {
    const { session_id, source, n_chars, is_replacement } = injection;
    if (!injection.text.trim()) continue;
    if (grouper?.sessionId !== session_id || grouper.source !== source) grouper = new Grouper(session_id, source, pace);
    const group = is_replacement ? null : await grouper.add(injection);
    if (group?.repeats === 1) repeated.push(group);

    const ofSource = sources.get(source) ?? noTotals();
    sources.set(source, ofSource);
    for (const sums of [totals, ofSource]) {
      sums.injections++;
      sums.characters += n_chars;
      if (is_replacement) sums.replacements++;
      if (!group?.repeats) continue;
      sums.repeats++;
      sums.redundant_characters += n_chars;
    }
  }
  return {
    ...totals,
    redundant_tokens: Math.ceil(totals.redundant_characters / 4),
    sources: [...sources]
      .map(([source, sums]) => ({ source, ...sums }))
      .sort((a, b) => b.redundant_characters - a.redundant_characters || b.characters - a.characters),
    groups: repeated.sort((a, b) => b.redundant_characters - a.redundant_characters).slice(0, top),
  };
}

function noTotals(): ContextTotals {
  return { injections: 0, characters: 0, replacements: 0, repeats: 0, redundant_characters: 0 };
}

/** Groups the messages of one source in one session. */
class Grouper {
  private readonly byHash = new Map<string, ContextGroup>();
  /** The first text of each of the latest groups, newest first. */
  private readonly recent: { text: Comparable; group: ContextGroup }[] = [];

  constructor(
    readonly sessionId: string,
    readonly source: string | null,
    private readonly pace: Pacer,
  ) {}

  /** Gives the message's group, which has no repeats if the message is new. */
  async add({ session_id, seq, source, turn, n_chars, text }: Injection): Promise<ContextGroup> {
    await this.pace();
    const collapsed = text.trim().replace(/\s{2,}|[^\S ]/g, ' ');
    const sha256 = createHash('sha256').update(collapsed).digest('hex');
    let group = this.byHash.get(sha256);
    if (!group) {
      const comparable = new Comparable(collapsed);
      group = await this.similarTo(comparable);
      if (!group) {
        const turns = { first_turn: turn, last_turn: turn };
        group = { session_id, seq, source, sha256, ...turns, repeats: 0, redundant_characters: 0 };
        if (this.recent.unshift({ text: comparable, group }) > RECENT_GROUPS) this.recent.pop();
      }
      this.byHash.set(sha256, group);
    }
    if (group.seq !== seq) {
      group.last_turn = turn;
      group.repeats++;
      group.redundant_characters += n_chars;
    }
    return group;
  }

  private async similarTo(newer: Comparable): Promise<ContextGroup | undefined> {
    const { length } = newer.symbols;
    if (length < MIN_SIMILAR_LENGTH) return undefined;
    for (const { text: older, group } of this.recent) {
      const difference = Math.abs(length - older.symbols.length) / Math.max(length, older.symbols.length);
      if (difference <= MAX_LENGTH_DIFFERENCE && (await isSimilar(older, newer, SIMILARITY, this.pace))) return group;
    }
    return undefined;
  }
}
