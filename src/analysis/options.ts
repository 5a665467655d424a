import { invalidValue } from '../errors.js';
import type { PeriodOptions } from '../period.js';

export interface AnalysisOptions extends PeriodOptions {
  signal?: AbortSignal | undefined;
}

export interface RankingOptions extends AnalysisOptions {
  /** How many entries each ranked list holds. The default is 10. Totals always cover everything. */
  top?: number | undefined;
}

export function topOf({ top = 10 }: RankingOptions): number {
  return positiveInteger('top', top);
}

/** Checks a number that goes into the text of a query. */
export function positiveInteger(name: string, value: number): number {
  if (Number.isSafeInteger(value) && value >= 1) return value;
  throw invalidValue(name, value, 'a whole number from 1');
}
