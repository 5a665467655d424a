import { join } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { objectOf, requiredList, requiredMessage } from '../../decode/chat/cells.js';
import { readTools } from '../../decode/chat/message.js';
import type { Conversation } from '../../decode/conversation.js';
import type { Log } from '../../decode/log.js';
import type { Relation } from '../../decode/session-info.js';
import { type Usage, usageOf } from '../../decode/usage.js';
import { count, num, obj, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { addHistory, isSummary, type StoredMessage } from './history.js';
import { store } from './store.js';

/** How many sessions may be interleaved in a dump of the `messages` table. */
const MAX_INTERLEAVED = 64;

const isExport = (row: JsonObject) => 'messages' in row && 'id' in row && 'source' in row && Boolean(row.started_at);
const isSessionFile = (row: JsonObject) => 'messages' in row && 'session_id' in row && Boolean(row.session_start);
const isStoreRow = (row: JsonObject) =>
  typeof row.role === 'string' &&
  typeof row.session_id === 'string' &&
  typeof row.id === 'number' &&
  ('active' in row || 'observed' in row || 'token_count' in row);

export const hermes = defineAgent({
  agent: 'hermes',
  label: 'Hermes',
  tools: { search: 'search_files', web: 'browser_navigate web_extract', agent: 'delegate_task' },
  locations({ setting, home }) {
    const root = setting('HERMES_HOME') ?? join(home, '.hermes');
    return ['sessions', 'state.db', 'profiles/*/sessions', 'profiles/*/state.db'].map((path) => join(root, path));
  },
  sqlite: store,
  records: ['compaction'],
  longLists: ['messages'],
  detect: (record) => isExport(record) || isSessionFile(record) || isStoreRow(record) || 'hermesSession' in record,
  signature: /^\W*\{\s*"id":\s*"\d{8}_\d{6}_\w+",\s*"source"/,
  open(log) {
    // Loose messages by session. What a compaction did to them shows only in later ones, so they wait.
    const loose = new Map<unknown, StoredMessage[]>();
    const keepAtMost = (size: number) => {
      for (const [id, messages] of loose) {
        if (loose.size <= size) return;
        loose.delete(id);
        addSession(log, { id }, messages, 'hermes-messages');
      }
    };
    log.onEnd = () => keepAtMost(0);
    return (record) => {
      const { line } = log.file;
      if ('role' in record && 'session_id' in record) {
        const messages = loose.get(record.session_id) ?? [];
        messages.push({ raw: record, line });
        loose.delete(record.session_id);
        loose.set(record.session_id, messages);
        return keepAtMost(MAX_INTERLEAVED);
      }
      const messages: StoredMessage[] = [];
      const row = record.hermesSession ? obj(record.hermesSession) : record;
      for (const value of requiredList(row, 'messages'))
        log.file.attempt(line, () => messages.push({ raw: requiredMessage(value), line }));
      const format = record.hermesSession ? 'hermes-sqlite' : isSessionFile(row) ? 'hermes-session' : 'hermes-export';
      addSession(log, row, messages, format);
    };
  },
});

function addSession(log: Log, row: JsonObject, messages: StoredMessage[], format: string): void {
  const config = objectOf(row.model_config);
  const header = {
    id: str(row.id) ?? row.session_id,
    title: row.title,
    cwd: str(row.cwd) ?? config.cwd,
    gitBranch: row.git_branch,
    createdAt: time(row.started_at ?? row.session_start),
    parentId: row.parent_session_id,
    relation: str(row.parent_session_id) ? relationOf(row, config, messages) : null,
    model: row.model,
    provider: row.billing_provider,
  };
  const line = messages[0]?.line ?? log.file.line;
  const decode = (chat: Conversation) => {
    chat.messages.setSystemPrompt(str(row.system_prompt));
    chat.session.setTools(readTools(row.tools));
    addHistory(chat, messages);
    chat.at({ line, timestamp: chat.session.stamp.timestamp ?? header.createdAt }).total(totalOf(row));
  };
  log.whole(header, decode, { format, line });
}

/** The link to a parent is the same for a delegate, a branch, and a session that was split when it was compacted. */
function relationOf(row: JsonObject, config: JsonObject, messages: StoredMessage[]): Relation | null {
  if (config._delegate_from || row.source === 'subagent') return 'subagent';
  if (config._branched_from) return 'fork';
  return messages.some(({ raw }) => isSummary(raw)) ? 'continuation' : null;
}

function totalOf(row: JsonObject): Usage | null {
  return usageOf({
    input: count(row, 'input_tokens'),
    cacheRead: count(row, 'cache_read_tokens'),
    cacheWrite: count(row, 'cache_write_tokens'),
    output: count(row, 'output_tokens'),
    reasoning: count(row, 'reasoning_tokens'),
    cost: num(row.actual_cost_usd) || num(row.estimated_cost_usd),
  });
}
