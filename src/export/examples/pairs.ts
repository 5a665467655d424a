import type { LoadedSession } from '../load/sessions.js';
import type { ExportSettings } from '../options.js';
import { asWritten } from './as-written.js';
import { type OfferedTools, toolsOf } from './tools.js';
import { type AssistantTurn, answered, type ChatMessage, isTurn, trainingChatOf } from './training-chat.js';
import { windowsOf } from './windows.js';

export interface Pair {
  history: ChatMessage[];
  chosen: AssistantTurn;
  rejected: AssistantTurn;
  tools: OfferedTools;
}

function firstWindow(session: LoadedSession, calls?: ExportSettings['calls']) {
  const [stored] = windowsOf(session.events);
  const window = stored && calls === 'text' ? asWritten(stored) : stored;
  return window && { ...window, messages: trainingChatOf(window).messages };
}

/** Everything that the model was given before its first own response; null if it gave none. */
export function promptOf(session: LoadedSession): string | null {
  const window = firstWindow(session);
  const first = window?.messages.findIndex((message) => isTurn(message) && message.mask !== 'carried') ?? -1;
  if (!window || first < 0) return null;
  return JSON.stringify([
    toolsOf(window.toolLists, []).list,
    window.messages.slice(0, first).map((m) => [said(m), got(m)]),
  ]);
}

/** The first responses in which two sessions differ, if all that the model saw before them is the same. */
export function pairOf(better: LoadedSession, worse: LoadedSession, { calls }: ExportSettings): Pair | null {
  const [a, b] = [firstWindow(better, calls), firstWindow(worse, calls)];
  if (!a || !b) return null;
  for (const [index, chosen] of a.messages.entries()) {
    const rejected = b.messages[index];
    if (!rejected) return null;
    if (said(chosen) === said(rejected)) {
      if (got(chosen) === got(rejected)) continue;
      return null;
    }
    if (!isTurn(chosen) || !isTurn(rejected) || chosen.mask || rejected.mask) return null;
    const tools = toolsOf(a.toolLists, [...a.events, ...b.events]);
    return { history: answered(a.messages.slice(0, index)), chosen, rejected, tools };
  }
  return null;
}

/** Ids and reasoning differ in every run, and are left out. */
function said(message: ChatMessage): string {
  const calls = isTurn(message) ? message.calls.map((call) => [call.name, call.arguments]) : [];
  return JSON.stringify([message.role, message.content, calls]);
}

function got(message: ChatMessage): string {
  return JSON.stringify(isTurn(message) ? message.calls.map(({ result }) => result) : []);
}
