// The rows that the `datasets` library makes of agent logs. Each holds one whole log, in any agent's format.

import { isListWith } from '../../decode/chat/cells.js';
import { rowFormat } from '../../decode/chat/row.js';
import type { Source } from '../../decode/format.js';
import { BadRecord, str } from '../../decode/values.js';
import { isObject, type JsonObject, tryParse } from '../../read/json.js';
import { RecordReader } from '../../read/record-reader.js';
import { addPlainRow } from './plain-row.js';

const MAX_NESTING = 64;

const traceOf = (row: JsonObject) => row.trace ?? row.traces;

export const traceRows = rowFormat(
  {
    name: 'datasets trace rows',
    agent: [],
    detect: (row) => Boolean(traceOf(row)) && ('harness' in row || ('session_id' in row && nameOf(row) !== null)),
  },
  (row, source) => {
    const log = source.openEmbedded(nameOf(row) ?? str(row.session_id) ?? source.name);
    pushRecords(traceOf(row), log.push, source);
    if (log.end()) return;
    // `messages` is a lossy copy, so it serves only where the log itself cannot be read.
    if (isListWith(row.messages, 'role')) addPlainRow(row, source);
    else throw new BadRecord(`the trace is in no known log format (harness: ${str(row.harness) ?? 'none'})`);
  },
);

const nameOf = (row: JsonObject) => str(row.file_path) ?? str(row.file_name);

/** A trace is a record, the text of a log, that text as a JSON string, or a list of any of these. */
function pushRecords(trace: unknown, push: (record: JsonObject) => void, source: Source, depth = 0): void {
  const bad = (problem: string) =>
    source.attempt(source.line, () => {
      throw new BadRecord(problem);
    });
  if (isObject(trace)) push(trace);
  else if (depth > MAX_NESTING) bad('its trace is nested too deeply');
  else if (Array.isArray(trace)) for (const item of trace) pushRecords(item, push, source, depth + 1);
  else if (typeof trace !== 'string') bad('a trace should hold JSON objects');
  else {
    const unwrapped = /^\s*(?:\[\s*)?"/.test(trace) ? tryParse(trace) : undefined;
    if (unwrapped !== undefined) pushRecords(unwrapped, push, source, depth + 1);
    else {
      const reader = new RecordReader({
        record: push,
        bad: (line, problem) => bad(`line ${line} of its trace: ${problem}`),
      });
      reader.push(Buffer.from(trace));
      reader.finish();
    }
  }
}
