// The shapes that TRL's trainers read.

import type { Example } from '../examples/examples.js';
import type { Pair } from '../examples/pairs.js';
import { type AssistantTurn, type ChatMessage, isTurn } from '../examples/training-chat.js';
import type { Shape } from '../output/lines.js';
import { RawJson } from './json.js';
import { functionTools, type RowFormat } from './row-format.js';

export const trl: RowFormat = {
  shape: { messages: 'JSON[]', tools: 'JSON[]', targets: 'INTEGER[]' },
  canMask: false,
  holdsProvenance: true,
  row({ history, last, targets, tools }) {
    const messages: object[] = [];
    const places: number[] = [];
    for (const message of [...history, last]) {
      if (targets.has(message)) places.push(messages.length);
      messages.push(...withResults(message));
    }
    return { messages, tools: functionTools(tools), targets: places };
  },
};

export const trlPerTurn: RowFormat = {
  shape: { prompt: 'JSON[]', completion: 'JSON[]', tools: 'JSON[]' },
  canMask: true,
  holdsProvenance: true,
  row: promptAndCompletion,
};

export const kto: RowFormat = {
  ...trlPerTurn,
  shape: { ...trlPerTurn.shape, label: 'BOOLEAN' },
  row: (example, { label }) => ({ ...promptAndCompletion(example), label }),
};

export const DPO_SHAPE: Shape = { prompt: 'JSON[]', chosen: 'JSON[]', rejected: 'JSON[]', tools: 'JSON[]' };

export function dpoRow({ history, chosen, rejected, tools }: Pair): object {
  const prompt = history.flatMap(withResults);
  return { prompt, chosen: [response(chosen)], rejected: [response(rejected)], tools: functionTools(tools) };
}

function promptAndCompletion({ history, last, tools }: Example): object {
  return { prompt: history.flatMap(withResults), completion: [response(last)], tools: functionTools(tools) };
}

function withResults(message: ChatMessage): object[] {
  if (!isTurn(message)) return [message];
  const results = message.calls.map(({ id, name, result }) => ({
    role: 'tool',
    name,
    tool_call_id: id,
    content: result,
  }));
  return [response(message), ...results];
}

function response({ content, thinking, calls }: AssistantTurn): object {
  const tool_calls = calls.map(({ id, name, arguments: text }) => ({
    id,
    type: 'function',
    function: { name, arguments: new RawJson(text) },
  }));
  return {
    role: 'assistant',
    content,
    reasoning_content: thinking ?? undefined,
    tool_calls: calls.length ? tool_calls : undefined,
  };
}
