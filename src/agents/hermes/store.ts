// Every query on Hermes's `state.db`. It gives each session in the shape of an export.
import { hasColumns, type SqliteStore, selectList, sessionIdsIn, text } from '../../decode/database.js';

const SESSION_TEXTS = `source title cwd git_branch parent_session_id model model_config billing_provider system_prompt
  system_prompt_hash`.split(/\s+/);
const SESSION_NUMBERS = `started_at input_tokens cache_read_tokens cache_write_tokens output_tokens reasoning_tokens
  actual_cost_usd estimated_cost_usd`.split(/\s+/);
const MESSAGE_TEXTS = 'role content tool_calls tool_call_id tool_name finish_reason reasoning reasoning_content'.split(
  ' ',
);
const MESSAGE_NUMBERS = ['id', 'timestamp', 'active', 'compacted'];

/** Later releases store each system prompt once, for all the sessions that have it. */
const SHARED_PROMPT = `SELECT ${text('prompt')} FROM system_prompts WHERE hash = ?`;

export const store: SqliteStore = {
  name: 'a Hermes store',
  tables: "Hermes's sessions and messages",
  open(database) {
    if (!hasColumns(database, 'sessions', 'id', 'source', 'started_at')) return null;
    if (!hasColumns(database, 'messages', 'id', 'session_id', 'role', 'content', 'tool_calls', 'timestamp'))
      return null;
    const sharesPrompts = hasColumns(database, 'system_prompts', 'hash', 'prompt');
    const header = `SELECT ${selectList(database, 'sessions', SESSION_TEXTS, SESSION_NUMBERS)} FROM sessions WHERE id = ?`;
    const messages = `
      SELECT ${selectList(database, 'messages', MESSAGE_TEXTS, MESSAGE_NUMBERS)}
      FROM messages m WHERE session_id = ? ORDER BY m.id`;
    return {
      sessionIds: () => sessionIdsIn(database, 'messages', 'id'),
      *session(id) {
        const row = database.row(header, id) ?? {};
        const shared =
          sharesPrompts && row.system_prompt_hash ? database.row(SHARED_PROMPT, row.system_prompt_hash) : null;
        const system_prompt = shared?.prompt ?? row.system_prompt;
        yield { hermesSession: { ...row, id, system_prompt, messages: [...database.rows(messages, id)] } };
      },
    };
  },
};
