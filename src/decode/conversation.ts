// What decoders report to. Each verb takes values as the log has them, and then any columns that the decoder knows more of.
import type { JsonObject } from '../read/json.js';
import { Messages } from './chat/messages.js';
import type { Event, EventFields, Outcome } from './event.js';
import { type Header, infoOf } from './header.js';
import type { LogFile } from './log-file.js';
import type { Session } from './session.js';
import { remainder, totalTokens, type Usage, usageOf } from './usage.js';
import { BadRecord, count, int, num, obj, objects, str, time, toolInput } from './values.js';

export interface Said {
  /** ISO text, or seconds or milliseconds since 1970. */
  timestamp?: unknown;
  text?: unknown;
}

export interface Response extends Said {
  id?: unknown;
  model?: unknown;
  provider?: unknown;
  thinking?: unknown;
  /** A list of `{ id, name, input }`. */
  calls?: unknown;
  /** As in the token columns: `{ input, cacheRead, cacheWrite, output, reasoning, cost }`. */
  usage?: unknown;
}

export interface Result extends Said {
  callId?: unknown;
  outcome?: Outcome | null | undefined;
  exitCode?: unknown;
}

const OUTCOMES: unknown[] = ['ok', 'error', 'declined', 'cancelled'] satisfies Outcome[];

export class Conversation {
  /** Who answers, unless a response says otherwise. */
  model: string | null;
  provider: string | null;
  /** The latest response of this turn. */
  lastResponse: Event | null = null;
  /** Set it to finish what was held back. */
  onClose: (() => void) | null = null;

  private chatMessages: Messages | null = null;
  private readonly children = new Set<Conversation>();
  private isStamped = false;
  private isClosed = false;

  /** `session` is for what the verbs cannot say: branches, and events that later records complete. */
  constructor(
    readonly session: Session,
    readonly file: LogFile,
    header: Header,
    private readonly afterClose: () => void,
  ) {
    this.model = str(header.model);
    this.provider = str(header.provider);
  }

  /** For logs that hold messages as the chat APIs spell them. */
  get messages(): Messages {
    this.chatMessages ??= new Messages(this);
    return this.chatMessages;
  }

  /** Says which record the next events come from. Until this is first called, each verb gives its own time. */
  at({ timestamp, id, line = this.file.line }: { timestamp?: unknown; id?: unknown; line?: number | null } = {}): this {
    this.isStamped = true;
    this.session.stamp = { source_line: line, timestamp: time(timestamp), event_id: str(id) };
    return this;
  }

  /** Only a change of the system prompt gets a row. */
  system(said: Said): void {
    this.session.setSystemPrompt(this.fieldsOf(said).content_text ?? null);
  }

  prompt(said: Said, columns?: EventFields): Event {
    this.lastResponse = null;
    return this.session.add('user_message', this.fieldsOf(said, columns));
  }

  /** Text that the harness put before the model. */
  context(said: Said, columns?: EventFields): Event {
    return this.session.add('context', this.fieldsOf(said, columns));
  }

  response(response: Response, columns?: EventFields): Event {
    const calls = objects(response.calls);
    this.lastResponse = this.session.add('assistant_message', {
      ...this.fieldsOf(response),
      ...loggedUsage(obj(response.usage)),
      response_id: str(response.id),
      model: str(response.model) ?? this.model,
      provider: str(response.provider) ?? this.provider,
      thinking: str(response.thinking),
      stop_reason: calls.length ? 'tool_use' : 'end',
      ...columns,
    });
    for (const { id, name, input } of calls)
      this.session.addCall(this.lastResponse, {
        tool_call_id: str(id),
        tool_name: str(name),
        tool_input: toolInput(input),
      });
    return this.lastResponse;
  }

  result(result: Result, columns?: EventFields): Event {
    const exit_code = int(result.exitCode);
    const byExit = exit_code === null ? null : exit_code ? 'error' : 'ok';
    const outcome = OUTCOMES.includes(result.outcome) ? (result.outcome as Outcome) : byExit;
    return this.session.addResult(
      this.fieldsOf(result, { tool_call_id: str(result.callId), outcome, exit_code, ...columns }),
    );
  }

  /** The turn was stopped. In a sub-agent it was the parent that did so, which is no interruption by a person. */
  interruption(said: Said = {}, columns?: EventFields): Event {
    const type = this.session.info.relation === 'subagent' ? 'meta' : 'interruption';
    const cause_seq = this.lastResponse?.seq ?? null;
    return this.session.add(type, this.fieldsOf(said, { subtype: 'aborted', cause_seq, ...columns }));
  }

  /** The text is a summary that takes the place of the conversation so far. */
  compaction(said: Said = {}, columns?: EventFields): Event {
    const replaces = columns?.replaces ?? this.session.conversation();
    return this.session.add('compaction', this.fieldsOf(said, { ...columns, replaces }));
  }

  /** Spend that the log gives as a total. What it holds beyond the `counted` rows gets a `remainder` row. */
  total(total: Usage | null, counted: readonly Usage[] = [], columns?: EventFields): void {
    const rest = total && { ...(counted.length ? remainder(total, counted) : total), ...columns };
    if (!rest || !(totalTokens(rest) || rest.cost)) return;
    this.session.add(
      'usage',
      this.fieldsOf({}, { subtype: 'remainder', model: this.model, provider: this.provider, ...rest }),
    );
  }

  /** Keeps a record that the decoder does not understand. */
  unknown(record: JsonObject, subtype?: string | null): void {
    this.fieldsOf({});
    this.session.addUnknown(obj(record), subtype);
  }

  /** Opens a sub-agent whose records lie among this session's. It is closed with this one, at the latest. */
  subagent(agentId: string, header: Header = {}): Conversation {
    const session = this.session.openChild(agentId, infoOf(header));
    const child: Conversation = new Conversation(session, this.file, header, () => this.children.delete(child));
    this.children.add(child);
    return child;
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.file.attempt(this.file.line, () => this.onClose?.());
    for (const child of this.children) child.close();
    this.session.close();
    this.afterClose();
  }

  private fieldsOf({ timestamp, text }: Said, columns?: EventFields): EventFields {
    if (text !== undefined && text !== null && typeof text !== 'string')
      throw new BadRecord('"text" should be a string');
    if (!this.isStamped) this.session.stamp = { source_line: this.file.line, timestamp: time(timestamp) };
    const fields: EventFields = { content_text: str(text), ...columns };
    if (timestamp !== undefined) fields.timestamp = time(timestamp);
    return fields;
  }
}

function loggedUsage(usage: JsonObject): Usage | null {
  return usageOf({
    input: count(usage, 'input'),
    cacheRead: count(usage, 'cacheRead'),
    cacheWrite: count(usage, 'cacheWrite'),
    output: count(usage, 'output'),
    reasoning: count(usage, 'reasoning'),
    cost: num(usage.cost),
  });
}
