export interface BadLine {
  line: number;
  problem: string;
}

export interface FileReport {
  status: 'converted' | 'skipped' | 'failed';
  reason: string | null;
  format: string | null;
  lines: number | null;
  badLines: number | null;
  firstBadLine: BadLine | null;
  /** A decoder understood it, and chose to take no session from it. */
  isSetAside?: boolean;
}

/** The report on a file that gave no session. */
export function refusal(status: FileReport['status'], reason: string): FileReport {
  return { status, reason, format: null, lines: null, badLines: null, firstBadLine: null };
}
