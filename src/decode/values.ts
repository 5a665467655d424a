// Readers for fields of untrusted records. A field that is missing or makes no sense is null.

import { isObject, type JsonObject, tryParse } from '../read/json.js';
import { filledIn, stringOf, textOf } from '../read/lifted.js';
import type { LongList } from '../read/long-list.js';
import { read, type Text, Unread } from '../read/unread.js';
import { MEDIA_COLUMNS, type Media } from './media.js';

export { codePoints } from '../read/unread.js';

/** Thrown by a decoder for a record that it cannot use. It costs that record and is reported as a bad line. */
export class BadRecord extends Error {}

const NO_FIELDS: JsonObject = Object.freeze({});
const MAX_COUNT = 1e13;

export function str(value: unknown): string | null {
  return typeof value === 'string' && value !== '' ? stringOf(value) : null;
}

/** As `str`, for text that goes to an event and is not looked into. So are the other `unread` functions. */
export function unread(value: unknown): Text | null {
  return typeof value === 'string' && value !== '' ? textOf(value) : null;
}

const NUMBER = /^-?\d{1,20}(?:\.\d{1,20})?(?:e-?\d\d?)?$/i;

/** Databases and proxies write numbers as text. */
const numeric = (value: unknown) => (typeof value === 'string' && NUMBER.test(value) ? Number(value) : value);

export function num(logged: unknown): number | null {
  const value = numeric(logged);
  return typeof value === 'number' && Number.isFinite(value) ? value : null;
}

export function int(logged: unknown): number | null {
  const value = numeric(logged);
  return typeof value === 'number' && Math.abs(value) <= MAX_COUNT ? Math.round(value) : null;
}

export function obj(value: unknown): JsonObject {
  return isObject(value) ? value : NO_FIELDS;
}

/** It loads a long list whole. Use `each` for those. */
export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? ((value as Partial<LongList>).toJSON?.() ?? value) : [];
}

export function objects(value: unknown): JsonObject[] {
  return list(value).filter(isObject);
}

/** The items of a list that a format names in `longLists`. It may be read from disk, anew on every pass. */
export function each(value: unknown): Iterable<unknown> {
  return Array.isArray(value) ? value : [];
}

/** Those of them that are objects. */
export function* eachObject(value: unknown): Generator<JsonObject> {
  for (const item of each(value)) if (isObject(item)) yield item;
}

/** Whether any of those objects passes a test. It reads no further than the first that does. */
export function someObject(value: unknown, test: (item: JsonObject) => boolean): boolean {
  for (const item of eachObject(value)) if (test(item)) return true;
  return false;
}

/** Whether a value is a list, long or not. */
export function isList(value: unknown): boolean {
  return Array.isArray(value);
}

export function required(record: JsonObject, key: string): JsonObject {
  const value = record[key];
  if (!isObject(value)) throw new BadRecord(`"${key}" should be an object`);
  return value;
}

/** Proxies send counts as text or as fractions, and agents work out negative ones. None of it is worth a record. */
export function count(record: JsonObject, key: string): number | null {
  const value = numeric(record[key]);
  return typeof value === 'number' && value >= 0 ? int(value) : null;
}

const ISO_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(Z|[+-]\d\d(?::?\d\d)?)?$/i;
const MAX_MS = Date.UTC(9999, 0);

/** Epoch milliseconds from ISO text (UTC if it names no zone) or from a number of seconds or milliseconds. */
export function time(value: unknown): number | null {
  let ms = Number.NaN;
  if (typeof value === 'number') ms = Math.round(value < 1e11 ? value * 1000 : value);
  else if (typeof value === 'string') {
    ms = value.length === 24 && value.charCodeAt(23) === 0x5a ? parseUtcMillis(value) : parseTime(value);
  }
  return ms > 0 && ms < MAX_MS ? ms : null;
}

let lastDay = { digits: 0, ms: Number.NaN };

/** `2026-03-02T09:00:04.310Z`. `Date.parse` is slow, and a log's next time is mostly on the same day. */
function parseUtcMillis(text: string): number {
  const digits = (digitsAt(text, 0, 4) * 100 + digitsAt(text, 5, 2)) * 100 + digitsAt(text, 8, 2);
  const hours = digitsAt(text, 11, 2);
  const minutes = digitsAt(text, 14, 2);
  const seconds = digitsAt(text, 17, 2);
  const sinceMidnight = ((hours * 60 + minutes) * 60 + seconds) * 1000 + digitsAt(text, 20, 3);
  if (!(hours < 24 && minutes < 60 && seconds < 60 && digits + sinceMidnight > 0)) return Date.parse(text);
  if (digits !== lastDay.digits)
    lastDay = { digits, ms: Date.parse(`${text.slice(0, 4)}-${text.slice(5, 7)}-${text.slice(8, 10)}`) };
  return lastDay.ms + sinceMidnight;
}

function digitsAt(text: string, start: number, length: number): number {
  let value = 0;
  for (let at = start; at < start + length; at++) {
    const digit = text.charCodeAt(at) - 0x30;
    if (digit < 0 || digit > 9) return Number.NaN;
    value = value * 10 + digit;
  }
  return value;
}

function parseTime(text: string): number {
  const match = ISO_TIME.exec(text);
  if (!match) return /^\d+(\.\d+)?$/.test(text) ? (time(Number(text)) ?? Number.NaN) : Number.NaN;
  const zone = match[1] ?? '';
  const local = text.slice(0, text.length - zone.length).trimEnd();
  return Date.parse(`${local.replace(' ', 'T')}${zone.length === 3 ? `${zone}:00` : zone || 'Z'}`);
}

/** JSON that DuckDB can read: it refuses the escapes that `JSON.stringify` writes for lone surrogates. */
export function toJson(value: unknown): string {
  return read(unreadJson(value));
}

export function unreadJson(value: unknown): Text {
  let json: string;
  try {
    json = JSON.stringify(value);
  } catch {
    throw new BadRecord('JSON nested too deeply');
  }
  if (!json.includes('\\ud')) return filledIn(json);
  return filledIn(
    json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (sequence) => (sequence === '\\\\' ? sequence : '\ufffd')),
  );
}

/** The fields of `value` other than `omit` as JSON, or null if there are none. */
export function detailsOf(value: unknown, omit?: ReadonlySet<string>): string | null {
  return read(unreadDetails(value, omit));
}

export function unreadDetails(value: unknown, omit?: ReadonlySet<string>): Text | null {
  if (!isObject(value)) return null;
  const kept = omit ? without(value, omit) : value;
  for (const _ in kept) return unreadJson(kept);
  return null;
}

export function without(value: JsonObject, omit: ReadonlySet<string>): JsonObject {
  const kept: JsonObject = {};
  for (const key in value) if (!omit.has(key)) kept[key] = value[key];
  return kept;
}

/** A call's arguments as a JSON object, whether the log holds an object, JSON text or free text. */
export function toolInput(value: unknown): string {
  return read(unreadInput(value));
}

export function unreadInput(logged: unknown): Text {
  const value = str(logged) ?? logged;
  if (value === undefined || value === null || value === '') return '{}';
  if (typeof value === 'string' && /^\s*\{/.test(value) && isObject(tryParse(value))) {
    // The model's own text is kept where possible: parsing would round large integers.
    return /\\ud[89a-f]/i.test(value) ? toJson(JSON.parse(value)) : value;
  }
  return unreadJson(isObject(value) ? value : { input: value });
}

export function joinText(first: string | null, second: string | null): string | null {
  if (!first) return second || null;
  return second ? `${first}\n${second}` : first;
}

export function joinUnread(first: Text | null, second: Text | null): Text | null {
  if (!first) return second || null;
  return second ? Unread.concat([first, '\n', second]) : first;
}

export interface Content<T extends Text = string> extends Media {
  content_text: T | null;
}

/** The text and media of a message's content: a string, or a list of blocks in any of the usual shapes. */
export function contentOf(content: unknown): Content {
  const { content_text, n_images, n_attachments } = unreadContent(content);
  return { content_text: read(content_text), n_images, n_attachments };
}

export function unreadContent(content: unknown): Content<Text> {
  if (!Array.isArray(content)) return { content_text: unread(content), n_images: null, n_attachments: null };
  const found: Content<Text> = { content_text: null, n_images: null, n_attachments: null };
  for (const block of content) {
    const column = MEDIA_COLUMNS.get(obj(block).type);
    const text = column === 'n_images' ? null : unread(isObject(block) ? block.text : block);
    // A file that comes with its text lacks nothing.
    if (column && !text) found[column] = (found[column] ?? 0) + 1;
    else found.content_text = joinUnread(found.content_text, text);
  }
  return found;
}

/** The text between `<tag>` and `</tag>`. */
export function tagged(text: string, tag: string): string | null {
  const start = text.indexOf(`<${tag}>`);
  const end = text.indexOf(`</${tag}>`, start);
  return start < 0 || end < 0 ? null : text.slice(start + tag.length + 2, end);
}

/** The name of the tag that `text` opens with. */
export function leadingTag(text: string): string | null {
  return /^\s*<([a-zA-Z][\w-]*)[\s>]/.exec(text)?.[1] ?? null;
}
