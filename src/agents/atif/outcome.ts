import type { Outcome } from '../../decode/event.js';
import { int, obj } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { readOutput } from '../codex/output.js';

/** How Claude Code, Gemini CLI and Copilot CLI put an exit code around a command's output. Converters keep that text. */
const EXIT_HEADER = /^Exit code (-?\d{1,10})\b/;
const EXIT_TRAILERS = [
  /\nExit Code: (-?\d{1,10})\n(?:.*\n){0,2}Process Group PGID: /,
  /(?:exited|completed) with exit code (-?\d{1,10})>\s*$/,
];

/** How Claude Code, OpenCode, Kimi, goose and Gemini CLI tell the model that a call was refused. */
const REFUSAL =
  /^(?:Error: )?(?:The user (?:doesn't want to|rejected permission|has specified a rule|has declined to run)|The tool call is rejected by the user|Permission to use .{1,200} has been denied|Tool execution (?:for .{1,200} )?denied by policy)/;

/** ATIF has no field for failure. These are the conventions of the converters in use; without one it is unknown. */
export function verdictOf(
  step: JsonObject,
  result: JsonObject,
  text: string,
  isShell: boolean,
): { outcome: Outcome | null; exit_code: number | null } {
  const extra = obj(result.extra);
  const exit_code = int(extra.exit_code) ?? int(obj(step.extra).exit_code) ?? (isShell ? exitCodeIn(text) : null);
  return { outcome: exit_code ? 'error' : (flagged(extra, text) ?? (exit_code === 0 ? 'ok' : null)), exit_code };
}

function exitCodeIn(text: string): number | null {
  const tail = text.slice(-300);
  const match = EXIT_HEADER.exec(text) ?? EXIT_TRAILERS.map((trailer) => trailer.exec(tail)).find(Boolean);
  return readOutput(text).exit_code ?? (match ? Number(match[1]) : null);
}

function flagged(extra: JsonObject, text: string): Outcome | null {
  const failed = extra.tool_result_is_error ?? extra.is_error ?? extra.isError;
  if (failed === true || extra.success === false || extra.status === 'error') {
    return REFUSAL.test(text) ? 'declined' : 'error';
  }
  if (text.endsWith(' [FAILED]') || /(?:^|\n)\[error\] tool reported failure/.test(text)) return 'error';
  return failed === false || extra.success === true || extra.status === 'success' ? 'ok' : null;
}
