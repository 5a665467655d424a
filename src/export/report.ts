import type { ExportFormat } from './options.js';

export type SessionReason =
  | 'not_selected'
  | 'no_label'
  | 'no_reward'
  | 'missing_history'
  | 'overlap'
  | 'duplicate'
  | 'near_duplicate'
  | 'duplicate_in_other_split'
  | 'not_sampled'
  | 'no_pair'
  | 'too_long'
  | 'no_answer'
  | 'no_example';

export type ResponseReason =
  | 'abandoned_branch'
  | 'withdrawn'
  | 'empty'
  | 'no_prompt'
  | 'cut_short'
  | 'no_result'
  | 'failed_call'
  | 'after_last_answer'
  | 'not_last'
  | 'too_long';

type PartReason = 'image' | 'missing_result' | 'text_beside_calls';

export interface ExportedFile {
  /** Relative to the report's folder. For `atif`, `sts` and `tables` it can be a folder. */
  path: string;
  split: string | null;
  sessions: number;
  examples: number;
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
  /** Responses that are only context, in a format that cannot mask them. `repeated` were carried over from elsewhere. */
  unmasked: { repeated: number; other: number };
  /** Events in which something was replaced with a placeholder. Not counted for `tables`. */
  redactedEvents: number;
  dropped: {
    sessions: Counts<SessionReason>;
    /** Responses of the exported sessions that are not trained on, by reason. */
    responses: Counts<ResponseReason>;
    parts: Counts<PartReason>;
  };
  files: ExportedFile[];
  sideFiles: string[];
}

export type Counts<Reason extends string> = Partial<Record<Reason, number>>;

export function tally<Reason extends string>(counts: Counts<Reason>, reason: NoInfer<Reason>, count = 1): void {
  if (count) counts[reason] = (counts[reason] ?? 0) + count;
}

export function emptyReport(format: ExportFormat): ExportReport {
  return {
    format,
    sessionsIn: 0,
    sessionsOut: 0,
    examples: 0,
    targets: 0,
    unmasked: { repeated: 0, other: 0 },
    redactedEvents: 0,
    dropped: { sessions: {}, responses: {}, parts: {} },
    files: [],
    sideFiles: [],
  };
}
