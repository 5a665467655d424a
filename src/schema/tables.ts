// The one declaration of the tables. Parquet files, Arrow types, `tracetab schema` and docs/tables.md follow from it.
import type { Columns } from './column.js';

const TOKENS = {
  input_tokens: ['BIGINT', 'Prompt tokens that were neither read from the cache nor written to it'],
  cache_read_tokens: ['BIGINT', 'Prompt tokens read from the cache'],
  cache_write_tokens: ['BIGINT', 'Prompt tokens written to the cache. The three prompt columns add up to the prompt'],
  cache_write_1h_tokens: ['BIGINT', 'The share of `cache_write_tokens` cached for an hour'],
  output_tokens: ['BIGINT', 'All generated tokens, with reasoning'],
  reasoning_tokens: ['BIGINT', 'The share of `output_tokens` spent on reasoning'],
} as const satisfies Columns;

const SOURCE = {
  source_dataset: ['VARCHAR', 'Hub repository id; NULL for local files'],
  source_revision: ['VARCHAR', 'Hub commit; NULL for local files'],
  source_file: ['VARCHAR', 'Path in the repository, or a path that begins with the name of the local input'],
} as const satisfies Columns;

const KEY = {
  session_id: ['VARCHAR', 'The session'],
  seq: ['INTEGER', 'Position in the session: from 0, without gaps, in log order'],
} as const satisfies Columns;

const CANONICAL_MODEL = [
  'VARCHAR',
  'One name for `model` across dates, providers and regions, such as `claude-opus-4-5`',
] as const;

export const SESSIONS = {
  session_id: ['VARCHAR', "Unique and opaque. The log's id if that is globally unique, otherwise with `~` and a hash"],
  log_id: ['VARCHAR', 'The id written in the log'],
  agent: ['VARCHAR', 'The kind of log, such as `claude-code` or `atif`'],
  format: ['VARCHAR', 'The variant that was read, such as `codex-rollout`'],
  agent_name: ['VARCHAR', 'The program, as the log names it'],
  agent_version: ['VARCHAR', "That program's version"],
  parent_session_id: ['VARCHAR', 'The session that this one came from, which may not be in the dataset'],
  relation: ['VARCHAR', 'To the parent: `subagent`, `fork` or `continuation`'],
  parent_seq: ['INTEGER', "The parent's event at which this session began"],
  root_session_id: ['VARCHAR', 'Its topmost ancestor, which may not be in the dataset; itself if it has no parent'],
  ...SOURCE,
  model: ['VARCHAR', 'Model of the last response that is not a replay'],
  provider: ['VARCHAR', 'Provider of that response'],
  title: ['VARCHAR', 'Title given by the user or the agent'],
  cwd: ['VARCHAR', 'Working directory'],
  git_branch: ['VARCHAR', 'Git branch'],
  git_repo: ['VARCHAR', 'Git remote'],
  created_at: ['TIMESTAMPTZ', "The header's time, or else the first time in the file"],
  started_at: ['TIMESTAMPTZ', 'Time of the first event that is not a replay'],
  ended_at: ['TIMESTAMPTZ', 'Time of the last event that is not a replay'],
  ending: ['VARCHAR', '`completed`, `interrupted`, `error`, or `open` when the log stops in mid-turn'],
  n_events: ['BIGINT', 'Events, without replays'],
  n_turns: ['BIGINT', 'Prompts'],
  n_responses: ['BIGINT', 'Model responses'],
  n_tool_calls: ['BIGINT', 'Tool calls, without nested calls'],
  n_errors: ['BIGINT', 'Tool results whose outcome is `error`; NULL if there are results and none tells its outcome'],
  n_api_errors: ['BIGINT', 'Failed model requests; NULL if the format cannot record them'],
  n_interruptions: ['BIGINT', 'Turns that a person stopped; NULL if the format cannot record them'],
  n_compactions: ['BIGINT', 'Compactions; NULL if the format cannot record them'],
  ...TOKENS,
  cost_total: ['DOUBLE', 'Sum of `cost`, in US dollars'],
  n_unpriced: ['BIGINT', 'Events with tokens but no cost. If any, `cost_total` is a lower bound'],
  n_partial_usage: [
    'BIGINT',
    'Responses and compactions with partial or no usage. If any, the token sums are lower bounds',
  ],
  task: ['VARCHAR', "The task's name, from a row's own columns or a run's result file"],
  reward: ['DOUBLE', 'How well the run did, from the same. True is 1 and false is 0'],
  metadata: ['VARCHAR', "JSON: whatever else a row or a run's result holds, under its own names"],
  logged_facts: ['VARCHAR', 'Internal JSON that updates and merges need. Its shape may change'],
  tags: ['VARCHAR', 'JSON object of what `convert --set key=value` gave its input'],
  project: ['VARCHAR', "`owner/name` of the git remote, if a session in its folder tells it; else the folder's name"],
  canonical_model: CANONICAL_MODEL,
} as const satisfies Columns;

export const EVENTS = {
  ...KEY,
  prev_seq: ['INTEGER', 'The preceding event on its branch; NULL at a root'],
  cause_seq: ['INTEGER', 'For a call or an interruption, its response. For a result or a nested call, its call'],
  replaces: ['INTEGER[]', "Events that this one removes from the model's view"],
  turn: ['INTEGER', 'Prompts up to here, without replays; 0 before the first'],
  timestamp: ['TIMESTAMPTZ', 'When it was logged'],
  agent: ['VARCHAR', 'The kind of log, as in `sessions`'],
  type: ['VARCHAR', 'Kind of event, such as `user_message` or `tool_call`'],
  subtype: ['VARCHAR', "Usually the log's own name for the record"],
  author: ['VARCHAR', 'Who wrote a prompt: `human`, or `agent` for a parent agent'],
  role: ['VARCHAR', '`user`, `assistant`, `tool` or `system` as the model saw it; NULL if it never did'],
  event_id: ['VARCHAR', "The log's id for the record"],
  response_id: ['VARCHAR', "The provider's id for the response"],
  model: ['VARCHAR', "The model that answered, also on that response's calls and results"],
  provider: ['VARCHAR', "That model's provider"],
  service_tier: [
    'VARCHAR',
    '`standard`, `fast`, `priority`, `flex` or `batch`, where the log tells. Estimates follow it',
  ],
  inference_region: [
    'VARCHAR',
    'Where the model ran, such as `us` or `global`, where the log tells. Estimates follow it',
  ],
  stop_reason: ['VARCHAR', '`end`, `tool_use`, `length`, `aborted` or `error`'],
  tool_call_id: ['VARCHAR', "The log's id for a call. Ids repeat or are missing: join on `cause_seq`"],
  tool_name: ['VARCHAR', 'Tool name, on calls and results'],
  tool_kind: ['VARCHAR', '`shell`, `read`, `edit`, `search`, `web`, `agent`, `plan`, `mcp` or `other`'],
  outcome: ['VARCHAR', '`ok`, `error` (a non-zero exit is one), `declined` or `cancelled`; NULL if nothing tells'],
  is_error: ['BOOLEAN', 'On results: true for `error`, false for `ok`, otherwise NULL'],
  exit_code: ['BIGINT', "A command's exit status"],
  duration_ms: ['BIGINT', 'How long a tool ran, as logged or from timestamps'],
  ...TOKENS,
  usage_is_partial: [
    'BOOLEAN',
    'The log lacks the final count of this response or compaction, so its tokens are a lower bound',
  ],
  cost: ['DOUBLE', 'US dollars'],
  cost_source: ['VARCHAR', '`logged` by the agent or `estimated` from list prices'],
  is_inherited: ['BOOLEAN', 'The log marks it as copied from another session'],
  is_replay: ['BOOLEAN', 'It was copied from another session, so it has no tokens or cost here'],
  logged_usage: ['VARCHAR', "JSON: the row's tokens and cost as logged, if the columns differ, as on a replay"],
  is_active: ['BOOLEAN', "On the branch that ends in the session's last event"],
  n_chars: ['BIGINT', "Code points in `content_text`, or in a call's `tool_input`"],
  source_line: ['BIGINT', 'Line of `source_file` on which it starts, from 1'],
  ordinal: ['BIGINT', "The log's number for the record. A fork's log may use it to say where it began"],
  running_total: ['BIGINT', "The log's running token count, used to match responses that have no id. Never sum it"],
  canonical_model: CANONICAL_MODEL,
  follows_bad_line: ['BOOLEAN', 'A line or a message that could not be decoded lies between it and the event before'],
} as const satisfies Columns;

export const CONTENT = {
  ...KEY,
  content_text: ['VARCHAR', 'The whole prompt, answer, tool output, summary or injected text'],
  thinking: ['VARCHAR', 'Readable reasoning, without signatures or encrypted parts'],
  tool_input: ['VARCHAR', 'JSON object of a call\'s arguments. Free text is `{"input": "..."}`'],
  details: ['VARCHAR', "JSON: a result's structured extras, tool schemas, or an `unknown` record"],
  n_images: ['INTEGER', 'Pictures that were left out'],
  n_attachments: ['INTEGER', 'Other files that the model was given and that were left out: documents, sound and video'],
} as const satisfies Columns;

export const FILES = {
  ...SOURCE,
  format: ['VARCHAR', 'Format of its first session'],
  bytes: ['BIGINT', 'Size as stored'],
  etag: ['VARCHAR', 'Hub blob id, or size and modification time'],
  status: ['VARCHAR', '`converted`, `duplicate`, `sidecar`, `skipped` or `failed`'],
  reason: ['VARCHAR', 'Why it was skipped or failed, or what was wrong with its first bad line'],
  n_sessions: ['BIGINT', 'Sessions in the dataset that come from it'],
  n_duplicates: ['BIGINT', 'Sessions of it that were dropped as duplicates'],
  duplicate_of: [
    'VARCHAR',
    '`source_file` of the copy that was kept, after its `source_dataset` and a slash if that is another repository',
  ],
  n_lines: ['BIGINT', 'Lines of a log, after decompression'],
  n_bad_lines: ['BIGINT', 'Lines that could not be decoded'],
  first_bad_line: ['BIGINT', 'The first of them, from 1'],
  n_unknown: ['BIGINT', 'Records that became `unknown` events'],
  sidecars: ['VARCHAR', 'JSON: the sidecars that were looked for, so that an update can tell when they change'],
  checksum: ['VARCHAR', 'Length and CRC-32 of what was read, by which an update knows a log that has only grown'],
  read_by: ['VARCHAR', 'The version of tracetab that read it'],
  part: ['VARCHAR', 'JSON: what was found in this part of a file that shards share. NULL once all are merged'],
} as const satisfies Columns;

export const TABLES = { sessions: SESSIONS, events: EVENTS, content: CONTENT, files: FILES } as const;
export type TableName = keyof typeof TABLES;
export const TABLE_NAMES = Object.keys(TABLES) as TableName[];

export const TABLE_ROWS: Record<TableName, string> = {
  sessions: 'One row per session, sub-agent or fork. Counts and sums leave out replays and children',
  events: 'One row per thing that happened',
  content: 'The text of each event that has any',
  files: 'One row per input file',
};
