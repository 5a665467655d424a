// A row that is little more than a list of messages, with `role` and `content` or in ShareGPT's spelling.

import { idOf, isListWith, objectOf, requiredList } from '../../decode/chat/cells.js';
import { InlineChat } from '../../decode/chat/inline.js';
import { emptyMessage, type Message, readCall, readMessage, readTools } from '../../decode/chat/message.js';
import type { Conversation } from '../../decode/conversation.js';
import type { Header } from '../../decode/header.js';
import type { Log } from '../../decode/log.js';
import { BadRecord, contentOf, num, str } from '../../decode/values.js';
import { type JsonObject, tryParse } from '../../read/json.js';

export const ROWS = { origin: 'conversion', copiesAreFaithful: false } as const;

export const KEYS = ['messages', 'conversations', 'chat', 'traj', 'trajectory'];

const SHAREGPT_ROLES = new Map<unknown, string>([
  ['human', 'user'],
  ['gpt', 'assistant'],
  ['chatgpt', 'assistant'],
  ['model', 'assistant'],
  ['observation', 'tool'],
  ['function_response', 'tool'],
]);

/** The column that holds the row's messages. */
export function messagesKey(row: JsonObject): string | undefined {
  return KEYS.find((key) => key in row && (isListWith(row[key], 'role') || isListWith(row[key], 'from')));
}

export function messagesOf(row: JsonObject): ReturnType<typeof requiredList> {
  return requiredList(row, messagesKey(row) ?? KEYS.find((key) => key in row) ?? 'messages');
}

export function addPlainRow(row: JsonObject, log: Log, line = log.file.line): void {
  const messages = messagesOf(row);
  const agent = messagesKey(row) === 'conversations' || isListWith(messages, 'from') ? 'sharegpt' : 'messages';
  const decode = (chat: Conversation) => {
    chat.messages.setSystemPrompt(contentOf(row.system ?? row.system_prompt).content_text);
    chat.session.setTools(readTools(row.tools ?? row.functions));
    const inline = new InlineChat(chat, str(row.trial_name) !== null);
    chat.messages.addAll(messages, (raw) => inline.add(raw.from ? readTurn(raw) : readMessage(raw), raw));
  };
  log.whole(headerOf(row, agent, log), decode, { agent, line });
}

function headerOf(row: JsonObject, agent: string, log: Log): Header {
  const sessionId = str(row.session_id);
  const log_id = sessionId ?? str(row.trial_name) ?? idOf(row.id);
  const isTrial = str(row.trial_name) !== null;
  const reward = num(row.reward) ?? (isTrial ? num(str(row.result) ? tryParse(`${row.result}`) : row.result) : null);
  return {
    id: log_id,
    // A bare `id` may name the task, which many different runs share.
    uniqueId: !sessionId && log.file.catalog.isGlobalId(log_id) ? `${agent}-${log_id}` : log_id,
    program: str(row.agent) ?? str(row.harness) ?? objectOf(row.agent).name,
    title: row.title,
    createdAt: row.created_at ?? row.timestamp,
    model: str(row.model) ?? row.model_name,
    provider: row.model_provider,
    ending: row.completed === false ? 'open' : null,
    task: isTrial || reward !== null ? idOf(row.task_id ?? row.instance_id ?? row.task) : null,
    reward,
  };
}

function readTurn(turn: JsonObject): Message {
  const { from, value } = turn;
  if (from !== 'function_call') return readMessage({ ...turn, role: SHAREGPT_ROLES.get(from) ?? from, content: value });
  const calls = typeof value === 'string' ? tryParse(value) : value;
  // Calls that are not plain JSON are wrapped in tags, as in an ordinary answer.
  if (calls === undefined) return readMessage({ role: 'assistant', content: value });
  if (typeof calls !== 'object' || calls === null) throw new BadRecord('a "function_call" should hold a call');
  return { ...emptyMessage('assistant'), calls: [calls].flat().map(readCall) };
}
