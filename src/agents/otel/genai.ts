// OpenTelemetry's conventions for generative AI: attributes that start with `gen_ai`.
import { listOf, objectOf } from '../../decode/chat/cells.js';
import { readTools } from '../../decode/chat/message.js';
import { asOneResponse, stopReasonOf } from '../../decode/requests/api.js';
import { serviceTier } from '../../decode/service-tier.js';
import { str, toJson } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { type Convention, dollars, itemsAt, usageIn } from './attributes.js';
import type { Span } from './envelopes.js';
import { choicesOf, inputOf, readMessages } from './genai-messages.js';

const usage = (...names: string[]) => names.map((name) => `gen_ai.usage.${name}`);
const COUNTS = {
  prompt: usage('input_tokens', 'prompt_tokens'),
  cacheRead: usage('cache_read.input_tokens', 'cache_read_input_tokens', 'details.cache_read_tokens', 'cached_tokens'),
  cacheWrite: usage(
    'cache_creation.input_tokens',
    'cache_creation_input_tokens',
    'cache_write_input_tokens',
    'details.cache_write_tokens',
  ),
  output: usage('output_tokens', 'completion_tokens'),
  reasoning: [
    ...usage('reasoning.output_tokens', 'reasoning_tokens', 'details.reasoning_tokens'),
    'llm.usage.reasoning_tokens',
  ],
};

/** Spans around model calls. They may name the model, and sum the usage of the calls inside. */
const ENCLOSING = /agent|workflow|chain|task|loop|cycle|step|retriev|memory|handoff|guardrail/;

export const genai: Convention = {
  format: 'otel-genai',

  kindOf({ attributes }) {
    const named = attributes['gen_ai.operation.name'] ?? attributes['llm.request.type'];
    const operation = str(named ?? attributes['traceloop.span.kind'])?.toLowerCase() ?? '';
    // Google's ADK adds a span that repeats the results of parallel calls.
    if (attributes['gen_ai.tool.name'] === '(merged tools)') return null;
    if (/^(?:execute_)?tool$/.test(operation) || (!operation && attributes['gen_ai.tool.name'])) return 'tool';
    if (ENCLOSING.test(operation)) return null;
    if (/embed|rerank/.test(operation)) return 'spend';
    const isCall = /^(?:chat|text_completion|generate_content|call_llm)$/.test(operation);
    return isCall || attributes['gen_ai.request.model'] || attributes['gen_ai.response.model'] ? 'request' : null;
  },

  request(logged) {
    const span = withDetails(logged);
    const { attributes } = span;
    const [choice, ...others] = choicesOf(span);
    const answer = asOneResponse(readMessages(choice ? [choice] : []));
    const reasons = attributes['gen_ai.response.finish_reasons'];
    answer.response = {
      response_id: str(attributes['gen_ai.response.id']),
      model: str(attributes['gen_ai.response.model']) ?? str(attributes['gen_ai.request.model']),
      provider: str(attributes['gen_ai.provider.name'] ?? attributes['gen_ai.system'])?.toLowerCase() ?? null,
      stop_reason: stopReasonOf(choice?.finish_reason ?? listOf(reasons)[0] ?? reasons),
      service_tier: serviceTier(
        attributes['openai.response.service_tier'] ?? attributes['gen_ai.openai.response.service_tier'],
      ),
      details: others.length ? toJson({ other_choices: others }) : null,
      ...usageIn(attributes, COUNTS, costOf(attributes)),
    };
    const tools = attributes['gen_ai.tool.definitions'] ?? itemsAt(attributes, 'llm.request.functions');
    return { history: inputOf(span), tools: readTools(tools), answer };
  },

  tool({ attributes }) {
    const first = (...names: string[]) => names.map((name) => attributes[name]).find((value) => value !== undefined);
    return {
      callId: attributes['gen_ai.tool.call.id'],
      name: first('gen_ai.tool.name', 'traceloop.entity.name'),
      input:
        first('gen_ai.tool.call.arguments', 'gen_ai.tool.args', 'gcp.vertex.agent.tool_call_args', 'tool_arguments') ??
        objectOf(attributes['traceloop.entity.input']).kwargs,
      output: first(
        'gen_ai.tool.call.result',
        'gen_ai.output',
        'gcp.vertex.agent.tool_response',
        'tool_response',
        'traceloop.entity.output',
      ),
    };
  },
};

/** Content is often kept out of the attributes, and put into an event under the same names. */
function withDetails(span: Span): Span {
  const details = span.events.filter(({ name }) => /^gen_ai\.(?:client\.inference|content)\./.test(name ?? ''));
  if (!details.length) return span;
  return { ...span, attributes: Object.assign({}, ...details.map(({ attributes }) => attributes), span.attributes) };
}

function costOf(attributes: JsonObject): number | null {
  const part = (name: string) => dollars(attributes[name]);
  const total = part('gen_ai.usage.cost') ?? part('gen_ai.cost.total_cost') ?? part('operation.cost');
  return total ?? (part('gen_ai.usage.input_cost') ?? 0) + (part('gen_ai.usage.output_cost') ?? 0);
}
