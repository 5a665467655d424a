// A row that is little more than a list of messages, with `role` and `content` or in ShareGPT's spelling.

import { idOf, isListWith, objectOf, requiredList } from '../../decode/chat/cells.js';
import { InlineChat } from '../../decode/chat/inline.js';
import { emptyMessage, type Message, readCall, readMessage, readTools } from '../../decode/chat/message.js';
import { eachMessage, ONLY_MESSAGES, withConversation } from '../../decode/chat/row.js';
import type { Source } from '../../decode/format.js';
import { isGlobalId, type SessionHeader, type Traits } from '../../decode/session-info.js';
import { BadRecord, contentOf, num, str, time } from '../../decode/values.js';
import { type JsonObject, tryParse } from '../../read/json.js';

export const MESSAGES: Traits = {
  agent: 'messages',
  format: 'messages',
  origin: 'conversion',
  copiesAreFaithful: false,
  cannotRecord: ONLY_MESSAGES,
};
const SHAREGPT: Traits = { ...MESSAGES, agent: 'sharegpt', format: 'sharegpt' };

const KEYS = ['messages', 'conversations', 'conversation', 'traj', 'trajectory'];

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

export function messagesOf(row: JsonObject): unknown[] {
  return requiredList(row, messagesKey(row) ?? KEYS.find((key) => key in row) ?? 'messages');
}

export function addPlainRow(row: JsonObject, source: Source, line = source.line): void {
  const messages = messagesOf(row);
  const isShareGpt = messagesKey(row) === 'conversations' || isListWith(messages, 'from');
  withConversation(
    source,
    headerOf(row, isShareGpt ? SHAREGPT : MESSAGES),
    (conversation) => {
      conversation.model = str(row.model) ?? str(row.model_name);
      conversation.provider = str(row.model_provider);
      conversation.setSystemPrompt(contentOf(row.system ?? row.system_prompt).content_text);
      conversation.session.setTools(readTools(row.tools ?? row.functions));
      const chat = new InlineChat(conversation, str(row.trial_name) !== null);
      eachMessage(source, conversation, messages, (raw) => chat.add(raw.from ? readTurn(raw) : readMessage(raw), raw));
    },
    line,
  );
}

function headerOf(row: JsonObject, traits: Traits): SessionHeader {
  const sessionId = str(row.session_id);
  const log_id = sessionId ?? str(row.trial_name) ?? idOf(row.id);
  const isTrial = str(row.trial_name) !== null;
  const reward = num(row.reward) ?? (isTrial ? num(str(row.result) ? tryParse(`${row.result}`) : row.result) : null);
  return {
    traits,
    log_id,
    // A bare `id` may name the task, which many different runs share.
    id: !sessionId && isGlobalId(log_id) ? `${traits.agent}-${log_id}` : log_id,
    agent_name: str(row.agent) ?? str(row.harness) ?? str(objectOf(row.agent).name),
    title: str(row.title),
    created_at: time(row.created_at ?? row.timestamp),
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
