import type { Example } from '../examples/examples.js';
import type { OfferedTools } from '../examples/tools.js';
import type { LoadedSession } from '../load/sessions.js';
import type { Shape } from '../output/lines.js';
import type { ExportReport } from '../report.js';

export interface RowFormat {
  shape: Shape;
  /** Whether a trainer can tell from a row which responses are only context. */
  canMask: boolean;
  /** False if the format forbids other keys, so that provenance goes to a side file. */
  holdsProvenance: boolean;
  row(example: Example, session: LoadedSession, report: ExportReport): object;
}

export const PROVENANCE = {
  session_id: 'VARCHAR',
  seq: 'INTEGER',
  agent: 'VARCHAR',
  model: 'VARCHAR',
  source_dataset: 'VARCHAR',
  source_revision: 'VARCHAR',
  source_file: 'VARCHAR',
  tools_source: 'VARCHAR',
} as const satisfies Shape;

/** Unknown is an empty string here. `datasets` types a column by the first rows, and then fails on text after nulls. */
export function provenanceOf(
  session: LoadedSession,
  seq: number,
  tools: OfferedTools,
): Record<keyof typeof PROVENANCE, unknown> {
  return {
    session_id: session.session_id,
    seq,
    agent: session.agent,
    model: session.model ?? '',
    source_dataset: session.source_dataset ?? '',
    source_revision: session.source_revision ?? '',
    source_file: session.source_file,
    tools_source: tools.source,
  };
}

export function functionTools({ list }: OfferedTools): object[] {
  return list.map((tool) => ({ type: 'function', function: tool }));
}
