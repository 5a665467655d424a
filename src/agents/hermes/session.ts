import { objectOf, requiredList, requiredMessage } from '../../decode/chat/cells.js';
import { readTools } from '../../decode/chat/message.js';
import { withConversation } from '../../decode/chat/row.js';
import type { Decoder, Format, Source } from '../../decode/format.js';
import type { Relation, Traits } from '../../decode/session-info.js';
import { type Usage, usageOf } from '../../decode/usage.js';
import { count, num, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { addHistory, isSummary, type StoredMessage } from './history.js';

const EXPORT: Traits = {
  agent: 'hermes',
  format: 'hermes-export',
  origin: 'native',
  copiesAreFaithful: true,
  cannotRecord: ['api_error', 'interruption'],
};
const SESSION_FILE: Traits = { ...EXPORT, format: 'hermes-session' };
const STORE_ROWS: Traits = { ...EXPORT, format: 'hermes-messages' };

/** How many sessions may be interleaved in a dump of the `messages` table. */
const MAX_INTERLEAVED = 64;

const isExport = (row: JsonObject) => 'messages' in row && 'id' in row && 'source' in row && Boolean(row.started_at);
const isSessionFile = (row: JsonObject) => 'messages' in row && 'session_id' in row && Boolean(row.session_start);
const isStoreRow = (row: JsonObject) =>
  typeof row.role === 'string' &&
  typeof row.session_id === 'string' &&
  typeof row.id === 'number' &&
  ('active' in row || 'observed' in row || 'token_count' in row);

export const hermes: Format = {
  name: 'Hermes',
  agent: 'hermes',
  detect: (record) => isExport(record) || isSessionFile(record) || isStoreRow(record),
  signature: /^\W*\{\s*"id":\s*"\d{8}_\d{6}_\w+",\s*"source"/,
  open: (source) => new HermesDecoder(source),
};

class HermesDecoder implements Decoder {
  /** Loose messages by session. What a compaction did to them shows only in later ones, so they wait. */
  private readonly loose = new Map<unknown, StoredMessage[]>();

  constructor(private readonly source: Source) {}

  push(record: JsonObject): void {
    const { source, loose } = this;
    const { line } = source;
    if ('role' in record && 'session_id' in record) {
      const messages = loose.get(record.session_id) ?? [];
      messages.push({ raw: record, line });
      loose.delete(record.session_id);
      loose.set(record.session_id, messages);
      for (const oldest of loose.keys()) {
        if (loose.size <= MAX_INTERLEAVED) break;
        this.flush(oldest);
      }
      return;
    }
    const messages: StoredMessage[] = [];
    for (const value of requiredList(record, 'messages')) {
      source.attempt(line, () => messages.push({ raw: requiredMessage(value), line }));
    }
    addSession(source, record, messages, isSessionFile(record) ? SESSION_FILE : EXPORT);
  }

  end(): void {
    for (const id of this.loose.keys()) this.flush(id);
  }

  private flush(id: unknown): void {
    addSession(this.source, { id }, this.loose.get(id) ?? [], STORE_ROWS);
    this.loose.delete(id);
  }
}

function addSession(source: Source, row: JsonObject, messages: StoredMessage[], traits: Traits): void {
  const config = objectOf(row.model_config);
  const parent_id = str(row.parent_session_id);
  const header = {
    traits,
    log_id: str(row.id) ?? str(row.session_id),
    agent_name: 'hermes',
    title: str(row.title),
    cwd: str(row.cwd) ?? str(config.cwd),
    git_branch: str(row.git_branch),
    created_at: time(row.started_at ?? row.session_start),
    parent_id,
    relation: parent_id ? relationOf(row, config, messages) : null,
  };
  const line = messages[0]?.line ?? source.line;
  withConversation(
    source,
    header,
    (conversation) => {
      const { session } = conversation;
      conversation.model = str(row.model);
      conversation.provider = str(row.billing_provider);
      conversation.setSystemPrompt(str(row.system_prompt));
      session.setTools(readTools(row.tools));
      addHistory(source, conversation, messages);
      session.stamp = { source_line: line, timestamp: session.stamp.timestamp ?? header.created_at };
      conversation.addRemainder(totalOf(row));
    },
    line,
  );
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
