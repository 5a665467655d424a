import type { Conversation } from '../../decode/conversation.js';
import type { Role } from '../../decode/event.js';
import { hasMedia } from '../../decode/media.js';
import type { Session, ToolSchema } from '../../decode/session.js';
import {
  contentOf,
  detailsOf,
  int,
  joinUnread,
  leadingTag,
  list,
  obj,
  objects,
  str,
  tagged,
  time,
  unread,
  unreadContent,
} from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { read, type Text } from '../../read/unread.js';
import { Inheritance } from './inheritance.js';
import { Prompts } from './prompts.js';
import { Responses } from './responses.js';
import { ToolCalls } from './tools.js';
import { codexTier } from './usage.js';

const CALLS = /^(?:function|custom_tool|local_shell|tool_search|web_search|image_generation)_call$/;
const OUTPUTS = /^(?:(?:function|custom_tool|local_shell)_call|tool_search)_output$/;
const TOOL_ENDS = /^(?:(?:exec_command|patch_apply|mcp_tool_call|collab_\w+)_end|dynamic_tool_call_response)$/;

/** Events that repeat an item or report progress. */
const ECHOES = new RegExp(
  `^(?:agent_reasoning\\w*|\\w+_(?:begin|delta)|(?:web_search|image_generation)_end|item_(?:started|updated)|${[
    ...['context_compacted', 'sub_agent_activity', 'dynamic_tool_call_request', 'view_image_tool_call'],
    ...['turn_diff', 'plan_update'],
  ].join('|')})$`,
);
/** Records of Codex's own state, which get no row. */
const INTERNAL = /^(?:world_state|inter_agent_communication_metadata|security_risk_score|realtime_item)$/;
/** Events that are kept as `meta` rows. */
const NOTABLE = /^(?:(?:entered|exited)_review_mode|thread_goal_updated|undo_completed|guardian_assessment|warning)$/;
const TURN_STARTS = new Set<unknown>(['task_started', 'turn_started']);
const TYPE = new Set(['type']);

/** Decodes the records of one session in a rollout, from any release of Codex. */
export class Records {
  readonly inheritance: Inheritance;
  private readonly session: Session;
  private readonly responses: Responses;
  private readonly prompts: Prompts;
  private readonly tools: ToolCalls;
  private turn: string | null = null;
  private hasResponses = false;
  /** The answer as the screen showed it. It is used only if the turn has no message item. */
  private shownAnswer: Text | null = null;
  private turnHasMessage = false;
  private wasInterrupted = false;

  constructor(
    readonly chat: Conversation,
    header: JsonObject,
    headerTime: number | null,
  ) {
    const { session } = chat;
    this.session = session;
    this.inheritance = new Inheritance(header, headerTime);
    this.responses = new Responses(chat, Boolean(header.forked_from_id || header.history_base));
    this.prompts = new Prompts(session);
    this.tools = new ToolCalls(session);
    session.setSystemPrompt(str(obj(header.base_instructions).text) ?? str(header.base_instructions));
    if (header.history_base) session.add('meta', { subtype: 'history_base', details: detailsOf(header.history_base) });
    chat.onClose = () => {
      this.responses.commitDoubtful();
      this.endTurn();
      session.info.inheritance_is_guess = this.inheritance.isGuess;
    };
  }

  push(record: JsonObject, type: unknown, payload: JsonObject, line: number | null): void {
    const { chat, session, responses } = this;
    const timestamp = time(record.timestamp);
    const ordinal = int(record.ordinal);
    // When Codex migrates an old log, it can drop a turn's start and keep its `turn_context`.
    const startsTurn = TURN_STARTS.has(payload.type) || (type === 'turn_context' && !this.turn && payload.turn_id);
    if (startsTurn) this.inheritance.noteTurn(str(payload.turn_id), this.hasResponses);
    const is_inherited = this.inheritance.isInherited(ordinal, timestamp);
    session.stamp = { source_line: line, timestamp, ordinal, is_inherited, event_id: str(payload.id) };

    let isKnown = true;
    if (type === 'response_item') isKnown = this.addItem(payload);
    else if (type === 'event_msg') isKnown = this.addEvent(payload);
    else if (type === 'token_usage_record') responses.noteUsageRecord(payload);
    else if (type === 'compacted') this.compact(payload);
    else if (type === 'turn_context') {
      chat.model = str(payload.model) ?? chat.model;
      if ('service_tier' in payload) responses.tier = codexTier(payload.service_tier);
      session.info.cwd ??= str(payload.cwd);
    } else if (type === 'inter_agent_communication') this.addAgentMessage(payload);
    else isKnown = INTERNAL.test(str(type) ?? '');
    if (!isKnown) session.addUnknown(record, str(payload.type) ?? str(type));
    this.hasResponses ||= chat.lastResponse !== null;
  }

  private addItem(item: JsonObject): boolean {
    const type = str(item.type) ?? '';
    if (type === 'message') this.addMessage(item);
    else if (type === 'reasoning') {
      const response = this.response();
      const text = unreadContent(item.content).content_text ?? unreadContent(item.summary).content_text;
      response.thinking = joinUnread(response.thinking, text);
    } else if (CALLS.test(type)) {
      const response = this.response();
      if (type !== 'web_search_call' && type !== 'image_generation_call') response.stop_reason = 'tool_use';
      this.tools.addCall(response, item, this.turn);
    } else if (OUTPUTS.test(type)) {
      this.responses.noteOutput();
      this.tools.addOutput(item);
    } else if (type === 'agent_message') this.addAgentMessage(item);
    else if (type === 'additional_tools') this.session.setTools(toolSchemas(item.tools));
    else return /^(?:compaction(?:_summary)?|context_compaction|ghost_snapshot)$/.test(type);
    return true;
  }

  private response() {
    this.prompts.settle();
    this.wasInterrupted = this.tools.isIdle = false;
    if (!this.responses.isAwaitingItems) this.tools.settle();
    return this.responses.forItem();
  }

  private addMessage(item: JsonObject): void {
    const { session } = this;
    if (item.role === 'user') {
      this.responses.noteOutput();
      this.prompts.addMessage(item);
      // The earliest rollouts name the directory nowhere else.
      session.info.cwd ??= tagged(contentOf(item.content).content_text ?? '', 'cwd');
      return;
    }
    if (item.role === 'assistant') {
      const response = this.response();
      response.content_text = joinUnread(response.content_text, unreadContent(item.content).content_text);
      if (item.phase !== 'commentary') response.stop_reason ??= 'end';
      this.turnHasMessage = true;
      return;
    }
    const { content_text } = contentOf(item.content);
    if (isBaseInstructions(item)) session.setSystemPrompt(content_text);
    else {
      const subtype = leadingTag(content_text ?? '') ?? str(item.role);
      session.add('context', { subtype, role: 'system', content_text });
    }
  }

  private addAgentMessage(item: JsonObject): void {
    // The payload is marked as encrypted whether or not it is. Text with spaces in it is not.
    const parts = objects(item.content).map(
      (part) => str(part.text) ?? /^.*\s[\s\S]*$/.exec(str(part.encrypted_content) ?? '')?.[0],
    );
    const content_text = str(item.content) ?? contentOf(parts).content_text;
    const author = str(item.author);
    const isFromAbove = author !== null && str(item.recipient)?.startsWith(`${author}/`);
    this.responses.noteOutput();
    if (isFromAbove) this.prompts.addTask({ subtype: 'agent_message', content_text });
    else this.session.add('context', { subtype: 'agent_message', content_text });
  }

  /** False if the event is of no known type. */
  private addEvent(event: JsonObject): boolean {
    const { session, responses } = this;
    const subtype = str(event.type) ?? '';
    if (subtype === 'token_count') {
      if (event.info) responses.noteTokenCount(obj(event.info));
    } else if (subtype === 'item_completed') this.addCompletedItem(obj(event.item), event);
    else if (subtype === 'user_message') {
      this.addPromptEvent([event.message, ...[...list(event.images), ...list(event.local_images)].map(() => IMAGE)]);
    } else if (subtype === 'agent_message') this.noteShownAnswer(unread(event.message));
    else if (TURN_STARTS.has(subtype)) this.startTurn(str(event.turn_id));
    else if (subtype === 'task_complete' || subtype === 'turn_complete') {
      this.endTurn();
      this.inheritance.noteTurnEnd();
      if (event.error) this.addError(subtype, obj(event.error));
      session.info.ending = event.error ? 'error' : 'completed';
    } else if (subtype === 'turn_aborted') this.abort(str(event.reason));
    else if (subtype === 'error' || subtype === 'stream_error') this.addError(subtype, event);
    else if (subtype === 'thread_rolled_back') {
      this.endTurn();
      this.prompts.rollBack(int(event.num_turns) ?? 0);
      session.add('meta', { subtype, details: detailsOf(event, TYPE) });
    } else if (subtype === 'thread_settings_applied') {
      // It holds all settings, and leaves out a tier that is not set.
      responses.tier = codexTier(obj(event.thread_settings ?? event).service_tier);
    } else if (subtype === 'thread_name_updated') {
      if (!session.stamp.is_inherited) session.info.title = str(event.thread_name);
    } else if (TOOL_ENDS.test(subtype)) this.tools.noteEnd(event, event, event.turn_id ?? this.turn);
    else if (NOTABLE.test(subtype)) session.add('meta', { subtype, details: detailsOf(event, TYPE) });
    else return ECHOES.test(subtype);
    return true;
  }

  private addCompletedItem(item: JsonObject, event: JsonObject): void {
    if (item.type === 'UserMessage') {
      this.addPromptEvent(list(item.content).map((part) => (obj(part).type === 'local_image' ? IMAGE : part)));
    } else if (item.type === 'AgentMessage') this.noteShownAnswer(unreadContent(item.content).content_text);
    else if (item.type !== 'Reasoning') this.tools.noteEnd(item, event, event.turn_id ?? this.turn);
  }

  private addPromptEvent(blocks: unknown[]): void {
    this.useShownAnswer();
    this.responses.noteOutput();
    this.chat.lastResponse = null;
    this.wasInterrupted = false;
    // Without `task_*` events, a new prompt is the only sign that the last ending no longer holds.
    if (this.session.info.ending !== 'open') this.session.info.ending = null;
    this.prompts.addEvent(contentOf(blocks));
  }

  private addError(subtype: string, error: JsonObject): void {
    const { model, provider } = this.chat;
    this.session.add('api_error', { subtype, model, provider, content_text: str(error.message) });
  }

  private abort(reason: string | null): void {
    const { session } = this;
    this.endTurn(true);
    // A sub-agent is stopped by its parent, and the abort that ends its copied history was caused by nobody.
    const byPerson = reason === 'interrupted' && session.info.relation !== 'subagent' && !this.wasInterrupted;
    session.add(byPerson ? 'interruption' : 'meta', {
      subtype: 'turn_aborted',
      cause_seq: this.chat.lastResponse?.seq ?? null,
      details: byPerson ? null : detailsOf({ reason }),
    });
    this.wasInterrupted = true;
    session.info.ending = 'interrupted';
  }

  private compact(payload: JsonObject): void {
    const { session } = this;
    this.prompts.settle();
    this.tools.settle();
    const hasUsage = this.responses.noteCompaction(payload);
    const history = objects(payload.replacement_history);
    // The replacement history holds the summary as the model saw it.
    const role = history.length ? null : 'user';
    const usage_is_partial = hasUsage ? null : true;
    this.chat.compaction({ text: str(payload.message) }, { subtype: 'compacted', role, usage_is_partial });
    for (const item of history) {
      const content = unreadContent(item.content);
      if (item.type === 'additional_tools') session.setTools(toolSchemas(item.tools));
      else if (isBaseInstructions(item)) session.setSystemPrompt(read(content.content_text));
      else if (content.content_text || hasMedia(content)) {
        const role: Role = item.role === 'assistant' ? 'assistant' : item.role === 'developer' ? 'system' : 'user';
        session.add('context', { subtype: 'replacement_history', role, ...content });
      }
    }
  }

  private startTurn(id: string | null): void {
    this.endTurn();
    this.turn = id;
    this.wasInterrupted = false;
    this.chat.lastResponse = null;
    this.session.info.ending = 'open';
    this.session.add('meta', { subtype: 'turn_start', event_id: id });
  }

  private endTurn(wasAborted = false): void {
    this.useShownAnswer();
    this.prompts.settle();
    this.tools.settle();
    this.tools.isIdle = true;
    this.responses.endTurn(wasAborted);
  }

  private noteShownAnswer(text: Text | null): void {
    if (!this.turnHasMessage) this.shownAnswer = joinUnread(this.shownAnswer, text);
  }

  private useShownAnswer(): void {
    if (this.shownAnswer && !this.turnHasMessage) {
      const response = this.responses.current ?? this.responses.forItem();
      response.content_text = this.shownAnswer;
      response.stop_reason ??= 'end';
    }
    this.shownAnswer = null;
    this.turnHasMessage = false;
  }
}

const IMAGE = { type: 'image' };

function isBaseInstructions(item: JsonObject): boolean {
  const kinds = obj(item.internal_chat_message_metadata_passthrough).content_item_kinds;
  return list(kinds)[0] === 'model.base_instructions';
}

function toolSchemas(tools: unknown): ToolSchema[] {
  return objects(tools)
    .flatMap((tool) => (tool.type === 'namespace' ? objects(tool.tools) : [tool]))
    .map((tool) => ({
      name: str(tool.name) ?? str(tool.type),
      description: str(tool.description),
      parameters: tool.parameters ?? null,
    }));
}
