// A secret or a user name that gave itself away in one place, looked for in others.
import { type Detector, matchFrom, WORD_START } from './finding.js';
import { isOrdinary } from './ordinary.js';
import { anyOf, spellings } from './spellings.js';

export type Known = readonly [kind: string, value: string];

const MAX_LENGTH = 2048;
/** These are found by their shape wherever they stand. */
const SELF_EVIDENT = new Set(['email', 'own-secret', 'private-key', 'jwt', 'url', 'number']);
const PREFIX_LENGTH = 4;

/** Whether another occurrence is more likely to be this value than a word or a number. */
export function isDistinctive([kind, value]: Known): boolean {
  if (SELF_EVIDENT.has(kind) || value.length > MAX_LENGTH || isOrdinary(value)) return false;
  if (kind === 'user-name') return value.length >= (/^[ -~]+$/.test(value) ? 3 : 2) && /\p{L}/u.test(value);
  return value.length >= (/^(?:[A-Za-z]+|\d+)$/.test(value) ? 6 : 5);
}

function formsOf([kind, value]: Known): string[] {
  if (kind !== 'user-name') return [value, percentDecoded(value)];
  const lower = value.toLowerCase();
  const capitalized = lower.replace(/(?<!\p{L})\p{L}/gu, (letter) => letter.toUpperCase());
  // Agents name folders after paths, with a dash for each dot or space.
  return [value, lower, capitalized, value.toUpperCase(), value.replace(/[._ ]/g, '-')];
}

function percentDecoded(value: string): string {
  return value.replace(/%([2-7][\dA-F])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

const AFTER_WORD = /(?![A-Za-z\d])/y;
const BEFORE_LETTERS = /(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])/y;
const AFTER_LETTERS = /(?![A-Za-z])|(?<=[a-z])(?=[A-Z])/y;

/** `ada` is not in `adapter`. The longer a value is, the less likely it is a part of something else by chance. */
function standsAlone(value: string, text: string, start: number): boolean {
  const isAt = (pattern: RegExp, index: number) => matchFrom(pattern, text, index) !== null;
  const end = start + value.length;
  if (value.length < 5 || /^\d+$/.test(value)) return isAt(WORD_START, start) && isAt(AFTER_WORD, end);
  if (value.length >= 12 || /[^A-Za-z]/.test(value)) return true;
  return (isAt(WORD_START, start) || isAt(BEFORE_LETTERS, start)) && isAt(AFTER_LETTERS, end);
}

interface KnownEntry {
  value: string;
  kind: string;
  /** The longest other value that this one begins with. */
  stem: KnownEntry | undefined;
}

function sortedEntries(known: readonly Known[]): KnownEntry[] {
  const kinds = new Map<string, string>();
  for (const each of known) {
    for (const value of formsOf(each).flatMap(spellings))
      if (isDistinctive([each[0], value])) kinds.set(value, each[0]);
  }
  let last: KnownEntry | undefined;
  return [...kinds.keys()].sort().map((value) => {
    let stem = last;
    while (stem && !value.startsWith(stem.value)) stem = stem.stem;
    last = { value, kind: kinds.get(value) as string, stem };
    return last;
  });
}

/** The last entry that does not sort after `text`. Any that `text` begins with is that one, or one of its stems. */
function lastUpTo(entries: KnownEntry[], text: string): KnownEntry | undefined {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((entries[middle] as KnownEntry).value <= text) low = middle + 1;
    else high = middle;
  }
  return entries[low - 1];
}

/** A session can hold thousands of values, so they are searched by halves and not tried in turn. */
export function knownValues(known: readonly Known[]): Detector {
  const entries = sortedEntries(known);
  if (entries.length === 0) return () => {};
  const starts = anyOf(entries.map(({ value }) => value.slice(0, PREFIX_LENGTH)));
  return (text, found) => {
    for (let match = matchFrom(starts, text, 0); match; match = matchFrom(starts, text, match.index + 1)) {
      const start = match.index;
      let entry = lastUpTo(entries, text.slice(start, start + MAX_LENGTH));
      while (entry && !(text.startsWith(entry.value, start) && standsAlone(entry.value, text, start)))
        entry = entry.stem;
      if (entry) found.push({ kind: entry.kind, start, end: start + entry.value.length });
    }
  };
}
