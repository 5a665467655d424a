// Hashes by which a message, or a history, is known when a later request repeats it.
import { hash } from 'node:crypto';
import { tryParse } from '../../read/json.js';
import type { Item } from '../chat/items.js';
import { toJson } from '../values.js';

export const digest = (text: string) => hash('sha1', text, 'base64');

/** Not `call_0`, `bash:3` or a counter padded with zeros, which every run has. */
export const isRandomId = (id: string | null | undefined): id is string =>
  /(?:[A-Za-z0-9]{12}|[-_][\w-]{22})=*$/.test(id ?? '') && /\d|[a-z][A-Z]/.test(id ?? '') && !id?.includes('000000');

const marks = new WeakMap<Item, string>();

export function markOf(message: Item): string {
  const mark = marks.get(message) ?? digest(essenceOf(message));
  marks.set(message, mark);
  return mark;
}

/** A client sends a response back with other spacing, and may drop its reasoning or rename its calls. */
function essenceOf({ role, content_text, n_images, calls, results, raw }: Item): string {
  if (raw) return toJson(raw);
  const said =
    role === 'assistant'
      ? [
          content_text?.replace(/\s+/g, ''),
          ...calls.flatMap((call) => [call.tool_name, toJson(tryParse(call.tool_input ?? '') ?? null)]),
        ]
      : [content_text, n_images, ...results.flatMap((it) => [it.tool_call_id, it.outcome, it.content_text])];
  return [role, ...said].join('\0');
}

/**
 * The key of a history that goes on with `message`. A call's random id says all by itself, so a history is still
 * known after the harness has pruned or rewritten what came before that call.
 */
export function keyAfter(key: string, message: Item): string {
  const id = message.calls[0]?.tool_call_id;
  return digest(isRandomId(id) ? id : key + markOf(message));
}
