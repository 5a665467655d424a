import { emptyMessage, readCall } from '../../decode/chat/message.js';
import { exitCode } from '../../decode/chat/outcome.js';
import type { Conversation } from '../../decode/conversation.js';
import type { Outcome } from '../../decode/event.js';
import { mediaOf } from '../../decode/media.js';
import type { Session, Stamp } from '../../decode/session.js';
import { totalTokens } from '../../decode/usage.js';
import { contentOf, count, detailsOf, joinText, obj, objects, required, str, toJson } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { copilotUsage, type Spend } from './spend.js';

/** Events that repeat others or tell only of progress. */
const ECHO =
  /^(?:session\.(?:start|usage_checkpoint|idle|binary_asset)|assistant\.(?:turn_start|turn_end)|tool\.execution_(?:progress|partial_result)|hook\.start|model\.(?:turn_\w+|model_call_(?:started|success)|message|response|messages_snapshot))$/;
const BOOKKEEPING =
  /^(?:session\.(?:resume|info|warning|handoff|truncation|task_complete|auto_mode_resolved|snapshot_rewind|\w+_change|\w+_changed|schedule_\w+)|(?:subagent|permission|hook|skill|external_tool|tool_search)\.\w+)$/;

const EXIT_CODE = /(?:completed|exited) with exit code (-?\d{1,9})>\s*$/;
const FAILURES = new Map<unknown, Outcome>([
  ['denied', 'declined'],
  ['rejected', 'declined'],
  ['aborted', 'cancelled'],
  ['cancelled', 'cancelled'],
]);

/** The conversation of the main agent, or of one sub-agent. */
export class Thread {
  /** The ids of commands that the person ran. */
  private readonly commands = new Set<unknown>();
  private compactionStart = Infinity;
  private afterFailure = -1;
  private reasoning: string | null = null;
  /** The usage of the response that is about to be written. */
  private announced: JsonObject = {};
  private announcedAt: Stamp = {};

  readonly session: Session;

  constructor(
    readonly chat: Conversation,
    private readonly spend: Spend,
  ) {
    this.session = chat.session;
    chat.onClose = () => this.addUnclaimedUsage();
  }

  push(record: JsonObject): void {
    const { session, chat } = this;
    const subtype = str(record.type) ?? '';
    if (ECHO.test(subtype)) {
      this.noteModel(obj(record.data).selectedModel);
      return;
    }
    if (BOOKKEEPING.test(subtype)) {
      this.addBookkeeping(subtype, obj(record.data));
      return;
    }
    const data = () => required(record, 'data');
    switch (subtype) {
      case 'system.message':
        chat.messages.setSystemPrompt(str(data().content));
        break;
      case 'system.notification':
        session.add('context', { subtype, content_text: str(data().content) });
        break;
      case 'user.message':
        this.addUserMessage(data());
        break;
      case 'assistant.reasoning':
        // It comes before its message, or after one that has the same text.
        if (data().content !== chat.lastResponse?.thinking) this.reasoning = str(data().content);
        break;
      case 'session.usage_record':
        this.addUnclaimedUsage();
        this.announced = obj(data().usage);
        this.announcedAt = session.stamp;
        break;
      case 'assistant.message':
        this.addResponse(data());
        break;
      case 'tool.user_requested':
        this.commands.add(data().toolCallId);
        session.add('command', { subtype, content_text: str(obj(data().arguments).command) ?? toJson(data()) });
        break;
      case 'tool.execution_start':
        break;
      case 'tool.execution_complete':
        this.addResult(data());
        break;
      case 'abort': {
        const isByPerson = !session.parent && /user/i.test(str(data().reason) ?? 'user');
        const cause_seq = chat.lastResponse?.seq ?? null;
        session.add(isByPerson ? 'interruption' : 'meta', { subtype: isByPerson ? subtype : 'aborted', cause_seq });
        break;
      }
      case 'model.call_failure':
        session.add('api_error', { subtype, model: str(data().model), content_text: str(data().errorMessage) });
        this.afterFailure = session.length;
        break;
      case 'session.error': {
        // The last failed request is also what ends the turn.
        const type = this.afterFailure === session.length ? 'meta' : 'api_error';
        session.add(type, { subtype, model: chat.model, content_text: str(data().message) });
        break;
      }
      case 'session.compaction_start':
        this.compactionStart = session.length;
        break;
      case 'session.compaction_complete':
        this.addCompaction(data());
        break;
      case 'session.context_cleared':
        session.add('meta', { subtype, replaces: session.conversation() });
        break;
      case 'session.shutdown':
        this.addUnclaimedUsage();
        for (const [model, usage] of this.spend.settle(obj(data().modelMetrics))) chat.total(usage, [], { model });
        break;
      default:
        session.addUnknown(record);
    }
  }

  private noteModel(model: unknown): void {
    if (model !== 'auto') this.chat.model = str(model) ?? this.chat.model;
  }

  private addBookkeeping(subtype: string, data: JsonObject): void {
    const { session } = this;
    this.noteModel(data.newModel ?? data.chosenModel ?? data.selectedModel);
    if (subtype === 'session.resume') this.spend.startRun();
    else if (subtype === 'session.title_changed') session.info.title = str(data.title);
    else if (session.parent && subtype === 'subagent.failed') session.info.ending = 'error';
    // A hook's record repeats the call or the prompt that it ran for.
    session.add('meta', { subtype, details: subtype.startsWith('hook.') ? null : detailsOf(data) });
  }

  private addUserMessage(data: JsonObject): void {
    const source = data.isAutopilotContinuation === true ? 'autopilot' : (str(data.source) ?? 'user');
    const pictures = objects(data.attachments).filter(
      ({ mimeType, path }) => str(mimeType)?.startsWith('image/') || /\.(?:png|jpe?g|gif|webp)$/i.test(str(path) ?? ''),
    );
    const content = { content_text: str(data.content), n_images: pictures.length || null };
    if (source === 'user' || source.startsWith('command-')) {
      this.chat.messages.addPrompt({ subtype: 'user.message', ...content });
    } else if (source.startsWith('agent-')) {
      this.chat.messages.addPrompt({ subtype: 'user.message', author: 'agent', ...content });
    } else {
      const content_text = content.content_text ?? str(data.transformedContent);
      this.session.add('context', { subtype: source, ...content, content_text });
    }
  }

  private addResponse(data: JsonObject): void {
    const { chat } = this;
    const output_tokens = count(data, 'outputTokens');
    this.noteModel(data.model);
    const calls = objects(data.toolRequests).map((request) => ({
      ...readCall(request),
      subtype: 'toolRequest',
      tool_call_id: str(request.toolCallId),
      tool_kind: request.mcpServerName ? ('mcp' as const) : null,
    }));
    // A response can be written in several chunks, which all name the request.
    const response_id = str(data.apiCallId) ?? str(data.requestId) ?? str(data.messageId);
    const response = chat.messages.addResponse({
      ...emptyMessage('assistant'),
      content_text: str(data.content),
      thinking: str(data.reasoningText) ?? this.reasoning,
      calls,
      response: { subtype: 'assistant.message', response_id, stop_reason: 'end' },
    });
    if (chat.messages.openCalls.length) response.stop_reason = 'tool_use';
    this.reasoning = null;
    const usage = this.announced.apiCallId === response_id ? copilotUsage(this.announced) : null;
    if (usage) {
      Object.assign(response, usage);
      this.spend.addWhole(str(this.announced.model) ?? response.model, usage);
      this.announced = {};
    }
    if (response.input_tokens !== null) return;
    const counted = response.output_tokens ?? 0;
    if (output_tokens === null || output_tokens < counted) return;
    response.output_tokens = output_tokens;
    this.spend.addOutput(response.model, output_tokens - counted);
  }

  /** A request that left no message was paid for all the same. A compaction reports its own spend. */
  private addUnclaimedUsage(): void {
    const { announced, chat } = this;
    this.announced = {};
    const usage = copilotUsage(announced);
    const response_id = str(announced.apiCallId);
    if (!usage || !totalTokens(usage) || !response_id || response_id === chat.lastResponse?.response_id) return;
    if (str(announced.interactionType)?.includes('compact')) return;
    const model = str(announced.model) ?? chat.model;
    this.session.add('usage', { subtype: 'session.usage_record', ...this.announcedAt, response_id, model, ...usage });
    this.spend.addWhole(model, usage);
  }

  private addResult(data: JsonObject): void {
    const subtype = 'tool.execution_complete';
    const result = obj(data.result);
    const error = obj(data.error);
    const content_text = joinText(str(result.content), str(error.message) ?? str(data.error));
    if (this.commands.delete(data.toolCallId) || data.isUserRequested === true) {
      this.session.add('context', { subtype: 'tool.user_requested', content_text });
      return;
    }
    const tool_call_id = str(data.toolCallId);
    const isShell = this.session.pendingCall(tool_call_id)?.tool_kind === 'shell';
    const tail = isShell ? (content_text?.slice(-200) ?? '') : '';
    const code = EXIT_CODE.exec(tail)?.[1];
    const exit_code = exitCode(obj(data.shellExecution).exitCode) ?? (code ? Number(code) : null);
    let outcome: Outcome | null = null;
    if (data.success === false) outcome = FAILURES.get(error.code) ?? 'error';
    // `success` says that the command was run, not that it worked.
    else if (exit_code) outcome = 'error';
    else if (data.success === true && (exit_code === 0 || !/<command [^<]*(?:still running|started in)/.test(tail)))
      outcome = 'ok';
    const media = mediaOf(contentOf(result.binaryResultsForLlm));
    this.chat.messages.addResult({ subtype, tool_call_id, content_text, ...media, outcome, exit_code });
  }

  private addCompaction(data: JsonObject): void {
    const { session } = this;
    const subtype = 'session.compaction_complete';
    const used = obj(data.compactionTokensUsed);
    const usage = copilotUsage({
      inputTokens: used.input,
      outputTokens: used.output,
      cacheReadTokens: used.cachedInput,
      ...used,
    });
    if (data.success === false) session.add('meta', { subtype, content_text: str(data.error) });
    else {
      // It runs in the background, and what was said meanwhile stays.
      const replaces = session.conversationBefore(this.compactionStart);
      session.add('compaction', { subtype, content_text: str(data.summaryContent), replaces });
    }
    this.compactionStart = Infinity;
    const model = str(used.model) ?? this.chat.model;
    if (totalTokens(usage)) session.add('usage', { subtype: 'compaction', model, ...usage });
  }
}
