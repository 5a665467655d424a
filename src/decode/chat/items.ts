// Reads the items of OpenAI's Responses API, and the chat messages that may stand among them.

import type { JsonObject } from '../../read/json.js';
import type { EventFields } from '../event.js';
import { addMedia } from '../media.js';
import { BadRecord, contentOf, joinText, str, toolInput } from '../values.js';
import { idOf, objectOf } from './cells.js';
import { readTurn } from './dialects.js';
import { emptyMessage, type Message, outputOf } from './message.js';

/** `raw` is set for an item that is not understood. */
export interface Item extends Message {
  raw?: JsonObject;
}

/** The API has no item for a response, so an unbroken stretch of the model's items becomes one message. */
export function readItems(items: Iterable<unknown>): Item[] {
  const messages: Item[] = [];
  for (const value of items) {
    const [last, message] = [messages.at(-1), readItem(objectOf(value))];
    if (last?.role === 'assistant' && message.role === 'assistant') joinResponse(last, message);
    else messages.push(message);
  }
  return messages;
}

export function joinResponse(response: Message, part: Message): Message {
  response.content_text = joinText(response.content_text, part.content_text);
  response.thinking = joinText(response.thinking, part.thinking);
  addMedia(response, part);
  response.calls.push(...part.calls);
  response.results.push(...part.results);
  return response;
}

function readItem(item: JsonObject): Item {
  const type = str(item.type) ?? 'message';
  if (type === 'reasoning') {
    const thinking = contentOf(item.content).content_text ?? contentOf(item.summary).content_text;
    return { ...emptyMessage('assistant'), thinking };
  }
  const tool_call_id = idOf(item.call_id ?? item.id);
  if (type.endsWith('_call_output'))
    return { ...emptyMessage('tool'), results: [{ subtype: type, tool_call_id, ...outputOf(item.output) }] };
  if (type.endsWith('_call')) {
    const tool_name = str(item.name) ?? type.slice(0, -'_call'.length);
    const { queries, code } = item;
    const input = item.arguments ?? item.input ?? item.action ?? item.operation ?? { queries, code };
    const calls = [{ subtype: type, tool_call_id, tool_name, tool_input: toolInput(input) }];
    return { ...emptyMessage('assistant'), calls, results: serverResult(item, { subtype: type, tool_call_id }) };
  }
  try {
    const message = readTurn(item);
    return /^(?:system|developer|user|assistant|tool|function)$/.test(message.role)
      ? message
      : { ...message, raw: item };
  } catch (error) {
    // A request repeats its history, so one odd item would otherwise cost every later response.
    if (!(error instanceof BadRecord)) throw error;
    return { ...emptyMessage(type), raw: item };
  }
}

/** A call that the provider ran has no `call_id` to answer, and holds its own result. */
function serverResult(call: JsonObject, fields: EventFields): EventFields[] {
  if (call.call_id || call.type === 'function_call') return [];
  const outcome = call.error || call.status === 'failed' ? 'error' : call.status === 'completed' ? 'ok' : null;
  const output = call.output ?? call.outputs ?? call.results ?? call.error;
  return outcome || output ? [{ ...fields, outcome, ...outputOf(output) }] : [];
}
