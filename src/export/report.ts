import { grouped } from '../numbers.js';
import type { Flaw } from './examples/training-chat.js';
import type { Adjustment, Unfit } from './model/fitted.js';
import type { ExportFormat } from './options.js';
import type { Features } from './output/features.js';

export type SessionReason =
  | 'not_selected'
  | 'no_label'
  | 'no_reward'
  | 'no_task'
  | 'not_whole'
  | 'missing_history'
  | 'overlap'
  | 'duplicate'
  | 'near_duplicate'
  | 'duplicate_in_other_split'
  | 'not_sampled'
  | 'no_pair'
  | 'too_long'
  | 'template'
  | 'no_example';

export type ResponseReason = 'abandoned_branch' | 'withdrawn' | Flaw | 'cannot_mask' | 'not_last' | Unfit;

type PartReason = 'image' | 'attachment' | 'missing_result' | 'summary';

export interface ExportedFile {
  /** Relative to the report's folder. For `atif`, `sts` and `tables` it can be a folder. */
  path: string;
  split: string | null;
  sessions: number;
  examples: number;
}

export interface TokenLengths {
  /** True without a chat template. */
  isEstimate: boolean;
  total: number;
  min: number;
  p50: number;
  p90: number;
  p99: number;
  max: number;
}

export interface ModelReport {
  /** Targets that were changed so that the template would hold them. */
  adjusted: Counts<Adjustment>;
  /** Rows whose text holds one of the model's control tokens. */
  rowsQuotingTokens: number;
  /** The first error that the template raised. */
  error: string | null;
}

export interface ExportReport {
  format: ExportFormat;
  /** Sessions in the dataset. Each is exported or has a reason in `dropped.sessions`. */
  sessionsIn: number;
  sessionsOut: number;
  /** Rows, or for `atif`, `sts` and `tables` sessions. */
  examples: number;
  /** Responses to be trained on. */
  targets: number;
  /** What a window holds in the model's role beside its own responses. None of it is a target. */
  context: Counts<'carried_over' | 'synthetic'>;
  /** The lengths of the rows. Null for the formats that hold whole sessions. */
  tokens: TokenLengths | null;
  /** With `groupBy`: the sessions that have no project or task, and were split by family. */
  ungrouped: number;
  /** With a tokenizer: where its files came from, and what its chat template changed or refused. */
  model: ModelReport | null;
  /** Events in which something was replaced with a placeholder. Not counted for `tables`. */
  redactedEvents: number;
  dropped: {
    sessions: Counts<SessionReason>;
    /** Responses of the exported sessions that are not trained on, by reason. */
    responses: Counts<ResponseReason>;
    parts: Counts<PartReason>;
  };
  /** Keyword arguments with which TRL's `SFTConfig` learns just the targets. */
  trainerSettings: string | null;
  /** The types of JSONL rows, for `datasets.Features.from_dict`. */
  features: Features | null;
  warnings: string[];
  files: ExportedFile[];
  sideFiles: string[];
}

export type Counts<Reason extends string> = Partial<Record<Reason, number>>;

export function tally<Reason extends string>(counts: Counts<Reason>, reason: NoInfer<Reason>, count = 1): void {
  if (count) counts[reason] = (counts[reason] ?? 0) + count;
}

/** As in "3 too long, 1 empty". */
export function reasonsText(counts: Counts<string>): string {
  return Object.entries(counts as Record<string, number>)
    .sort(([, a], [, b]) => b - a)
    .map(([reason, count]) => `${grouped(count)} ${reason.replaceAll('_', ' ')}`)
    .join(', ');
}

export function emptyReport(format: ExportFormat): ExportReport {
  return {
    format,
    sessionsIn: 0,
    sessionsOut: 0,
    examples: 0,
    targets: 0,
    context: {},
    tokens: null,
    ungrouped: 0,
    model: null,
    redactedEvents: 0,
    dropped: { sessions: {}, responses: {}, parts: {} },
    trainerSettings: null,
    features: null,
    warnings: [],
    files: [],
    sideFiles: [],
  };
}
