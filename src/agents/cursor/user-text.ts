import type { EventFields } from '../../decode/event.js';
import { leadingTag, time } from '../../decode/values.js';

export interface UserText {
  timestamp: number | null;
  /** What the person typed; null if Cursor wrote the whole message. */
  prompt: string | null;
  context: EventFields | null;
}

const [OPEN, CLOSE] = ['<user_query>', '</user_query>'];
const TIME_TAG = /<timestamp>([^<]{0,80})<\/timestamp>/;
const CLOCK = /^\w+, (\w{3})\w* (\d\d?), (\d{4}), (\d\d?):(\d\d)\s([AP])M \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)$/;
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/** Cursor wraps what was typed in `<user_query>`, and puts the time and attachments around it. */
export function splitUserText(text: string): UserText {
  const start = text.indexOf(OPEN);
  const end = text.lastIndexOf(CLOSE);
  const hasQuery = start >= 0 && end > start;
  const around = hasQuery ? text.slice(0, start) + text.slice(end + CLOSE.length) : text;
  const clock = TIME_TAG.exec(around)?.[1];
  const timestamp = clock ? readClock(clock) : null;
  const rest = around.replace(TIME_TAG, '').trim();
  const tag = leadingTag(rest);
  // Cursor's own tags are in snake case, which tells them from pasted HTML.
  if (!hasQuery && !tag?.includes('_')) return { timestamp, prompt: text, context: null };
  const prompt = hasQuery ? text.slice(start + OPEN.length, end).trim() : null;
  return { timestamp, prompt, context: rest ? { subtype: tag ?? 'user', content_text: rest } : null };
}

/** Reads `Tuesday, May 12, 2026, 2:57 PM (UTC+5:30)`. */
function readClock(text: string): number | null {
  const [, name = '', day, year, hour, minute, half, sign, hours = 0, minutes = 0] = CLOCK.exec(text) ?? [];
  const month = MONTHS.indexOf(name);
  if (month < 0) return null;
  const offset = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  const hour24 = (Number(hour) % 12) + (half === 'P' ? 12 : 0);
  return time(Date.UTC(Number(year), month, Number(day), hour24, Number(minute) - offset));
}
