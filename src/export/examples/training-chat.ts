// The one neutral conversation that every training format is rendered from.

import { isStanding, isSystemPrompt, type SessionEvent } from '../load/event.js';
import { type Step, stepsOf } from '../load/steps.js';
import { isCutShort, type Window } from './windows.js';

interface ChatCall {
  id: string;
  name: string;
  /** A JSON object. */
  arguments: string;
  result: string | null;
}

export interface AssistantTurn {
  role: 'assistant';
  seq: number;
  content: string;
  thinking: string | null;
  calls: ChatCall[];
}

export type ChatMessage = { role: 'system' | 'user'; content: string } | AssistantTurn;

export const isTurn = (message: ChatMessage): message is AssistantTurn => message.role === 'assistant';

/** Why a response is not worth learning. */
export type Flaw =
  | 'empty'
  | 'no_prompt'
  | 'cut_short'
  | 'synthetic'
  | 'refused_call'
  | 'cancelled_call'
  | 'failed_call'
  | 'missing_result'
  | 'missing_history'
  | 'picture'
  | 'attachment'
  | 'unknown_message';

export interface TrainingChat {
  /**
   * At most one system message, and then a user message first. No two user messages are neighbours, and only the last
   * message can have a call without a result.
   */
  messages: ChatMessage[];
  /** The responses among them that are worth learning. */
  targets: Set<ChatMessage>;
  /** The user messages that hold a prompt, and not only injected text or a result. */
  prompts: Set<ChatMessage>;
  /** Why each of the window's other own responses is not, by `seq`. */
  reasons: Map<number, Flaw>;
}

export interface ChatOptions {
  maskFailedCalls?: boolean | undefined;
  /** For a window that has no system prompt. */
  system?: string | null;
  /** For a format that would learn them: leaves out the masked responses that nothing rests on. */
  cannotMask?: boolean;
}

/** The conversation stops at the first thing that the model saw and the log lacks: to learn what follows is to learn to invent. */
export function trainingChatOf({ events, fresh }: Window, options: ChatOptions = {}): TrainingChat {
  const logged = events.filter(isSystemPrompt).map((event) => event.content_text);
  const system = logged.some(Boolean) ? [...logged] : [options.system];
  const chat: TrainingChat = { messages: [], targets: new Set(), prompts: new Set(), reasons: new Map() };
  const { messages } = chat;
  const lastCopied = events.findLast(({ type, is_replay }) => type === 'assistant_message' && is_replay);
  let lack: Flaw | null = null;
  for (const step of stepsOf(events, idAsSent)) {
    const { event, calls } = step;
    const content = event.content_text ?? '';
    // A sub-agent's copy of the history can end in the call that started it, which has no result yet.
    if (isStanding(event) || (event === lastCopied && isUnanswered(step))) continue;
    if (event.is_at_gap) lack ??= event.type === 'unknown' ? 'unknown_message' : 'missing_history';
    if (event.role === 'assistant') {
      const absence: Flaw | null = lack ?? whyAbsent(step, messages.length > 0, options);
      const reason = absence ?? whyMasked(step, options);
      const turn = turnOf(step);
      if (fresh.has(event.seq) && reason) chat.reasons.set(event.seq, reason);
      else if (fresh.has(event.seq)) chat.targets.add(turn);
      if (!absence) messages.push(turn);
      // A greeting may open a conversation. Any other first response answers something.
      const isGreeting = event.type !== 'assistant_message' || (logged.length > 0 && !calls.length);
      lack ??= absence ? (absence === 'no_prompt' && !isGreeting ? 'missing_history' : null) : lackAfter(step);
    } else {
      lack ??= lackIn(event) ?? (isStrayResult(event) ? 'missing_history' : null);
      if (lack) continue;
      if (event.role === 'system' && !messages.length) system.push(content);
      // Many chat templates refuse a later system message, and all of them a result without a call.
      else if (content || event.type !== 'context') addUserText(messages, content);
      if (event.type === 'user_message') chat.prompts.add(messages.at(-1) as ChatMessage);
    }
  }
  const content = system.filter(Boolean).join('\n\n');
  if (content) messages.unshift({ role: 'system', content });
  return chat;
}

function addUserText(messages: ChatMessage[], content: string): void {
  const last = messages.at(-1);
  if (last?.role !== 'user') messages.push({ role: 'user', content });
  else if (content) last.content += last.content ? `\n\n${content}` : content;
}

/** It names a call that the log lacks. */
const isStrayResult = ({ type, tool_call_id }: SessionEvent) => type === 'tool_result' && tool_call_id !== null;

const isUnanswered = ({ calls }: Step) => calls.length > 0 && calls.every(({ result }) => !result);

/** Why a response cannot even be context. */
function whyAbsent(step: Step, isPrompted: boolean, { cannotMask }: ChatOptions): Flaw | null {
  const { event, calls } = step;
  if (!event.content_text?.trim() && !calls.length) return isCutShort(event) ? 'cut_short' : 'empty';
  if (!isPrompted) return 'no_prompt';
  if (cannotMask && !calls.length) {
    if (event.is_synthetic || event.subtype === 'synthetic') return 'synthetic';
    // The next response may go on where one hit the length limit.
    if (isCutShort(event) && event.stop_reason !== 'length') return 'cut_short';
  }
  // Its calls never ran, so no result is missing.
  return isCutShort(event) && isUnanswered(step) ? 'cut_short' : null;
}

function whyMasked({ event, calls }: Step, { maskFailedCalls }: ChatOptions): Flaw | null {
  const outcomes = [event, ...calls.map(({ result }) => result)].map((each) => each?.outcome);
  if (event.is_synthetic) return 'synthetic';
  if (isCutShort(event)) return 'cut_short';
  if (outcomes.includes('declined')) return 'refused_call';
  if (outcomes.includes('cancelled')) return 'cancelled_call';
  // A provider searches the web while the model answers, so the response itself has seen that result.
  if (calls.some((call) => !call.result && call.event.tool_kind === 'web')) return 'missing_result';
  return maskFailedCalls && outcomes.includes('error') ? 'failed_call' : lackIn(event);
}

function lackAfter({ event, calls }: Step): Flaw | null {
  if (calls.some(({ result }) => !result)) return 'missing_result';
  return lackIn(event) ?? calls.map(({ result }) => result && lackIn(result)).find(Boolean) ?? null;
}

function lackIn({ n_images, n_attachments }: SessionEvent): Flaw | null {
  return n_images ? 'picture' : n_attachments ? 'attachment' : null;
}

/** Logs decorate the id that the model gave: Pi adds a bar and an item's id, and Gemini CLI puts the tool's name first. */
function idAsSent({ tool_call_id, tool_name }: SessionEvent): string {
  const [id = ''] = (tool_call_id ?? '').split('|');
  const prefix = `${tool_name}__`;
  return id.startsWith(prefix) ? id.slice(prefix.length) : id;
}

function turnOf({ event, calls }: Step): AssistantTurn {
  return {
    role: 'assistant',
    seq: event.seq,
    content: event.content_text ?? '',
    thinking: event.thinking || null,
    calls: calls.map(({ id, name, arguments: text, result }) => ({
      id,
      name,
      arguments: text,
      result: result && (result.content_text ?? ''),
    })),
  };
}
