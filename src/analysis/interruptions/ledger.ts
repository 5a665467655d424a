import type { Database } from '../../duckdb/database.js';
import { invalidValue } from '../../errors.js';
import { type PeriodOptions, periodOf } from '../../period.js';
import type { RedactOptions } from '../../redact/redactor.js';
import { type CorrectionCluster, clusterCorrections, correctionsIn } from './clusters.js';
import { type DraftRules, draftRules } from './drafts.js';
import { type Interruption, listInterruptions, type Source } from './list.js';
import type { LlmOptions } from './llm.js';
import { type InterruptionReport, markdownOf } from './markdown.js';
import { createMasks } from './masks.js';
import { type Recurrence, recurrenceOf } from './recurrence.js';
import { readRules } from './rule-files.js';

export interface InterruptionOptions extends PeriodOptions, RedactOptions {
  /** The fewest corrections that make a cluster. The default is 2. */
  minSize?: number | undefined;
  signal?: AbortSignal | undefined;
}

interface WithLlm {
  /** Sends the redacted clusters to an OpenAI-compatible endpoint, to have the rules worded. */
  llm?: boolean | LlmOptions | undefined;
}

/** Where people stopped the agent, and what they said next. All text that it returns is redacted. */
export class InterruptionLedger {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Oldest first. */
  async list(options: Omit<InterruptionOptions, 'minSize'> = {}): Promise<Interruption[]> {
    return listInterruptions(await this.#source(options));
  }

  /** The corrections that recur, the most frequent first. */
  async cluster(options: InterruptionOptions = {}): Promise<CorrectionCluster[]> {
    return (await this.#analyze(options)).groups.map(({ cluster }) => cluster);
  }

  /** How often corrections came before and after each rule. `rules` is a Markdown file, or a folder of them. */
  async recurrence(options: InterruptionOptions & { rules: string }): Promise<Recurrence> {
    const rules = await readRules(options.rules);
    const { source, groups } = await this.#analyze(options);
    return recurrenceOf(source, groups, rules);
  }

  /** Drafts one negative constraint for each cluster. */
  async rules(options: InterruptionOptions & WithLlm = {}): Promise<DraftRules> {
    const { source, groups } = await this.#analyze(options);
    return draftRules(source, groups, options.llm);
  }

  /** All of these, also as Markdown. */
  async report(
    options: InterruptionOptions & WithLlm & { rules?: string | undefined } = {},
  ): Promise<InterruptionReport> {
    const rules = options.rules === undefined ? null : await readRules(options.rules);
    const { source, interruptions, groups } = await this.#analyze(options);
    const parts = {
      interruptions,
      clusters: groups.map(({ cluster }) => cluster),
      drafts: await draftRules(source, groups, options.llm),
      recurrence: rules && (await recurrenceOf(source, groups, rules)),
    };
    return { ...parts, markdown: markdownOf(parts) };
  }

  async #source(options: InterruptionOptions): Promise<Source> {
    const [period, masks] = [periodOf(options), await createMasks(options)];
    return { database: this.#database, period, masks, signal: options.signal };
  }

  async #analyze({ minSize = 2, ...options }: InterruptionOptions) {
    if (!Number.isInteger(minSize) || minSize < 1) throw invalidValue('minSize', minSize, 'a whole number from 1');
    const source = await this.#source(options);
    const interruptions = await listInterruptions(source);
    return {
      source,
      interruptions,
      groups: await clusterCorrections(correctionsIn(interruptions), minSize, source.signal),
    };
  }
}
