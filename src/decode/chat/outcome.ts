import { isObject, tryParse } from '../../read/json.js';
import type { Event, EventFields } from '../event.js';
import { int, str } from '../values.js';

const UNTRUSTED = /^\s*<untrusted_tool_result[\s>]/;
const DECLINED = /^BLOCKED\b|\b(?:user denied|denied by (?:user|policy)|command denied)\b/i;
const CANCELLED = /\bexecution (?:cancelled|skipped)\b/i;
const SIGINT_EXIT_CODE = 130;

/** A 32-bit exit code, or null. */
export function exitCode(value: unknown): number | null {
  const code = int(value);
  return code !== null && Math.abs(code) < 2 ** 31 ? code : null;
}

/** The outcome of a result that has no flag but is a JSON object, as Hermes and VT Code write them. */
export function outcomeInJson(text: string | null | undefined): Pick<EventFields, 'outcome' | 'exit_code'> {
  if (!text) return {};
  if (text.startsWith('[Tool execution') && CANCELLED.test(text.slice(0, 40))) return { outcome: 'cancelled' };
  if (text.startsWith('Error executing tool')) return { outcome: 'error' };
  const isWrapped = UNTRUSTED.test(text);
  if (!isWrapped && !text.startsWith('{')) return {};
  // The harness may wrap the object, or add a note after it.
  const result = tryParse(text.slice(isWrapped ? text.indexOf('\n{') + 1 : 0, text.lastIndexOf('}') + 1));
  if (!isObject(result)) return {};

  const error = str(result.error) ?? '';
  if (result.status === 'blocked' || DECLINED.test(error)) return { outcome: 'declined' };
  const exit_code = exitCode(result.exit_code);
  const wasInterrupted = exit_code === SIGINT_EXIT_CODE && str(result.output)?.includes('[Command interrupted');
  if (wasInterrupted || CANCELLED.test(error)) return { outcome: 'cancelled', exit_code };
  return { outcome: exit_code || result.success === false || result.error ? 'error' : 'ok', exit_code };
}

/** Where harnesses write a command's exit code into its output: at the start, or in the last lines. */
const CODE_AT_START =
  /^(?:Observation: )?(?:<exception>[^<]*<\/exception>\s*)?<returncode>(-?\d{1,9})<|^Exit code:? (-?\d{1,9})\b|^\{\s*"(?:returncode|exit_code)":\s*(-?\d{1,9})\b|^(?:(?:Command|Chunk ID|Wall time): .*\n)*Process exited with code (-?\d{1,9})\n/;
const CODE_AT_END =
  /(?:\[(?:The c|C)ommand (?:finished|completed) with exit code (-?\d{1,9})[^\n]*\]|\(exit_code=(-?\d{1,9})\)|^Error: Exit code (-?\d{1,9}))(?:\s*\[[^\n]*\])*\s*$(?![\s\S])/m;
const OPENHANDS_PREFIX = /^(?:OBSERVATION:|EXECUTION RESULT of \[[^\]]*\]:)\s*/;

/** Reads the outcomes of one session's results, where nothing but their text tells. */
export class TextOutcomes {
  /** OpenHands starts each failure of its editor with `ERROR:`. SWE-agent has the same editor and does not. */
  private isOpenHands = false;

  constructor(private readonly marksEveryError: boolean) {}

  of(
    text: string,
    call: Pick<Event, 'tool_name' | 'tool_kind'> | undefined,
  ): Pick<EventFields, 'outcome' | 'exit_code'> {
    const body = text.slice(OPENHANDS_PREFIX.exec(text)?.[0].length);
    const isShell = call?.tool_kind === 'shell';
    // A file that was read may hold anything.
    const isFile = call?.tool_kind === 'read' || call?.tool_kind === 'edit';
    const atEnd = isFile ? null : CODE_AT_END.exec(body.slice(-600));
    const code = (atEnd ?? (isFile ? null : CODE_AT_START.exec(body)))?.slice(1).find(Boolean);
    this.isOpenHands ||=
      text.startsWith('EXECUTION RESULT') || (atEnd?.[1] ?? null) !== null || call?.tool_name === 'execute_bash';
    // OpenHands reports -1 for a command that is still running.
    if (code === '-1' && atEnd?.[1]) return {};
    if (code) return { exit_code: Number(code), outcome: Number(code) ? 'error' : 'ok' };
    if (!isShell && (text === body ? /^(?:ERROR:|Error\b[: ])/ : /^ERROR:/).test(body)) return { outcome: 'error' };
    const isEditor =
      this.isOpenHands && call?.tool_name === 'str_replace_editor' && !text.startsWith('Execution output');
    return this.marksEveryError || isEditor ? { outcome: 'ok' } : {};
  }
}
