// The columns of the view in duckdb/views/interruptions.sql.
import type { Columns } from './column.js';
import { EVENTS, SESSIONS } from './tables.js';

const { session_id, seq, turn, timestamp, source_line } = EVENTS;
const { agent, source_dataset, source_file, cwd, git_repo, root_session_id, task, reward } = SESSIONS;

export const INTERRUPTIONS = {
  ...{ session_id, seq, turn, timestamp, source_line },
  is_refusal: ['BOOLEAN', 'The person refused a call and typed why, rather than stopping the turn'],
  model: ['VARCHAR', 'The model that was stopped; NULL if it had not begun to answer'],
  tool_name: ['VARCHAR', 'The first call that was cut off or refused; NULL if none was'],
  tool_kind: ['VARCHAR', "That call's kind"],
  prompt_seq: ['INTEGER', '`seq` of the prompt before'],
  prompt: ['VARCHAR', 'The prompt before'],
  next_seq: ['INTEGER', '`seq` of `next_prompt`'],
  next_prompt: ['VARCHAR', "A refusal's words, or the next typed prompt within three turns that is no slash command"],
  ...{ agent, source_dataset, source_file, cwd, git_repo, root_session_id, task, reward },
} as const satisfies Columns;

export const INTERRUPTIONS_ROW = 'One row per time a person stopped the agent, or refused a call in words';
