// The messages of a GenAI span. The conventions have moved them twice, and libraries keep to each of the three places.
import { listOf, objectOf } from '../../decode/chat/cells.js';
import { type Item, readItems } from '../../decode/chat/items.js';
import { contentOf, list, obj, objects, str, toJson } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { itemsAt } from './attributes.js';
import type { Span } from './envelopes.js';

export function inputOf({ attributes, events }: Span): Item[] {
  const adk = objectOf(attributes['gcp.vertex.agent.llm_request']);
  const asEvents = events.flatMap(({ name, attributes: fields }) => {
    const role = /^gen_ai\.(\w+)\.message$/.exec(name ?? '')?.[1];
    return role ? { role, tool_call_id: fields.id, ...fields } : [];
  });
  const messages = [
    listOf(attributes['gen_ai.input.messages']),
    flattened(attributes, 'gen_ai.prompt'),
    promptOf(attributes['gen_ai.prompt']),
    asEvents,
    list(adk.contents),
  ].find(({ length }) => length);
  const history = readMessages(messages ?? []);
  const given = attributes['gen_ai.system_instructions'] ?? obj(adk.config).system_instruction;
  if (!given || history[0]?.role === 'system') return history;
  return [...readMessages([{ role: 'system', parts: listOf(given).length ? listOf(given) : [given] }]), ...history];
}

/** The choices that the model gave, each as a message. */
export function choicesOf({ attributes, events }: Span): JsonObject[] {
  const adk = objectOf(attributes['gcp.vertex.agent.llm_response']);
  const asEvents = events
    .filter(({ name }) => name === 'gen_ai.choice')
    .map(({ attributes: { message, finish_reason } }) => ({ content: message, ...objectOf(message), finish_reason }))
    .map((choice) =>
      objectOf(choice.content).role ? { ...choice, content: objectOf(choice.content).content } : choice,
    );
  const choices: JsonObject[][] = [
    listOf(attributes['gen_ai.output.messages']).map(objectOf),
    flattened(attributes, 'gen_ai.completion'),
    asEvents,
    objects([adk.content]),
    plainOutput(attributes['gen_ai.output'] ?? attributes['gen_ai.completion']),
  ];
  return (choices.find(({ length }) => length) ?? []).map((choice) => ({ ...choice, role: 'assistant' }));
}

export function readMessages(messages: readonly unknown[]): Item[] {
  return readItems(messages.map(objectOf).flatMap(asChatMessages));
}

function promptOf(value: unknown): unknown[] {
  const messages = listOf(objectOf(value).messages ?? value);
  return messages.length || !str(value) ? messages : [{ role: 'user', content: value }];
}

/** any-agent writes the answer's text, or a list of its calls. */
function plainOutput(value: unknown): JsonObject[] {
  const items = objects(listOf(value));
  if (items[0]?.role) return items;
  const calls = items.filter((call) => 'tool.name' in call);
  if (calls.length)
    return [{ tool_calls: calls.map((call) => ({ name: call['tool.name'], input: call['tool.args'] })) }];
  return str(value) ? [{ content: value }] : [];
}

function flattened(attributes: JsonObject, name: string): JsonObject[] {
  return itemsAt(attributes, name).map((message) => ({
    role: 'user',
    ...message,
    tool_calls: itemsAt(message, 'tool_calls').map((call) => ({
      id: call.id,
      name: call.name ?? call['function.name'],
      arguments: call.arguments ?? call['function.arguments'],
    })),
  }));
}

const BLOCK_TYPE = /^(?:(?:input_|output_)?text|image\w*|tool_(?:use|result)|thinking)$/;

/** An attribute cannot hold a list of blocks, so it has them as JSON text. */
function blocksOf(content: unknown): unknown {
  const blocks = str(content)?.startsWith('[{') ? objects(listOf(content)) : [];
  const isBlock = (block: JsonObject) => BLOCK_TYPE.test(str(block.type) ?? '') || `${Object.keys(block)}` === 'text';
  return blocks.length && blocks.every(isBlock) ? blocks : content;
}

/** A message with `parts`, in the conventions' spelling or in Gemini's, as messages of the chat API. */
function asChatMessages(message: JsonObject): JsonObject[] {
  if (!Array.isArray(message.parts)) return [{ ...message, content: blocksOf(message.content) }];
  const results: JsonObject[] = [];
  const content: unknown[] = [];
  for (const part of message.parts) {
    const { type, function_call: call, function_response: reply, ...fields } = obj(part);
    const text = fields.content ?? fields.text;
    if (isObject(reply) || /^(?:server_)?tool_call_response$/.test(str(type) ?? '')) {
      const { id, name, response, result } = isObject(reply) ? reply : fields;
      results.push({ role: 'tool', tool_call_id: id, name, content: response ?? result ?? text });
    } else if (isObject(call)) content.push({ ...call, type: 'tool_call', arguments: call.args });
    else if (type === 'reasoning' || type === 'thinking' || fields.thought) content.push({ type: 'thinking', text });
    else if (fields.modality === 'image' || fields.inline_data) content.push({ type: 'image' });
    else if (type === 'blob' || type === 'uri' || fields.file_data) content.push({ type: 'file' });
    else if ((type ?? 'text') !== 'text' || !isObject(part)) content.push(part);
    else content.push({ type: 'text', text: isObject(text) ? toJson(text) : contentOf(text).content_text });
  }
  return results.length && !content.length ? results : [...results, { ...message, content }];
}
