// The columns of the views in duckdb/views/. A test holds the two together.

import { ANALYSIS_VIEW_ROWS, ANALYSIS_VIEWS } from './analysis-views.js';
import type { Columns } from './column.js';
import { INTERRUPTIONS, INTERRUPTIONS_ROW } from './interruptions.js';
import { CONTENT, EVENTS, SESSIONS } from './tables.js';
import { TOKEN_FIELDS } from './tokens.js';

export function pick<C extends Columns, Name extends keyof C>(columns: C, ...names: Name[]): Pick<C, Name> {
  return Object.fromEntries(names.map((name) => [name, columns[name]])) as Pick<C, Name>;
}

const PLACE = pick(EVENTS, 'session_id', 'seq', 'turn', 'timestamp', 'source_line');
const ORIGIN = pick(SESSIONS, 'source_dataset', 'source_file', 'cwd', 'git_repo', 'root_session_id', 'task', 'reward');
const METADATA = { agent: SESSIONS.agent, ...ORIGIN };
const TOKENS = pick(EVENTS, ...TOKEN_FIELDS);

const N_SESSIONS = ['BIGINT', 'Sessions'] as const;
const N_CALLS = ['BIGINT', 'Tool calls'] as const;
const N_ERRORS = ['BIGINT', 'Calls whose outcome is `error`'] as const;

export const TOOL_COUNTS = {
  n_calls: N_CALLS,
  n_errors: N_ERRORS,
  n_sessions: N_SESSIONS,
  share: ['DOUBLE', 'Fraction of all calls'],
} as const satisfies Columns;

export const TOKEN_STATS = {
  n_sessions: N_SESSIONS,
  n_responses: SESSIONS.n_responses,
  ...TOKENS,
  cache_hit_rate: ['DOUBLE', 'Cache reads over the whole prompt'],
  cost: EVENTS.cost,
  n_unpriced: ['BIGINT', 'Events with tokens but no cost. If any, `cost` is a lower bound'],
  n_partial_usage: SESSIONS.n_partial_usage,
} as const satisfies Columns;

export const ERROR_RATE = {
  n_calls: N_CALLS,
  n_known: ['BIGINT', 'Calls whose outcome is `ok` or `error`'],
  n_errors: N_ERRORS,
  n_declined: ['BIGINT', 'Calls that a person or a policy refused'],
  error_rate: ['DOUBLE', '`n_errors` over `n_known`'],
} as const satisfies Columns;

export const VIEWS = {
  user_messages: {
    ...PLACE,
    msg: ['VARCHAR', 'The prompt'],
    nTurns: ['BIGINT', "The session's number of prompts"],
    model: ['VARCHAR', 'The model that answered'],
    ...METADATA,
    ...pick(SESSIONS, 'n_errors', 'n_tool_calls', 'cost_total'),
  },
  assistant_messages: {
    ...PLACE,
    ...pick(EVENTS, 'model', 'provider', 'stop_reason', 'is_active'),
    ...pick(CONTENT, 'content_text', 'thinking'),
    tool_calls: ['VARCHAR', 'JSON list of `{id, name, arguments}`'],
    ...TOKENS,
    ...pick(EVENTS, 'usage_is_partial', 'cost'),
    ...METADATA,
  },
  tool_calls: {
    ...PLACE,
    ...pick(EVENTS, 'model', 'provider', 'tool_call_id', 'tool_name', 'tool_kind', 'is_active'),
    tool_input: CONTENT.tool_input,
    result_seq: ['INTEGER', '`seq` of the result; NULL if the log has none'],
    output: ['VARCHAR', "The result's text"],
    ...pick(EVENTS, 'outcome', 'is_error', 'exit_code', 'duration_ms'),
    ...METADATA,
  },
  flat: { ...EVENTS, ...CONTENT, ...ORIGIN },
  interruptions: INTERRUPTIONS,
  tool_counts: { tool_name: EVENTS.tool_name, ...TOOL_COUNTS },
  token_stats: { model: EVENTS.model, ...TOKEN_STATS },
  error_rate: { model: EVENTS.model, ...ERROR_RATE },
  summary: {
    n_sessions: N_SESSIONS,
    ...pick(SESSIONS, 'n_events', 'n_turns', 'n_responses', 'n_tool_calls', 'n_errors'),
    ...pick(SESSIONS, 'n_api_errors', 'n_interruptions', 'n_compactions'),
    ...TOKENS,
    ...pick(SESSIONS, 'cost_total', 'n_unpriced', 'n_partial_usage', 'started_at', 'ended_at'),
  },
  ...ANALYSIS_VIEWS,
} as const satisfies Record<string, Columns>;

type ViewName = keyof typeof VIEWS;

export const VIEW_ROWS: Record<ViewName, string> = {
  user_messages: 'One row per prompt that a person typed',
  assistant_messages: 'One row per model response',
  tool_calls: 'One row per tool call, with its result',
  flat: 'One row per event that is not a replay, with its content and its session',
  interruptions: INTERRUPTIONS_ROW,
  tool_counts: 'Calls by tool',
  token_stats: 'Tokens and cost by model',
  error_rate: 'Failed tool calls by model',
  summary: 'One row of totals',
  ...ANALYSIS_VIEW_ROWS,
};
