// Arize's OpenInference conventions, which flatten messages to attributes such as `llm.input_messages.0.message.role`.
import { objectOf } from '../../decode/chat/cells.js';
import { readItems } from '../../decode/chat/items.js';
import { readTools } from '../../decode/chat/message.js';
import { asOneResponse, readHistory, readReply } from '../../decode/requests/api.js';
import { isBlank } from '../../decode/requests/request.js';
import { str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { type Convention, dollars, itemsAt, usageIn } from './attributes.js';

export const KIND = 'openinference.span.kind';

const KINDS = new Map<unknown, 'request' | 'tool' | 'spend'>([
  ['LLM', 'request'],
  ['TOOL', 'tool'],
  ['EMBEDDING', 'spend'],
]);

const COUNTS = {
  prompt: ['llm.token_count.prompt'],
  cacheRead: ['llm.token_count.prompt_details.cache_read'],
  cacheWrite: ['llm.token_count.prompt_details.cache_write'],
  output: ['llm.token_count.completion'],
  reasoning: ['llm.token_count.completion_details.reasoning'],
};

export const openinference: Convention = {
  format: 'openinference',

  kindOf: ({ attributes }) => KINDS.get(str(attributes[KIND])?.toUpperCase()) ?? null,

  request({ attributes }) {
    // Spans of a provider's own client also hold the whole request and reply, and only the reply has the id.
    const reply = readReply(attributes['output.value']);
    const said = asOneResponse(readItems(messagesAt(attributes, 'llm.output_messages')));
    const answer = isBlank(said) ? reply : said;
    answer.response = {
      ...reply.response,
      model: str(attributes['llm.model_name'] ?? attributes['embedding.model_name']) ?? reply.response.model ?? null,
      provider: str(attributes['llm.provider'] ?? attributes['llm.system'])?.toLowerCase() ?? null,
      ...usageIn(attributes, COUNTS, dollars(attributes['llm.cost.total'])),
    };
    const messages = messagesAt(attributes, 'llm.input_messages');
    // The SDKs keep 128 attributes unless told otherwise, which cuts a long flattened history short.
    const body = objectOf(attributes['input.value']);
    const sent = readHistory(body.messages ?? body.input, body.system ?? body.instructions);
    const flat = readItems(messages);
    const history = sent.length > flat.length && !sent.some(({ raw }) => raw) ? sent : flat;
    const tools = readTools(itemsAt(attributes, 'llm.tools').map((tool) => tool['tool.json_schema']));
    return { history, tools: tools.length ? tools : readTools(body.tools), answer };
  },

  tool: ({ attributes, name }) => ({
    callId: attributes['tool.id'] ?? attributes['tool_call.id'],
    name: attributes['tool.name'] ?? name,
    input: attributes['input.value'],
    output: attributes['output.value'],
  }),
};

function messagesAt(attributes: JsonObject, name: string): JsonObject[] {
  return itemsAt(attributes, name).map((message) => ({
    // smolagents has roles of its own for a call that it repeats and for the result.
    role: `${str(message['message.role']) ?? 'assistant'}`
      .replace('tool-call', 'assistant')
      .replace('tool-response', 'user'),
    name: message['message.name'],
    tool_call_id: message['message.tool_call_id'],
    content:
      message['message.content'] ??
      itemsAt(message, 'message.contents').map((part) => ({
        type: part['message_content.type'] ?? 'text',
        text: part['message_content.text'],
      })),
    tool_calls: itemsAt(message, 'message.tool_calls').map((call) => ({
      id: call['tool_call.id'],
      name: call['tool_call.function.name'],
      arguments: call['tool_call.function.arguments'],
    })),
    function_call: message['message.function_call_name'] && {
      name: message['message.function_call_name'],
      arguments: message['message.function_call_arguments_json'],
    },
  }));
}
