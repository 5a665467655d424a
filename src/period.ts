import { invalidValue } from './errors.js';

export interface PeriodOptions {
  /** Keep what happened at or after this time: a `Date`, ISO text, or an age such as `7d`. */
  since?: Date | string | undefined;
  /** Keep what happened before this time. A date without a time includes that whole day, in UTC. */
  until?: Date | string | undefined;
}

/** Two ISO instants, fixed once so that an age such as `7d` means the same in every query. */
export interface Period {
  since: string | null;
  until: string | null;
}

export function periodOf(options: PeriodOptions): Period {
  const since = options.since === undefined ? null : instantOf('since', options.since, 0);
  const until = options.until === undefined ? null : instantOf('until', options.until, DAY_MS);
  if (since && until && since >= until) throw invalidValue('until', options.until, `a time after ${since}`);
  return { since, until };
}

const DAY_MS = 86_400_000;
export const AGE = /^(\d{1,5})([hdw])$/;
const AGE_MS: Record<string, number> = { h: DAY_MS / 24, d: DAY_MS, w: 7 * DAY_MS };

function instantOf(name: string, value: Date | string, dayOffset: number): string {
  let ms = value instanceof Date ? value.getTime() : Number.NaN;
  if (typeof value === 'string') {
    const [, count, unit = ''] = AGE.exec(value) ?? [];
    const [, day, clock, zone] = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-]\d\d:\d\d)?)?$/.exec(value) ?? [];
    // `Date.parse` rolls the 31st of February over into March.
    const exists = day && new Date(day).toJSON()?.startsWith(day);
    if (count) ms = Date.now() - Number(count) * (AGE_MS[unit] as number);
    else if (exists) ms = clock ? Date.parse(`${day}T${clock}${zone ?? 'Z'}`) : Date.parse(day) + dayOffset;
  }
  if (Number.isNaN(ms)) throw invalidValue(name, value, 'a date such as 2026-03-01, an ISO time, or an age such as 7d');
  return new Date(ms).toISOString();
}
