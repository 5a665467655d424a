import { isObject, tryParse } from '../../read/json.js';
import type { EventFields } from '../event.js';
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
