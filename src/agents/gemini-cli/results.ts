import type { EventFields, Outcome } from '../../decode/event.js';
import { hasMedia, mediaOf } from '../../decode/media.js';
import { detailsOf, joinText, obj, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { contentOfParts, functionsIn, partsOf, textOf } from './parts.js';

export const SHELL = 'run_shell_command';

const REFUSAL =
  /^(?:\[Operation Cancelled\] Reason: User (?:denied|did not allow)|Tool execution (?:for .{1,200} )?(?:denied by policy|blocked))/;
/** What the shell tool writes after the output. Early releases wrote every line, and later ones leave out a success. */
const TRAILER =
  /(?:\nExit Code: (-?\d{1,10}|\(none\)))?(?:\nSignal: (.+))?(?:\nBackground PIDs: .+)?(\nProcess Group PGID: .+)?(?:\n<\/\w+>)*\s*$/;
const SHELL_NOTICES: [RegExp, Outcome | null][] = [
  [/^(?:<\w+>\n)?Command was automatically cancelled/, 'error'],
  [/^(?:<\w+>\n)?Command was cancelled by user/, 'cancelled'],
  [/^(?:<\w+>\n)?Command (?:moved to|is running in) background/, null],
];

export function hasEnded({ status, result }: JsonObject): boolean {
  return status === 'success' || status === 'error' || status === 'cancelled' || (!status && Boolean(result));
}

export function responseText({ response }: JsonObject): string {
  const { output, error, content } = obj(response);
  if (output === '' && !error) return '';
  return joinText(str(error), str(output)) ?? textOf(content) ?? str(response) ?? detailsOf(response) ?? '';
}

/** The result that an ended item of `toolCalls` holds. */
export function resultOf(call: JsonObject): EventFields {
  const responses = functionsIn(call.result, 'functionResponse');
  // After a history sync the list can hold the responses to all calls of the message.
  const own = responses.find(({ id }) => id === call.id) ?? responses[0];
  const beside = contentOfParts(responses.length > 1 ? [] : partsOf(call.result));
  const text = joinText(own ? responseText(own) : null, beside.content_text) ?? (own ? null : str(call.resultDisplay));
  const status = call.status ?? (obj(own?.response).error ? 'error' : 'success');
  const { filePath, fileDiff, diffStat } = obj(call.resultDisplay);
  const inside = contentOfParts(partsOf(own?.parts));
  return {
    content_text: text,
    ...mediaOf(hasMedia(inside) ? inside : beside),
    details: fileDiff ? detailsOf({ filePath, fileDiff, diffStat }) : null,
    outcome: outcomeOf(status, text ?? ''),
    ...(call.name === SHELL && status !== 'cancelled' ? shellStatus(text ?? '', str(call.resultDisplay)) : null),
  };
}

export function outcomeOf(status: unknown, text: string): Outcome | null {
  if (status === 'success') return 'ok';
  if (REFUSAL.test(text)) return 'declined';
  if (status === 'cancelled' || text.startsWith('[Operation Cancelled]')) return 'cancelled';
  return status === 'error' ? 'error' : null;
}

/** A command that fails still has the status `success`. Only its text tells. */
function shellStatus(text: string, shown: string | null): EventFields {
  for (const [notice, outcome] of SHELL_NOTICES) if (notice.test(text)) return { outcome };
  const [, code, signal, group] = TRAILER.exec(text.slice(-500)) ?? [];
  // The screen shows only the command's own output, which may itself end in such a line.
  const isOwnOutput = shown?.trimEnd().endsWith(`Exit Code: ${code}`);
  const exit_code = code && code !== '(none)' && !isOwnOutput ? Number(code) : null;
  if (exit_code || (signal && signal !== '(none)' && signal !== '0')) return { outcome: 'error', exit_code };
  return { exit_code: exit_code ?? (group && code !== '(none)' ? 0 : null) };
}
