import { objectOf, requiredList } from '../decode/chat/cells.js';
import { eachMessage } from '../decode/chat/row.js';
import { Conversation } from '../decode/conversation.js';
import type { Decoder, Format, Source } from '../decode/format.js';
import type { Traits } from '../decode/session-info.js';
import { NO_USAGE, remainder, type Usage, usageOf } from '../decode/usage.js';
import { count, num, str, time } from '../decode/values.js';
import { plainName } from '../read/compressed-names.js';
import type { JsonObject } from '../read/json.js';
import { Messages } from './goose/messages.js';

const EXPORT: Traits = {
  agent: 'goose',
  format: 'goose-export',
  origin: 'native',
  copiesAreFaithful: true,
  cannotRecord: ['api_error', 'interruption'],
};
/** Before 1.10: a header, then one message on each line. */
const LINES: Traits = { ...EXPORT, format: 'goose-session' };

const isHeader = (record: JsonObject) =>
  typeof record.working_dir === 'string' &&
  ('conversation' in record || ('description' in record && !('type' in record)));

const isMessage = (record: JsonObject) =>
  typeof record.role === 'string' && 'created' in record && Array.isArray(record.content) && !('type' in record);

export const goose: Format = {
  name: 'goose',
  agent: 'goose',
  detect: (record) => isHeader(record) || isMessage(record),
  signature: /^\W*\{\s*"id":\s*"\d{8}_\d+",[^{]*"working_dir"/,
  open: (source) => new GooseDecoder(source),
};

interface Current {
  header: JsonObject;
  line: number;
  conversation: Conversation;
  messages: Messages;
}

class GooseDecoder implements Decoder {
  private current: Current | null = null;

  constructor(private readonly source: Source) {}

  push(record: JsonObject): void {
    const { source } = this;
    if (isHeader(record)) {
      this.end();
      const list = record.conversation ? requiredList(record, 'conversation') : null;
      const { conversation, messages } = this.open(record, list ? EXPORT : LINES);
      eachMessage(source, conversation, list ?? [], (message) => messages.push(message));
      return;
    }
    const { conversation, messages } = this.current ?? this.open({}, LINES);
    conversation.session.stamp = { source_line: source.line };
    if ('role' in record) messages.push(record);
    else conversation.session.addUnknown(record);
  }

  end(): void {
    if (!this.current) return;
    const { header, line, conversation, messages } = this.current;
    const { session } = conversation;
    this.current = null;
    session.stamp = { source_line: line, timestamp: messages.lastTime ?? session.info.created_at };
    this.source.attempt(line, () => conversation.addRemainder(restOf(header, messages.spent)));
    session.close();
  }

  private open(header: JsonObject, traits: Traits): Current {
    const parent_id = str(header.parent_session_id);
    const session = this.source.openSession({
      traits,
      log_id: str(header.id) ?? /([^/]+)\.jsonl$/.exec(plainName(this.source.name))?.[1] ?? null,
      agent_name: 'goose',
      title: str(header.name) ?? str(header.description),
      cwd: str(header.working_dir),
      created_at: time(header.created_at),
      parent_id,
      relation: header.session_type === 'sub_agent' ? 'subagent' : null,
    });
    session.stamp = { source_line: this.source.line };
    const conversation = new Conversation(session);
    conversation.model = str(objectOf(header.model_config).model_name);
    conversation.provider = str(header.provider_name);
    this.current = { header, line: this.source.line, conversation, messages: new Messages(conversation) };
    return this.current;
  }
}

/** The session's spend beyond its messages'. Counts without `accumulated` are of the last request alone. */
function restOf(header: JsonObject, spent: readonly Usage[]): Usage {
  const nested = objectOf(header.accumulated_usage);
  const field = (name: string) => count(nested, name) ?? count(header, `accumulated_${name}`);
  const total = usageOf({
    prompt: field('input_tokens'),
    cacheRead: field('cache_read_input_tokens') ?? field('cache_read_tokens'),
    cacheWrite: field('cache_write_input_tokens') ?? field('cache_write_tokens'),
    output: field('output_tokens'),
  });
  const cost = (num(header.accumulated_cost) ?? 0) - spent.reduce((sum, part) => sum + (part.cost ?? 0), 0);
  // Messages with no cost of their own will be given an estimate, which the total must not repeat.
  const isCostKnown = cost > 1e-9 && spent.every((part) => part.cost !== null);
  return { ...remainder(total ?? NO_USAGE, spent), cost: isCostKnown ? cost : null };
}
