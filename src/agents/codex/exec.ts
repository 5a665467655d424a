import type { Event } from '../../decode/event.js';
import type { Decoder, Format, Source } from '../../decode/legacy.js';
import type { Session } from '../../decode/session.js';
import type { Traits } from '../../decode/session-info.js';
import { totalTokens, type Usage } from '../../decode/usage.js';
import { contentOf, joinText, obj, required, str, toJson } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { describeItem } from './items.js';
import { readStatus } from './output.js';
import { codexUsage, growth } from './usage.js';

const TRAITS: Traits = {
  agent: 'codex',
  format: 'codex-exec',
  origin: 'stream',
  copiesAreFaithful: false,
  cannotRecord: ['interruption', 'compaction'],
};

const isHeader = (record: JsonObject) => record.type === 'thread.started' || record.type === 'session.created';

export const codexExec: Format = {
  name: 'Codex exec stream',
  agent: 'codex',
  detect: (record) =>
    // VT Code prints the same header, with an id of its own kind.
    (isHeader(record) &&
      ('thread_id' in record || 'session_id' in record) &&
      !str(record.thread_id)?.startsWith('session-')) ||
    (record.type === 'item.completed' && isObject(record.item)),
  open: (source) => new ExecDecoder(source),
};

/** `codex exec --json`: items as the screen would show them, and after each turn the thread's total so far. */
class ExecDecoder implements Decoder {
  private session: Session | null = null;
  private response: Event | null = null;
  private toolHasAnswered = false;
  private readonly started = new Set<unknown>();
  private total: Usage | null = null;
  private lastType: unknown;

  constructor(private readonly source: Source) {}

  push(record: JsonObject): void {
    const id = str(record.thread_id) ?? str(record.session_id);
    // A resumed run prints the same header, and its totals go on from the last run's.
    if (isHeader(record) && id !== this.session?.info.id) this.end();
    this.session ??= this.source.openSession({ traits: TRAITS, log_id: id, agent_name: 'codex' });
    const { session } = this;
    session.stamp = { source_line: this.source.line };
    switch (record.type) {
      case 'thread.started':
      case 'session.created':
      case 'turn.started':
        this.endResponse(session);
        this.started.clear();
        session.info.ending = 'open';
        break;
      case 'item.started':
      case 'item.updated':
      case 'item.completed':
        this.addItem(session, required(record, 'item'), record.type === 'item.completed');
        break;
      case 'turn.completed':
        this.addTotal(session, codexUsage(record.usage));
        session.info.ending = 'completed';
        break;
      case 'turn.failed':
        // An `error` line just before it has reported the same failure.
        session.add(this.lastType === 'error' ? 'meta' : 'api_error', {
          subtype: 'turn.failed',
          content_text: str(obj(record.error).message),
        });
        session.info.ending = 'error';
        break;
      case 'error':
        session.add('api_error', { subtype: 'error', content_text: str(record.message) });
        break;
      default:
        session.addUnknown(record);
    }
    this.lastType = record.type;
  }

  end(): void {
    this.session?.close();
    this.session = this.response = this.total = null;
  }

  private addItem(session: Session, item: JsonObject, isComplete: boolean): void {
    const subtype = str(item.type) ?? str(item.item_type);
    const tool = describeItem(item);
    if (tool) {
      const tool_call_id = str(item.id);
      if (!this.started.has(item.id)) {
        const response = this.currentResponse(session);
        response.stop_reason = 'tool_use';
        session.addCall(response, { subtype, tool_call_id, ...tool });
        this.started.add(item.id);
      }
      if (!isComplete) return;
      session.addResult({ subtype, tool_call_id, content_text: outputOf(item), ...readStatus(item) });
      this.started.delete(item.id);
      this.toolHasAnswered = true;
    } else if (!isComplete) return;
    else if (subtype === 'reasoning') {
      const response = this.currentResponse(session);
      response.thinking = joinText(response.thinking, str(item.text));
    } else if (subtype === 'agent_message' || subtype === 'assistant_message') {
      const response = this.currentResponse(session);
      response.content_text = joinText(response.content_text, str(item.text));
      response.stop_reason ??= 'end';
    } else if (subtype === 'error') session.add('meta', { subtype, content_text: str(item.message) });
    else session.addUnknown(item, subtype);
  }

  private currentResponse(session: Session): Event {
    if (this.toolHasAnswered) this.endResponse(session);
    this.response ??= session.hold('assistant_message', { subtype: 'response' });
    return this.response;
  }

  private endResponse(session: Session): void {
    session.release(this.response);
    this.response = null;
    this.toolHasAnswered = false;
  }

  private addTotal(session: Session, total: Usage | null): void {
    this.endResponse(session);
    if (!total) return;
    const added = growth(this.total, total);
    const usage = added ?? total;
    // A count that this total lacks has not gone back to zero: the next total will hold its growth.
    const earlier = added && this.total;
    const prompt = earlier && (total.usage_is_partial || total.input_tokens === null) ? earlier : total;
    this.total = {
      ...prompt,
      cache_read_tokens: Math.max(total.cache_read_tokens ?? 0, earlier?.cache_read_tokens ?? 0),
      output_tokens: total.output_tokens ?? earlier?.output_tokens ?? null,
      reasoning_tokens: total.reasoning_tokens ?? earlier?.reasoning_tokens ?? null,
    };
    if (!totalTokens(usage)) return;
    // With no earlier total to subtract, the figure may include runs that this stream did not see.
    const details = added ? null : toJson({ cumulative: true });
    session.add('usage', { subtype: 'remainder', running_total: totalTokens(total), details, ...usage });
  }
}

function outputOf(item: JsonObject): string | null {
  return (
    str(item.aggregated_output) ?? contentOf(obj(item.result).content).content_text ?? str(obj(item.error).message)
  );
}
