// What the CLI's files and its stream spell alike.

import { outputOf } from '../../decode/chat/message.js';
import type { EventFields } from '../../decode/event.js';
import { addMedia } from '../../decode/media.js';
import { totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import { count, joinText, num, objects, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

/** `outputTokens` leaves out reasoning, which only the stream counts. */
export function usageIn(metrics: JsonObject): Usage | null {
  const answer = count(metrics, 'outputTokens');
  const reasoning = count(metrics, 'reasoningTokenCount');
  const usage = usageOf({
    prompt: count(metrics, 'inputTokens'),
    cacheRead: count(metrics, 'cacheReadTokens'),
    cacheWrite: count(metrics, 'cacheWriteTokens'),
    output: answer === null ? null : answer + (reasoning ?? 0),
    reasoning,
    cost: num(metrics.cost),
  });
  return totalTokens(usage) ? usage : null;
}

const ABORTED =
  /^(?:Command failed: )?(?:Command was aborted|(?:Tool execution|The operation) was (?:aborted|interrupted))/;
const REFUSED =
  /^.{0,80}\b(?:(?:rejected|denied) by (?:the )?user|user (?:rejected|denied)|was not approved|disabled by policy)/i;

/** The built-in tools take several commands or files at once, and answer each with `{ query, result, error, success }`. */
export function resultOf(output: unknown, isFlagged: boolean): EventFields {
  const parts = objects([output].flat()).filter((part) => 'success' in part && 'query' in part);
  let { content_text, ...media } = outputOf(parts.length ? null : output);
  for (const { result, error } of parts) {
    const own = outputOf(result);
    const problem = str(error);
    const isTold = problem === null || own.content_text?.includes(problem);
    content_text = joinText(content_text, joinText(own.content_text, isTold ? null : problem));
    addMedia(media, own);
  }
  const errors = parts.filter(({ success }) => success === false).map(({ error }) => str(error) ?? '');
  if (isFlagged) errors.push(content_text ?? '');
  if (errors.some((error) => ABORTED.test(error))) return { content_text, ...media, outcome: 'cancelled' };
  if (isFlagged && REFUSED.test(content_text ?? '')) return { content_text, outcome: 'declined' };
  const code = errors.map((error) => /\bexited with code (-?\d{1,9})\b/.exec(error)?.[1]).find(Boolean);
  return { content_text, ...media, outcome: errors.length ? 'error' : 'ok', exit_code: code ? Number(code) : null };
}
