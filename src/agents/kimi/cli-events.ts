import type { Conversation } from '../../decode/conversation.js';
import type { Event } from '../../decode/event.js';
import { addMedia } from '../../decode/media.js';
import type { Session } from '../../decode/session.js';
import { totalTokens } from '../../decode/usage.js';
import { contentOf, detailsOf, joinText, list, obj, required, str, toolInput } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { addResult } from './messages.js';
import { Step, stepUsage } from './step.js';

const SLASH_COMMAND = /^\/([\w:-]+)(?:\s|$)/;
/** Records that repeat others or show progress. */
const ECHO = /^(?:(?:Approval|Question|ToolCall)Request|QuestionResponse|CompactionBegin|MCPLoading(?:Begin|End))$/;
const BOOKKEEPING = /^(?:Approval(?:Response|RequestResolved)|Hook[A-Z]\w+|Notification|PlanDisplay|Btw(?:Begin|End))$/;

/** Decodes the wire messages of one Kimi CLI agent, which look the same in its own file and wrapped in its parent's. */
export class CliEvents {
  private readonly session: Session;
  private step: Step;
  private hasStatus = false;
  /** A line that begins with a slash is a command until a model call shows it to be a prompt. */
  private command: Event | null = null;
  /** A compaction keeps the last two prompts or responses. */
  private lastMessages: number[] = [];

  constructor(readonly chat: Conversation) {
    this.session = chat.session;
    chat.onClose = () => this.finish();
    this.step = this.newStep();
  }

  private readonly on: Record<string, (payload: JsonObject, type: string) => void> = {
    TurnBegin: (payload, type) => this.addPrompt(type, payload),
    SteerInput: (payload, type) => this.addPrompt(type, payload),
    StepBegin: () => {
      if (this.command) Object.assign(this.command, { type: 'user_message', role: 'user' });
      this.endStep();
      this.session.info.ending = null;
    },
    ContentPart: (payload) => this.addPart(payload),
    ToolCall: (payload, subtype) => {
      const { name, arguments: input } = obj(payload.function);
      const tool_input = typeof input === 'string' ? input : input ? toolInput(input) : '';
      this.step.addCall({ subtype, tool_call_id: str(payload.id), tool_name: str(name), tool_input });
    },
    ToolCallPart: (payload) => {
      const call = this.step.calls.at(-1);
      if (call) call.tool_input += str(payload.arguments_part) ?? '';
    },
    ToolResult: (payload) => this.addResult(payload),
    StatusUpdate: (payload) => this.noteStatus(payload),
    StepRetry: (payload, type) => this.fail(type, payload),
    StepInterrupted: (payload, type) => this.fail(type, payload),
    CompactionEnd: (_, subtype) => {
      if (this.step.response) this.endStep();
      this.chat.compaction({}, { subtype, replaces: this.session.conversationBefore(this.lastMessages[0] ?? 0) });
    },
    TurnEnd: () => {
      this.endStep();
      this.session.info.ending ??= 'completed';
    },
  };

  /** Returns whether it knows the type. */
  push(type: string, payload: JsonObject): boolean {
    if (Object.hasOwn(this.on, type)) this.on[type]?.(payload, type);
    else if (BOOKKEEPING.test(type)) this.session.add('meta', { subtype: type, details: detailsOf(payload) });
    else return ECHO.test(type);
    return true;
  }

  finish(): void {
    if (this.step.response && !this.hasStatus) this.session.info.ending ??= 'open';
    this.endStep();
  }

  private newStep(): Step {
    this.hasStatus = false;
    return new Step(this.session, { subtype: 'step' });
  }

  private endStep(): void {
    const { response, calls } = this.step;
    for (const call of calls) call.tool_input = toolInput(call.tool_input);
    this.noteMessage(response);
    this.step.close();
    this.step = this.newStep();
    this.noteMessage(this.command);
    this.session.release(this.command);
    this.command = null;
  }

  private noteMessage(event: Event | null): void {
    if (event?.role) this.lastMessages = [...this.lastMessages.slice(-1), event.seq];
  }

  private addPrompt(subtype: string, payload: JsonObject): void {
    const { session } = this;
    this.endStep();
    session.info.ending = null;
    const fields = { subtype, ...contentOf(payload.user_input) };
    const name = subtype === 'TurnBegin' && SLASH_COMMAND.exec(fields.content_text ?? '')?.[1];
    if (!name) this.noteMessage(session.add('user_message', fields));
    else {
      const replaces = name === 'clear' || name === 'reset' ? session.conversation() : null;
      this.command = session.hold('command', { ...fields, replaces });
    }
  }

  /** Any other message can cut a block in two, so its pieces are joined with nothing between. */
  private addPart(part: JsonObject): void {
    const { content_text, ...media } = contentOf([part]);
    if (this.command) {
      this.session.add('meta', { subtype: 'ContentPart', content_text });
      return;
    }
    const response = this.step.open();
    const thinking = str(part.think);
    if (content_text) response.content_text = (response.content_text ?? '') + content_text;
    if (thinking) response.thinking = (response.thinking ?? '') + thinking;
    addMedia(response, media);
  }

  private addResult(payload: JsonObject): void {
    const { is_error, output, message, display, extras } = required(payload, 'return_value');
    const { content_text, ...media } = contentOf(output);
    const note = str(message);
    // The note stands in for the output where it says why a call failed, or is all there is.
    const isText = is_error === true || !content_text;
    const details = {
      ...(note && !isText && { message: note }),
      ...(list(display).length > 0 && { display }),
      ...obj(extras),
    };
    const fields = {
      subtype: 'ToolResult',
      tool_call_id: str(payload.tool_call_id),
      content_text: isText ? joinText(content_text, note) : content_text,
      ...media,
      details: detailsOf(details),
    };
    addResult(this.session, fields, typeof is_error === 'boolean' ? is_error : null, note ?? '');
  }

  private noteStatus(payload: JsonObject): void {
    const usage = stepUsage(payload.token_usage);
    if (usage && totalTokens(this.step.response)) this.endStep();
    if (!usage && !this.step.response) return;
    const response = Object.assign(this.step.open(), usage);
    response.response_id ??= str(payload.message_id);
    response.stop_reason ??= 'end';
    this.hasStatus = true;
  }

  private fail(subtype: string, payload: JsonObject): void {
    const { response, calls } = this.step;
    if (response && !this.hasStatus) {
      this.step.stop('error');
      // What was streamed before the failure never enters the context.
      for (const event of [response, ...calls]) event.role = null;
    }
    this.endStep();
    this.session.add('api_error', { subtype, content_text: str(payload.error_type), details: detailsOf(payload) });
    if (subtype === 'StepInterrupted') this.session.info.ending = 'error';
  }
}
