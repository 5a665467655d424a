// Sums that leave something out, marked as such for people. Machine formats have the counts as columns instead.
import type { Value } from '../duckdb/values.js';
import { counted, dollars } from '../numbers.js';

export const AT_LEAST = '≥';
const TOKEN_SUM = /_tokens$|^(?:input|output|cache_read|cache_write)$/;

export class LowerBound {
  constructor(readonly value: number | bigint) {}
}

/** What a table for people can show. */
export type TableCell = Value | LowerBound;

/** The columns that count what a row's sums leave out. */
export interface Gaps {
  n_unpriced: number | null;
  n_partial_usage: number | null;
}

/** A column's value, marked if it is a sum of tokens or dollars that leaves something out. */
export function markedSum(column: string, value: Value, gaps: Gaps): TableCell {
  const isBound = column === 'cost' ? lacksCost(gaps) : TOKEN_SUM.test(column) && gaps.n_partial_usage;
  return isBound && (typeof value === 'number' || typeof value === 'bigint') ? new LowerBound(value) : value;
}

export function costText(cost: number, gaps: Gaps): string {
  // `dollars` would give a tiny amount as an upper bound.
  return lacksCost(gaps) ? `at least ${dollars(cost < 0.0001 ? 0 : cost)}` : dollars(cost);
}

/** A session's output tokens and cost, and why they are lower bounds if they are. */
export function usageText(tokens: number | null, cost: number | null, gaps: Gaps): string[] {
  return [
    ...(tokens === null ? [] : [`${gaps.n_partial_usage ? 'at least ' : ''}${counted(tokens, 'output token')}`]),
    ...(cost === null ? [] : [costText(cost, gaps)]),
    // Where nothing was counted, there is no sum to explain.
    ...(tokens === null && cost === null ? [] : reasonsFor(gaps)),
  ];
}

function lacksCost({ n_partial_usage, n_unpriced }: Gaps): boolean {
  return Boolean(n_partial_usage || n_unpriced);
}

/** Why sums are lower bounds, as short phrases. */
export function reasonsFor({ n_partial_usage, n_unpriced }: Gaps): string[] {
  return [
    ...(n_partial_usage ? [`${counted(n_partial_usage, 'response')} without a final token count`] : []),
    ...(n_unpriced ? [`${counted(n_unpriced, 'event')} unpriced`] : []),
  ];
}
