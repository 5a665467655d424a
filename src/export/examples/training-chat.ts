// The one neutral conversation that every training format is rendered from.

import { isStanding, isSystemPrompt, type SessionEvent } from '../load/event.js';
import { type Step, stepsOf } from '../load/steps.js';
import type { ResponseReason } from '../report.js';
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
  /** The model went on after it, or meant to. */
  wantsTools: boolean;
  /** Why it is only context; null if it is to be trained on. */
  mask: 'carried' | 'cut_short' | 'failed_call' | 'no_result' | null;
}

export type ChatMessage = { role: 'system' | 'user'; content: string } | AssistantTurn;

interface TrainingChat {
  /** At most one system message, and then a user message first. */
  messages: ChatMessage[];
  /** Fresh responses that are not among them. */
  leftOut: Map<number, ResponseReason>;
}

export function trainingChatOf({ events, fresh }: Window, maskFailedCalls = false): TrainingChat {
  const system = events.filter(isSystemPrompt).map((event) => event.content_text);
  const messages: ChatMessage[] = [];
  const leftOut = new Map<number, ResponseReason>();
  for (const step of stepsOf(events, idAsSent)) {
    const { event } = step;
    const content = event.content_text ?? '';
    if (isStanding(event)) continue;
    if (event.role === 'assistant' && (messages.length || event.type === 'assistant_message')) {
      const reason = !content.trim() && !step.calls.length ? 'empty' : messages.length ? null : 'no_prompt';
      if (!reason) messages.push(turnOf(step, fresh.has(event.seq), maskFailedCalls));
      else if (fresh.has(event.seq)) leftOut.set(event.seq, reason);
    } else if (event.role === 'system' && !messages.length) system.push(content);
    // Many chat templates refuse a later system message, and all of them a result without a call.
    else if (content || event.type === 'user_message') messages.push({ role: 'user', content });
  }
  const content = system.filter(Boolean).join('\n\n');
  return { messages: content ? [{ role: 'system', content }, ...messages] : messages, leftOut };
}

/** Logs decorate the id that the model gave: Pi adds a bar and an item's id, and Gemini CLI puts the tool's name first. */
function idAsSent({ tool_call_id, tool_name }: SessionEvent): string {
  const [id = ''] = (tool_call_id ?? '').split('|');
  const prefix = `${tool_name}__`;
  return id.startsWith(prefix) ? id.slice(prefix.length) : id;
}

function turnOf({ event, calls }: Step, isFresh: boolean, maskFailedCalls: boolean): AssistantTurn {
  const hasFailed =
    maskFailedCalls && [event, ...calls.map(({ result }) => result)].some((one) => one?.outcome === 'error');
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
    wantsTools: event.stop_reason === 'tool_use' || (calls.length > 0 && event.stop_reason !== 'end'),
    mask: !isFresh ? 'carried' : isCutShort(event) ? 'cut_short' : hasFailed ? 'failed_call' : null,
  };
}

/**
 * The messages with a result for every call. Where a log answers a batch of calls once, the others get an empty
 * result. Where it answers none of them, they are taken out.
 */
export function answered(messages: readonly ChatMessage[]): ChatMessage[] {
  return messages.flatMap((message): ChatMessage[] => {
    if (message.role !== 'assistant' || message.calls.every(({ result }) => result !== null)) return [message];
    if (message.calls.some(({ result }) => result !== null))
      return [{ ...message, calls: message.calls.map((call) => ({ ...call, result: call.result ?? '' })) }];
    const mask = message.mask ?? (message.wantsTools ? 'no_result' : null);
    return message.content.trim() ? [{ ...message, calls: [], mask }] : [];
  });
}

export const isTurn = (message: ChatMessage): message is AssistantTurn => message.role === 'assistant';
