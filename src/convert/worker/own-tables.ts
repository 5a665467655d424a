// tracetab's own output is no log, though some of its columns have the names of a log's.
import { NotText } from '../../read/unpack.js';

/** Columns that every version has written. The flat table has those of two others, so it comes first. */
const COLUMNS = {
  flat: ['session_id', 'seq', 'is_replay', 'is_inherited', 'root_session_id'],
  events: ['session_id', 'seq', 'is_replay', 'is_inherited'],
  sessions: ['session_id', 'root_session_id', 'n_events', 'n_unpriced'],
  content: ['session_id', 'seq', 'content_text', 'tool_input', 'n_images'],
  files: ['source_file', 'status', 'n_sessions', 'n_duplicates'],
};

export function refuseOwnTable(columns: readonly string[]): void {
  const [table] = Object.entries(COLUMNS).find(([, own]) => own.every((name) => columns.includes(name))) ?? [];
  if (table === 'flat') {
    const advice = 'Query it with DuckDB or pandas, or convert the logs to a folder for the other commands';
    throw new NotText(`the flat table that "convert -o x.parquet" writes. ${advice}`);
  }
  if (table) throw new NotText(`the ${table} table of a tracetab dataset. Name the dataset's folder, by itself`);
}
