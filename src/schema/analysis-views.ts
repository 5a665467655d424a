// The columns of the views in duckdb/views/meters.sql and sessions.sql.
import type { Columns } from './column.js';
import { CONTENT, EVENTS, SESSIONS } from './tables.js';

const { session_id, seq, turn, timestamp, source_line, agent, model, tool_name, tool_kind } = EVENTS;
const TOOL_EVENT = { session_id, seq, turn, timestamp, source_line, agent, model, tool_name, tool_kind };

const inTree = <Type extends 'BIGINT' | 'DOUBLE'>(type: Type, column: string) =>
  [type, `\`${column}\` of the session and its descendants`] as const;
const share = (kind: string) => ['DOUBLE', `Fraction of the calls that are of kind \`${kind}\``] as const;

export const ANALYSIS_VIEWS = {
  tool_outputs: {
    ...TOOL_EVENT,
    n_chars: ['BIGINT', 'Code points in the output'],
    estimated_tokens: ['BIGINT', '`n_chars` over 4, rounded up'],
    sha256: [
      'VARCHAR',
      'Hash of the output without what changes on every call, such as chunk ids; NULL if it had media or no text',
    ],
    is_truncated: ['BOOLEAN', "It holds an agent's notice that part was cut"],
    n_resent: ['BIGINT', 'Model requests that sent it again, after the first'],
  },
  memory_turns: {
    session_id,
    turn: ['INTEGER', "From 1: the log's own turns if it marks them, otherwise prompts"],
    timestamp: ['TIMESTAMPTZ', 'When the turn began'],
    agent,
    n_injections: ['BIGINT', 'Messages from Hindsight in the turn'],
    status: ['VARCHAR', '`confirmed`, `unknown_wrapper`, `empty` or `none`: the first that fits any of those messages'],
  },
  session_tree: {
    session_id,
    parent_session_id: SESSIONS.parent_session_id,
    root_session_id: SESSIONS.root_session_id,
    relation: SESSIONS.relation,
    depth: ['INTEGER', 'Steps up to the root; 0 without a parent'],
    parent_seq: SESSIONS.parent_seq,
    spawn_tool_name: ['VARCHAR', "The tool of the parent's call that started this sub-agent"],
    spawn_tool_call_id: ['VARCHAR', "The log's id for that call"],
    spawn_tool_input: ['VARCHAR', "JSON object of that call's arguments"],
    agent,
    model: SESSIONS.model,
    title: SESSIONS.title,
    started_at: SESSIONS.started_at,
    ended_at: SESSIONS.ended_at,
    ending: SESSIONS.ending,
    last_answer: ['VARCHAR', 'The last response on the active branch that has text and is not a replay'],
    structured_result: ['VARCHAR', 'JSON: the arguments of its last `StructuredOutput` or `complete_task` call'],
    n_tool_calls: SESSIONS.n_tool_calls,
    n_errors: SESSIONS.n_errors,
    output_tokens: SESSIONS.output_tokens,
    cost_total: SESSIONS.cost_total,
    n_unpriced: SESSIONS.n_unpriced,
    n_partial_usage: SESSIONS.n_partial_usage,
    n_descendants: ['BIGINT', 'Sub-agents, forks and continuations below it, at any depth'],
    tree_n_tool_calls: inTree('BIGINT', 'n_tool_calls'),
    tree_n_errors: inTree('BIGINT', 'n_errors'),
    tree_input_tokens: inTree('BIGINT', 'input_tokens'),
    tree_cache_read_tokens: inTree('BIGINT', 'cache_read_tokens'),
    tree_cache_write_tokens: inTree('BIGINT', 'cache_write_tokens'),
    tree_output_tokens: inTree('BIGINT', 'output_tokens'),
    tree_n_unpriced: inTree('BIGINT', 'n_unpriced'),
    tree_n_partial_usage: inTree('BIGINT', 'n_partial_usage'),
    tree_cost_total: inTree('DOUBLE', 'cost_total'),
  },
  retry_loops: {
    ...TOOL_EVENT,
    seq: ['INTEGER', 'The first call that failed'],
    tool_input: CONTENT.tool_input,
    last_seq: ['INTEGER', 'The last call that failed'],
    n_failures: ['BIGINT', 'Times that it failed without succeeding in between'],
    n_calls_between: ['BIGINT', 'Other calls between the first failure and the last; 0 if nothing else was tried'],
    is_resolved: ['BOOLEAN', 'The same call succeeded later'],
  },
  tool_latency: {
    tool_name,
    n_timed: ['BIGINT', 'Results with a duration that were neither declined nor cancelled'],
    median_ms: ['DOUBLE', 'Median of `duration_ms`'],
    p95_ms: ['DOUBLE', 'Its 95th percentile, interpolated'],
    max_ms: ['BIGINT', 'The longest'],
    total_ms: ['BIGINT', 'The sum'],
  },
  session_features: {
    session_id,
    n_turns: ['BIGINT', 'Prompts. Like every column here, it covers only the first turns'],
    n_responses: SESSIONS.n_responses,
    n_tool_calls: SESSIONS.n_tool_calls,
    n_errors: SESSIONS.n_errors,
    calls_per_response: ['DOUBLE', '`n_tool_calls` over `n_responses`'],
    chars_per_prompt: ['DOUBLE', 'Mean length of a prompt'],
    chars_per_response: ['DOUBLE', "Mean length of a response's text"],
    chars_per_call: ['DOUBLE', "Mean length of a call's arguments"],
    tokens_per_response: ['DOUBLE', 'Mean `output_tokens` of a response'],
    shell_share: share('shell'),
    read_share: share('read'),
    edit_share: share('edit'),
    search_share: share('search'),
    web_share: share('web'),
    agent_share: share('agent'),
    plan_share: share('plan'),
    mcp_share: share('mcp'),
    other_share: share('other'),
  },
} as const satisfies Record<string, Columns>;

export const ANALYSIS_VIEW_ROWS: Record<keyof typeof ANALYSIS_VIEWS, string> = {
  tool_outputs: 'One row per tool result, with its size and hash',
  memory_turns: 'One row per turn, with whether the Hindsight memory plugin added anything to it',
  session_tree: 'One row per session, with its place in its family and totals over its descendants',
  retry_loops: 'One row each time that the same call failed three times or more',
  tool_latency: 'How long calls took, by tool',
  session_features: 'One row per session, describing its first two turns',
};
