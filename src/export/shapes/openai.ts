import { type AssistantTurn, isTurn } from '../examples/training-chat.js';
import { functionTools, type RowFormat } from './row-format.js';

export const openai: RowFormat = {
  shape: { messages: 'JSON[]', tools: 'JSON[]', parallel_tool_calls: 'BOOLEAN' },
  canMask: true,
  holdsProvenance: false,
  row({ history, last, targets, tools }) {
    const messages = history.flatMap((message) => {
      if (!isTurn(message)) return [message];
      const results = message.calls.map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: result }));
      return [response(message, targets.has(message)), ...results];
    });
    messages.push(response(last, true));
    // The API refuses an empty list of tools.
    if (!tools.list.length) return { messages };
    const parallel_tool_calls = [...history, last].some((message) => isTurn(message) && message.calls.length > 1);
    return { messages, tools: functionTools(tools), parallel_tool_calls };
  },
};

function response({ content, calls }: AssistantTurn, isTarget: boolean): object {
  const tool_calls = calls.map(({ id, name, arguments: text }) => ({
    id,
    type: 'function',
    function: { name, arguments: text },
  }));
  return { role: 'assistant', content, tool_calls: calls.length ? tool_calls : undefined, weight: isTarget ? 1 : 0 };
}
