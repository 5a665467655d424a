// JavaScript callers have no compiler, and a misspelt option that is passed over can leave a secret in.

import * as v from 'valibot';
import { badOption } from '../errors.js';

/** Throws `INVALID_OPTION` unless `value` fits. Messages give no values, because those may be secrets. */
export function check(name: string, value: unknown, schema: v.GenericSchema): void {
  const [issue] = v.safeParse(schema, value).issues ?? [];
  if (!issue) return;
  const keys = issue.path?.flatMap(({ key }) => (typeof key === 'string' ? key : [])) ?? [];
  const subject = keys.length ? `${name === 'options' ? 'option' : name} "${keys.join('.')}"` : name;
  const isUnknown = issue.type === 'strict_object' && issue.expected === 'never';
  throw badOption(
    isUnknown
      ? `Unknown ${subject}. ${issue.message}`
      : `Invalid ${subject}: expected ${issue.message}, but got ${kindOf(issue.input)}.`,
  );
}

/** Which text is allowed is checked where the text is used, and for the command line too. */
type Widened<T> = T extends string ? string : T extends readonly (infer Item)[] ? readonly Widened<Item>[] : T;

/** A check for every key of `T`, so that an option without one does not compile. */
export type Checks<T> = { [Key in keyof Required<T>]: v.GenericSchema<unknown, Widened<T[Key]>> };

export const anObject = v.custom<object>(
  (value) => Object.prototype.toString.call(value) === '[object Object]',
  'an object',
);

/** An object that may have these keys and no others. */
export function optionsOf<T>(checks: Checks<T>): v.GenericSchema<unknown, object> {
  const entries = Object.entries<v.GenericSchema>(checks).map(([key, schema]) => [key, v.optional(schema)]);
  const known = Object.keys(checks);
  const object = v.strictObject(Object.fromEntries(entries), ({ input }) => adviceFor(`${input}`, known));
  return v.lazy((value) => (v.is(anObject, value) ? object : anObject));
}

function adviceFor(unknown: string, known: string[]): string {
  const pairs = letterPairs(unknown);
  const likeness = (name: string) =>
    [...letterPairs(name)].filter((pair) => pairs.has(pair)).length / (pairs.size + name.length);
  const [nearest = ''] = known.toSorted((a, b) => likeness(b) - likeness(a));
  return `${likeness(nearest) > 0.15 ? `Did you mean "${nearest}"? ` : ''}The options here are: ${known.toSorted().join(', ')}.`;
}

function letterPairs(name: string): Set<string> {
  const padded = ` ${name.toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}

function kindOf(value: unknown): string {
  if (value === null || value === undefined || Number.isNaN(value)) return `${value}`;
  if (Array.isArray(value))
    return `a list${value.length ? ` of ${[...new Set(value.map(typeOf))].join(' and ')}` : ''}`;
  return typeOf(value);
}

function typeOf(value: unknown): string {
  if (value instanceof Date && Number.isNaN(value.getTime())) return 'an invalid Date';
  return value === null ? 'null' : typeof value === 'object' ? (value.constructor?.name ?? 'Object') : typeof value;
}
