// Files of one chat message a line: Kimi CLI's context file, and what either program prints as `stream-json`.

import { posix } from 'node:path';
import type { Decoder, Format, Source } from '../../decode/legacy.js';
import type { Session } from '../../decode/session.js';
import type { Traits } from '../../decode/session-info.js';
import { Strays } from '../../decode/strays.js';
import { contentOf, detailsOf, list, obj, str } from '../../decode/values.js';
import { plainName } from '../../read/compressed-names.js';
import type { JsonObject } from '../../read/json.js';
import { describeFolder, reasonToSkipContext } from './cli-folder.js';
import { addResponse, addToolMessage, injectionTag } from './messages.js';

const STREAM: Traits = {
  agent: 'kimi',
  format: 'kimi-stream',
  origin: 'stream',
  copiesAreFaithful: true,
  cannotRecord: ['interruption', 'compaction'],
};
/** Ranked as a stream, so that it gives way to the session's wire file wherever that lies. */
const CONTEXT: Traits = {
  ...STREAM,
  format: 'kimi-cli-context',
  cannotRecord: ['api_error', 'interruption', 'compaction'],
};

const CONTEXT_ROLES = new Set<unknown>(['_system_prompt', '_checkpoint', '_usage']);
const ENVELOPE = new Set(['role', 'type', 'content', 'error_message']);
const SUMMARY = '<system>Previous context has been compacted';

/** A bare chat message could be anyone's. It is Kimi CLI's if it has a `think` part or that program's note on a result. */
function isCliMessage({ role, content, tool_call_id }: JsonObject): boolean {
  const first = obj(list(content)[0]);
  if (role === 'assistant') return first.type === 'think' && typeof first.think === 'string';
  return role === 'tool' && tool_call_id !== undefined && (str(first.text ?? content) ?? '').startsWith('<system>');
}

export const kimiChat: Format = {
  name: 'Kimi messages',
  agent: 'kimi',
  detect: (record) =>
    CONTEXT_ROLES.has(record.role) ||
    (record.role === 'meta' && typeof record.type === 'string') ||
    isCliMessage(record),
  open(source) {
    const reason = reasonToSkipContext(source);
    if (!reason) return new ChatDecoder(source);
    source.explainSkip(reason);
    return { push() {}, end() {} };
  },
};

class ChatDecoder implements Decoder {
  private session: Session | null = null;
  private ownsFolder = true;
  private hasMessages = false;
  private readonly strays: Strays;

  constructor(private readonly source: Source) {
    this.strays = new Strays(source);
  }

  push(record: JsonObject): void {
    const { role, type } = record;
    if (!this.session && role === undefined) {
      this.strays.keep(record);
      return;
    }
    const startsContext = role === '_system_prompt' || (role === '_checkpoint' && record.id === 0);
    if (type === 'system.version' || (startsContext && this.hasMessages)) this.end();
    const session = this.session ?? this.open(role);
    session.stamp = { source_line: this.source.line };
    if (session.info.agent_name === null && isCliMessage(record)) session.info.agent_name = 'kimi-cli';
    this.hasMessages ||= !CONTEXT_ROLES.has(role);

    if (role === 'meta') this.addMeta(session, record);
    else if (role === 'user') addUserMessage(session, record);
    else if (role === 'assistant') addResponse(session, record);
    else if (role === 'tool') addToolMessage(session, record, session.info.agent_name === 'kimi-cli' ? false : null);
    else if (role === '_system_prompt') session.setSystemPrompt(str(record.content));
    else if (!CONTEXT_ROLES.has(role)) session.addUnknown(record, str(role) ?? str(type));
  }

  end(): void {
    this.session?.close();
    this.session = null;
    this.hasMessages = false;
  }

  private open(role: unknown): Session {
    const { source } = this;
    // A stream holds no prompts.
    const isContext =
      CONTEXT_ROLES.has(role) || role === 'user' || posix.basename(plainName(source.name)) === 'context.jsonl';
    this.session = source.openSession(
      isContext
        ? { traits: CONTEXT, agent_name: 'kimi-cli', ...(this.ownsFolder && describeFolder(source)) }
        : { traits: STREAM },
    );
    this.ownsFolder = false;
    this.strays.flushInto(this.session);
    return this.session;
  }

  private addMeta(session: Session, record: JsonObject): void {
    const { info } = session;
    const subtype = str(record.type);
    info.agent_name = 'kimi-code';
    if (subtype === 'system.version') info.agent_version = str(record.version);
    else if (subtype === 'turn.step.retrying') {
      const details = detailsOf(record, ENVELOPE);
      session.add('api_error', { subtype, content_text: str(record.error_message), details });
    } else if (subtype === 'session.resume_hint') {
      // Only this last line names the session.
      info.id = info.log_id = str(record.session_id);
      this.end();
    } else session.addUnknown(record);
  }
}

function addUserMessage(session: Session, message: JsonObject): void {
  const content = contentOf(message.content);
  const tag = injectionTag(content.content_text);
  const type = content.content_text?.startsWith(SUMMARY) ? 'compaction' : tag ? 'context' : 'user_message';
  session.add(type, { subtype: tag ?? 'user', ...content });
}
