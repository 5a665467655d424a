import { exitCode } from '../../decode/chat/outcome.js';
import type { Event, EventFields, Outcome } from '../../decode/event.js';
import { mediaOf } from '../../decode/media.js';
import { detailsOf, int, obj, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { contentOfParts, partsOf } from '../gemini-cli/parts.js';
import { responseText } from '../gemini-cli/results.js';

const REFUSAL =
  /^(?:\[Operation Cancelled\] Reason: User (?:denied|did not allow)|Qwen Code requires permission to use|Tool blocked by plan mode)/;
const SHELL_TRAILER = /\nExit Code: (-?\d{1,9})\nSignal: [^\n]*(?:\n(?:Background PIDs|Process Group PGID): .*)*\s*$/;
const OUTCOMES = new Map<unknown, Outcome>([
  ['success', 'ok'],
  ['error', 'error'],
  ['cancelled', 'cancelled'],
]);

/** Early releases call a failed command a success, and a sub-agent's results have no status at all. */
export function statusInText(text: string, call: Event | undefined): EventFields {
  if (REFUSAL.test(text)) return { outcome: 'declined' };
  if (text.startsWith('[Operation Cancelled]')) return { outcome: 'cancelled' };
  if (call?.tool_kind !== 'shell') return {};
  if (text.startsWith('Command was cancelled by user')) return { outcome: 'cancelled' };
  if (text.startsWith('Command timed out')) return { outcome: 'error' };
  const code = SHELL_TRAILER.exec(text.slice(-500))?.[1];
  return code ? byExitCode(Number(code)) : {};
}

const byExitCode = (exit_code: number | null): EventFields =>
  exit_code === null ? {} : { exit_code, ...(exit_code ? { outcome: 'error' } : null) };

/** `answer` is a `functionResponse`, and `shown` the `toolCallResult` beside it. */
export function resultOf(answer: JsonObject, shown: JsonObject, call: Event | undefined): EventFields {
  const content_text = responseText(answer);
  const { filePath, fileName, fileDiff, diffStat, exitCode: code } = obj(shown.resultDisplay);
  return {
    subtype: 'tool_result',
    tool_call_id: str(answer.id),
    tool_name: str(answer.name),
    content_text,
    ...mediaOf(contentOfParts(partsOf(answer.parts))),
    details: fileDiff ? detailsOf({ filePath: filePath ?? fileName, fileDiff, diffStat }) : null,
    duration_ms: int(shown.durationMs),
    outcome: OUTCOMES.get(shown.status) ?? (obj(answer.response).error ? 'error' : 'ok'),
    ...byExitCode(exitCode(code)),
    ...statusInText(content_text, call),
  };
}
