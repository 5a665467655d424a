import type { Event, Outcome } from '../../decode/event.js';
import { contentOf, int, num, obj, str } from '../../decode/values.js';
import { type JsonObject, tryParse } from '../../read/json.js';
import { isRefusal } from './refusals.js';

/** What a tool's output, or an event about it, says of how the tool ended. */
export interface Verdict {
  outcome: Outcome | null;
  exit_code: number | null;
  duration_ms?: number | null;
  /** The id of a process, or of a script, that goes on. Its end will be reported to a later call. */
  process?: string | undefined;
  cell?: string | undefined;
}

const SCRIPT_ERROR = 'Script error:\n';
const CANCELLED = /^(?:Wall time: [\d.]+ seconds\n)?(?:aborted(?: by user.*)?$|Script terminated)/;
const FAILED =
  /^(?:(?:[\w/.-]+ ){1,3}(?:failed|rejected)\b|failed (?:to|in) |command timed out after|unsupported (?:custom tool )?call|execution error|Script failed)/;

export function exitedWith(exit_code: number | null): Verdict {
  return { outcome: exit_code === null ? null : exit_code === 0 ? 'ok' : 'error', exit_code };
}

const DECLINED: Verdict = { outcome: 'declined', exit_code: null };

/** Some releases report a refusal as a failed command with only these words for output. */
const isBareRefusal = (output: string | null) => /^(?:exec command|patch) rejected by user\s*$/.test(output ?? '');

/** Outputs have no success flag. This reads the header that Codex puts before the program's own text. */
export function readOutput(text: string): Verdict {
  if (text.startsWith('{"output"') || text.startsWith('{"metadata"')) {
    const record = obj(tryParse(text));
    const metadata = obj(record.metadata);
    if (metadata.exit_code && isBareRefusal(str(record.output))) return DECLINED;
    const seconds = num(metadata.duration_seconds);
    return { ...exitedWith(int(metadata.exit_code)), duration_ms: seconds === null ? null : int(seconds * 1000) };
  }
  if (/^(?:Command|Chunk ID|Wall time|Exit code): |^Process /.test(text) && !CANCELLED.test(text)) {
    // The command comes first and may hold any text, so the header is taken to start at its last fixed lines.
    const start = text.startsWith('Command: ') ? Math.max(0, text.search(/^(?:Chunk ID|Wall time): /m)) : 0;
    const end = text.indexOf('\nOutput:', start);
    const header = text.slice(start, end < 0 ? start + 500 : end);
    const process = /^Process running with session ID (\S+)/m.exec(header)?.[1];
    if (process) return { outcome: null, exit_code: null, process };
    const code = /^(?:Process exited with code|Exit code:) (-?\d{1,10})\s*$/m.exec(header)?.[1];
    const body = end < 0 ? '' : text.slice(end + '\nOutput:\n'.length);
    // Without an exit code there was no process, and the text is Codex's own.
    if (
      code
        ? code !== '0' && isBareRefusal(body)
        : isRefusal(body.startsWith('[') ? (contentOf(tryParse(body)).content_text ?? '') : body)
    ) {
      return DECLINED;
    }
    return exitedWith(code ? Number(code) : null);
  }
  const cell = /^Script running with cell ID (\S+)/.exec(text)?.[1];
  if (cell) return { outcome: null, exit_code: null, cell };
  const thrown = text.startsWith('Script failed') ? text.lastIndexOf(SCRIPT_ERROR) : -1;
  if (thrown >= 0 && isRefusal(text.slice(thrown + SCRIPT_ERROR.length))) return DECLINED;
  return { outcome: plainOutcome(text), exit_code: null };
}

function plainOutcome(text: string): Outcome | null {
  if (isRefusal(text)) return 'declined';
  if (CANCELLED.test(text)) return 'cancelled';
  if (FAILED.test(text)) return 'error';
  return text === 'Plan updated' || text.startsWith('Success. Updated the following') ? 'ok' : null;
}

const STATUSES = new Map<unknown, Outcome>([
  ['completed', 'ok'],
  ['failed', 'error'],
  ['declined', 'declined'],
]);

/** Reads an `*_end` event or a completed item. */
export function readStatus(item: JsonObject): Verdict {
  const exit_code = int(item.exit_code);
  const result = obj(item.result);
  const duration = obj(item.duration);
  const seconds = num(duration.secs);
  const duration_ms = seconds === null ? null : int(seconds * 1000 + (num(duration.nanos) ?? 0) / 1e6);
  const status = STATUSES.get(item.status);
  const failed = exit_code || item.success === false || 'Err' in result || obj(result.Ok).isError || result.isError;
  const message = str(result.Err) ?? str(obj(item.error).message) ?? str(item.error) ?? '';
  const wasRefused = isRefusal(message) || isBareRefusal(str(item.aggregated_output) ?? str(item.stderr));
  if (status === 'declined' || (wasRefused && (failed || status === 'error'))) return { ...DECLINED, duration_ms };
  const passed = exit_code === 0 || item.success === true || 'Ok' in result;
  return { outcome: failed ? 'error' : (status ?? (passed ? 'ok' : null)), exit_code, duration_ms };
}

export function applyVerdict(result: Event, verdict: Verdict | undefined): void {
  // A command that was stopped or refused also ends with a failing status.
  if (!verdict || result.outcome === 'cancelled' || result.outcome === 'declined') return;
  result.outcome = verdict.outcome ?? result.outcome;
  result.exit_code = verdict.exit_code ?? result.exit_code;
  result.duration_ms = verdict.duration_ms ?? result.duration_ms;
}
