import { badOption } from '../errors.js';
import { literal } from './text.js';

const COMMON = ['model', 'provider', 'agent', 'source_dataset', 'cwd', 'session_id', 'day', 'week', 'month'] as const;
const OF_TOOLS = [...COMMON, 'tool_name', 'tool_kind'] as const;

export type TokenDimension = (typeof COMMON)[number];
export type ToolDimension = (typeof OF_TOOLS)[number];

export const AGGREGATES = {
  tool_counts: { dimensions: OF_TOOLS, byDefault: 'tool_name' },
  token_stats: { dimensions: COMMON, byDefault: 'model' },
  error_rate: { dimensions: OF_TOOLS, byDefault: 'model' },
} as const;

export type Aggregate = keyof typeof AGGREGATES;

export interface Grouping {
  groupBy?: string | readonly string[] | undefined;
  timeZone?: string | undefined;
}

const TIMES = ['day', 'week', 'month'];

export function aggregateQuery(aggregate: Aggregate, { groupBy, timeZone = 'UTC' }: Grouping): string {
  const { dimensions, byDefault } = AGGREGATES[aggregate];
  const dims = [...new Set([groupBy ?? byDefault].flat())];
  const wrong = dims.find((name) => !(dimensions as readonly string[]).includes(name));
  if (wrong !== undefined || !dims.length) {
    const problem = dims.length ? `Cannot group ${aggregate} by "${wrong}"` : 'Nothing to group by';
    throw badOption(`${problem}. Choose from: ${dimensions.join(', ')}.`);
  }
  const source = `${aggregate}(dims := [${dims.map(literal).join(', ')}], tz := ${literal(checkedZone(timeZone))})`;
  // A series over time reads best in order of time.
  const isSeries = dims.some((name) => TIMES.includes(name));
  const order = isSeries ? ` ORDER BY ${[...TIMES.filter((name) => dims.includes(name)), ...dims].join(', ')}` : '';
  return `SELECT ${dims.join(', ')}, * EXCLUDE (${dims.join(', ')}) FROM ${source}${order}`;
}

function checkedZone(timeZone: string): string {
  try {
    if (timeZone !== 'UTC') new Intl.DateTimeFormat('en', { timeZone }).format();
    return timeZone;
  } catch {
    throw badOption(`Unknown time zone "${timeZone}". Use an IANA name such as Europe/Paris.`);
  }
}
