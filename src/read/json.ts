import { NonFiniteAsNull } from './non-finite.js';

export type JsonObject = { [key: string]: unknown };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value that `text` holds, or undefined if it is not JSON. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** As `tryParse`, for records and cells, which Python may have written. Text that is JSON costs no more. */
export function parseData(text: string): unknown {
  const value = tryParse(text);
  if (value !== undefined || !/[:,[]\s*(?:NaN|-?Infinity)\b/.test(text)) return value;
  return tryParse(new NonFiniteAsNull().rewrite(`${text} `));
}
