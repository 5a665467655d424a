import type { Event } from '../../decode/event.js';
import { mediaOfTypes } from '../../decode/media.js';
import { totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import { type Content, count, joinText, obj, objects, str } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';

/** A message's content is a string, one part, or a list of either. */
export function partsOf(content: unknown): JsonObject[] {
  return [content]
    .flat()
    .map((part) => (typeof part === 'string' ? { text: part } : part))
    .filter(isObject);
}

export function contentOfParts(parts: readonly JsonObject[]): Content {
  let text: string | null = null;
  for (const part of parts) if (!part.thought) text = joinText(text, str(part.text));
  const files = objects(parts.map((part) => part.inlineData ?? part.fileData));
  return { content_text: text, ...mediaOfTypes(files.map(({ mimeType }) => mimeType)) };
}

export const textOf = (content: unknown) => contentOfParts(partsOf(content)).content_text;

/** The `functionCall` or `functionResponse` values among some parts. */
export function functionsIn(content: unknown, key: 'functionCall' | 'functionResponse'): JsonObject[] {
  return objects(partsOf(content).map((part) => part[key]));
}

export function thinkingOf(message: JsonObject): string | null {
  let thinking: string | null = null;
  for (const { subject, description } of objects(message.thoughts)) {
    thinking = joinText(thinking, [str(subject) && `**${subject}**`, str(description)].filter(Boolean).join(' '));
  }
  if (thinking) return thinking;
  for (const part of partsOf(message.content)) if (part.thought) thinking = joinText(thinking, str(part.text));
  return thinking;
}

export function answeredBy(model: string | null): Pick<Event, 'model' | 'provider'> {
  return { model, provider: model && /^(?:models\/)?gem(?:ini|ma)-/.test(model) ? 'google' : null };
}

/** `input` includes `cached` but not `tool`, and `output` leaves out `thoughts`. Null for no counts or all zeros. */
export function geminiUsage(value: unknown): Usage | null {
  const tokens = obj(value);
  const input = count(tokens, 'input');
  const cacheRead = count(tokens, 'cached');
  const answer = count(tokens, 'output');
  const reasoning = count(tokens, 'thoughts');
  const sent = input === null ? null : input + (count(tokens, 'tool') ?? 0);
  const output = answer === null ? reasoning : answer + (reasoning ?? 0);
  // A gateway in between may report the cache beside the input, which only the total shows.
  const excludesCache = count(tokens, 'total') === (sent ?? 0) + (output ?? 0) + (cacheRead ?? 0);
  const usage = usageOf({ [excludesCache ? 'input' : 'prompt']: sent, cacheRead, output, reasoning });
  return totalTokens(usage) ? usage : null;
}
