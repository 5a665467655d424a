import type { FailedRepository } from '../../hub/failure.js';

export interface Progress {
  /** `reading` while logs are decoded, then `resolving` while copies, lineage and totals are worked out. */
  stage: 'reading' | 'resolving';
  files: number;
  totalFiles: number;
  bytes: number;
  /** Null if an input is a pipe. */
  totalBytes: number | null;
  /** Bytes that have come from the Hub, if an input is there. */
  downloadedBytes?: number | undefined;
}

type FileStatus = 'converted' | 'duplicate' | 'sidecar' | 'skipped' | 'failed';

/** A file that failed (`line` is null), or a line that could not be decoded. */
export interface Problem {
  file: string;
  line: number | null;
  message: string;
}

/** Counts describe the whole dataset, also after an update or a merge. `read` and `problems` describe this run. */
export interface ConversionReport {
  sessions: number;
  events: number;
  /** Sessions that were dropped because they were seen twice. */
  duplicates: number;
  /** Responses that were kept as context and not counted, because another session owns them. */
  replayedResponses: number;
  files: Record<FileStatus, number>;
  badLines: number;
  unknownRecords: number;
  /** Models with tokens but no price, as `model@tier` outside the standard tier. */
  unpricedModels: string[];
  read: { files: number; bytes: number };
  /** Every failed file, and up to ten bad lines of each other file. */
  problems: Problem[];
  /** Hub repositories that were missing, closed or out of reach. The other inputs were converted. */
  failedRepositories: FailedRepository[];
  /** Sessions that `prune` dropped, or cut back to what their logs still hold. */
  pruned: number;
  /** False if an update found nothing to change. */
  written: boolean;
}
