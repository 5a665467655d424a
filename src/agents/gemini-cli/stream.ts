import type { Event } from '../../decode/event.js';
import type { Decoder, Format, Source } from '../../decode/legacy.js';
import type { Session } from '../../decode/session.js';
import type { Traits } from '../../decode/session-info.js';
import type { Usage } from '../../decode/usage.js';
import { count, obj, str, time, toolInput } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { answeredBy, geminiUsage } from './parts.js';
import { outcomeOf, SHELL } from './results.js';

const TRAITS: Traits = {
  agent: 'gemini-cli',
  format: 'gemini-cli-stream',
  origin: 'stream',
  copiesAreFaithful: false,
  cannotRecord: ['interruption', 'compaction'],
};

/** `--output-format json` prints only the final answer and the totals. */
const isSummary = (record: JsonObject) =>
  record.type === undefined && isObject(obj(record.stats).models) && isObject(obj(record.stats).tools);

export const geminiStream: Format = {
  name: 'Gemini CLI stream',
  agent: 'gemini-cli',
  detect: (record) =>
    (record.type === 'init' && 'session_id' in record && 'model' in record && 'timestamp' in record) ||
    (record.type === 'tool_use' && 'tool_id' in record && 'tool_name' in record && 'parameters' in record) ||
    (record.type === 'message' && record.delta === true && record.role === 'assistant') ||
    (record.type === 'result' && 'status' in record && 'total_tokens' in obj(record.stats)) ||
    isSummary(record),
  open: (source) => new StreamDecoder(source),
};

/** `--output-format stream-json`: text in pieces, calls and results, and at the end the totals of the run. */
class StreamDecoder implements Decoder {
  private session: Session | null = null;
  private model: string | null = null;
  private response: Event | null = null;

  constructor(private readonly source: Source) {}

  push(record: JsonObject): void {
    const id = str(record.session_id);
    if ((record.type === 'init' || isSummary(record)) && (!id || id !== this.session?.info.id)) this.end();
    const timestamp = time(record.timestamp);
    this.session ??= this.source.openSession({
      traits: TRAITS,
      log_id: id,
      agent_name: 'gemini-cli',
      created_at: timestamp,
    });
    const { session } = this;
    session.stamp = { source_line: this.source.line, timestamp };
    switch (isSummary(record) ? 'summary' : record.type) {
      case 'init':
        this.endResponse(session);
        // `auto` stands for whichever model a router picks.
        this.model = str(record.model)?.startsWith('auto') ? null : str(record.model);
        session.info.ending = 'open';
        break;
      case 'message':
        if (record.role === 'user') {
          this.endResponse(session);
          session.add('user_message', { subtype: 'message', content_text: str(record.content) });
        } else this.addText(session, record.content);
        break;
      case 'tool_use':
        this.addCall(session, record);
        break;
      case 'tool_result':
        this.addResult(session, record);
        break;
      case 'error':
        session.add('meta', { subtype: str(record.severity) ?? 'error', content_text: str(record.message) });
        break;
      case 'summary':
        this.addText(session, record.response);
        this.finish(session, record);
        break;
      case 'result':
        this.finish(session, record);
        break;
      default:
        session.addUnknown(record);
    }
  }

  end(): void {
    this.session?.close();
    this.session = this.response = this.model = null;
  }

  private currentResponse(session: Session): Event {
    this.response ??= session.hold('assistant_message', { subtype: 'message', ...answeredBy(this.model) });
    return this.response;
  }

  private endResponse(session: Session): void {
    session.release(this.response);
    this.response = null;
  }

  private addText(session: Session, piece: unknown): void {
    if (!str(piece)) return;
    const response = this.currentResponse(session);
    response.content_text = `${response.content_text ?? ''}${piece}`;
  }

  private addCall(session: Session, record: JsonObject): void {
    const tool_input = toolInput(record.parameters);
    const response = this.currentResponse(session);
    response.stop_reason = 'tool_use';
    const ids = { tool_call_id: str(record.tool_id), tool_name: str(record.tool_name) };
    session.addCall(response, { subtype: 'tool_use', ...ids, tool_input });
  }

  private addResult(session: Session, record: JsonObject): void {
    this.endResponse(session);
    const tool_call_id = str(record.tool_id);
    const error = str(obj(record.error).message);
    const content_text = str(record.output) ?? error;
    // A command that fails has the status `success` too, and the stream leaves out its exit code.
    const isUntold = record.status === 'success' && session.pendingCall(tool_call_id)?.tool_name === SHELL;
    const outcome = isUntold ? null : outcomeOf(record.status, error ?? content_text ?? '');
    session.addResult({ subtype: 'tool_result', tool_call_id, content_text, outcome });
  }

  private finish(session: Session, record: JsonObject): void {
    const stats = obj(record.stats);
    const models = Object.entries(obj(stats.models));
    const totals = (models.length ? models : [[this.model, stats] as const]).map(([model, counts]) => ({
      model,
      usage: totalOf(obj(counts)),
    }));
    const error = obj(record.error);
    const wasStopped = error.type === 'FatalCancellationError';
    const failed = record.status === 'error' || isObject(record.error);
    if (this.response && !failed) this.response.stop_reason ??= 'end';
    this.endResponse(session);
    if (failed) {
      // The CLI's own reasons to give up, such as its turn limit, are named `Fatal...`.
      const type = wasStopped ? 'interruption' : str(error.type)?.startsWith('Fatal') ? 'meta' : 'api_error';
      session.add(type, { subtype: str(error.type) ?? 'error', content_text: str(error.message) });
    }
    for (const { model, usage } of totals) {
      if (usage) session.add('usage', { subtype: 'remainder', ...answeredBy(model), ...usage });
    }
    session.info.ending = wasStopped ? 'interrupted' : failed ? 'error' : 'completed';
  }
}

function totalOf(counts: JsonObject): Usage | null {
  if (isObject(counts.tokens)) {
    return geminiUsage({ ...counts.tokens, input: counts.tokens.prompt, output: counts.tokens.candidates });
  }
  const input = count(counts, 'input_tokens');
  const output = count(counts, 'output_tokens');
  const total = count(counts, 'total_tokens');
  // Reasoning has no count of its own. It is what the total holds beyond the other two.
  const thoughts = total === null || input === null || output === null ? null : Math.max(0, total - input - output);
  return geminiUsage({ input, output, thoughts, cached: counts.cached });
}
