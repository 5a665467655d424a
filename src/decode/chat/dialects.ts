// The spellings of a message that datasets use, beside those of the chat APIs.
import { type JsonObject, tryParse } from '../../read/json.js';
import { BadRecord, list, str } from '../values.js';
import { emptyMessage, type Message, readCall, readMessage } from './message.js';

const ROLES = new Map<unknown, string>([
  ...['human', 'prompter', 'customer'].map((name) => [name, 'user'] as const),
  ...['gpt', 'chatgpt', 'model', 'ai', 'bot', 'agent', 'bard', 'bing'].map((name) => [name, 'assistant'] as const),
  ...['observation', 'function_response', 'tool_response', 'ipython', 'environment'].map(
    (name) => [name, 'tool'] as const,
  ),
]);

/** The keys that may name a message's role. ShareGPT's is `from`. */
export const ROLE_KEYS = ['role', 'from'];

export function readTurn(turn: JsonObject): Message {
  const named = str(turn.role ?? turn.from)?.toLowerCase();
  // nebius has `text`, and for the system's turn `system_prompt`.
  const content = turn.content ?? turn.value ?? turn.text ?? turn.system_prompt;
  if (named === 'function_call' || named === 'tool_call') return readCallTurn(content);
  const role = ROLES.get(named) ?? named;
  if (role === turn.role && content === turn.content && !turn.tool_call_ids) return readMessage(turn);
  return readMessage({ ...turn, role, content, tool_call_id: turn.tool_call_id ?? list(turn.tool_call_ids)[0] });
}

function readCallTurn(content: unknown): Message {
  const calls = typeof content === 'string' ? (tryParse(content) ?? pythonCall(content)) : content;
  // Calls that are not plain JSON are wrapped in tags, as in an ordinary answer.
  if (calls === undefined) return readMessage({ role: 'assistant', content });
  if (typeof calls !== 'object' || calls === null) throw new BadRecord('a "function_call" should hold a call');
  return { ...emptyMessage('assistant'), calls: [calls].flat().map(readCall) };
}

/** A call as Python prints a dictionary, with its arguments as JSON text. */
function pythonCall(text: string): JsonObject | undefined {
  const [, name, , quoted] = /^\{'name': '([^']+)', 'arguments': (['"])([\s\S]*)\2\}$/.exec(text) ?? [];
  const unescaped = quoted?.replace(/\\([\\'"nt])/g, (_, letter) => ({ n: '\n', t: '\t' })[letter as string] ?? letter);
  return name ? { name, arguments: unescaped } : undefined;
}
