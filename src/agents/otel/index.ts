// Traces of model calls and tools. Spans of anything else, such as HTTP requests, get no row.
import { defineAgent } from '../../decode/agent.js';
import { idOf, objectOf } from '../../decode/chat/cells.js';
import { outputOf } from '../../decode/chat/message.js';
import { REQUESTS, RequestChain } from '../../decode/requests/chain.js';
import { isBlank, type Logged, type Step } from '../../decode/requests/request.js';
import { str, toolInput } from '../../decode/values.js';
import { holdsSpans, SPAN_LISTS, type Span, spansIn } from './envelopes.js';
import { genai } from './genai.js';
import { KIND, openinference } from './openinference.js';

export const otel = defineAgent({
  ...REQUESTS,
  agent: 'otel',
  label: 'OpenTelemetry spans',
  longLists: SPAN_LISTS,
  detect: holdsSpans,
  signature: /^[\s[]*\{\s*"resourceSpans"/,
  open(log) {
    const { file } = log;
    const chain = new RequestChain(log);
    return (record) => {
      if (!holdsSpans(record)) return log.unknown(record);
      for (const span of spansIn(record))
        file.attempt(file.line, () => {
          const step = stepOf(span, file.line);
          if (step) chain.add(step);
        });
    };
  },
});

function stepOf(span: Span, line: number): Step | null {
  const convention = KIND in span.attributes ? openinference : genai;
  const kind = convention.kindOf(span);
  if (!kind) return null;
  const logged = { ...loggedOf(span, line), variant: { format: convention.format } };
  const { subtype, content_text } = failureOf(span);
  if (kind === 'tool') {
    const { callId, name, input, output } = convention.tool(span);
    const outcome = span.hasFailed || objectOf(output).isError === true ? 'error' : 'ok';
    const duration_ms = span.start && span.end && span.end >= span.start ? span.end - span.start : null;
    const result = { subtype: 'execute_tool', outcome, duration_ms, ...outputOf(output ?? content_text) } as const;
    return { ...logged, kind, callId: idOf(callId), name: str(name), input: toolInput(input), result };
  }
  const { history, tools, answer } = convention.request(span);
  const { model = null, provider = null, input_tokens, output_tokens } = answer.response;
  if (kind === 'spend')
    return input_tokens ? { ...logged, kind, fields: { ...answer.response, subtype: 'embeddings' } } : null;
  if (!span.hasFailed) return { ...logged, kind, history, tools, answer, error: null };
  answer.response.stop_reason = 'error';
  const error = { subtype, content_text, model, provider };
  return { ...logged, kind, history, tools, answer: isBlank(answer) && !output_tokens ? null : answer, error };
}

function loggedOf(span: Span, line: number): Logged {
  const { id, parentId, traceId, start, end, nanos, attributes, resource } = span;
  const conversation = idOf(attributes['gen_ai.conversation.id'] ?? attributes['session.id']);
  const service = str(resource['service.name']);
  // An id that was written as a number has lost digits. It still tells spans apart, but is not the log's id.
  const exact = (value: string | null) => (/^\d{17,21}$|e\+\d+$/.test(value ?? '') ? null : value);
  return {
    ...{ line, start, end, nanos, parentId },
    id: exact(id),
    spanId: id,
    trace: traceId,
    // A span with no parent is a trace of its own, whichever run it belongs to.
    run: conversation ?? (parentId ? traceId : null),
    // Tempo can file the spans of all libraries under one scope.
    recorder: `${span.scope} ${span.name}`,
    header: {
      id: conversation ?? exact(traceId),
      program: str(attributes['gen_ai.agent.name']) ?? (service?.startsWith('unknown_service') ? null : service),
      version: resource['service.version'],
    },
  };
}

function failureOf({ attributes, events, statusText }: Span): { subtype: string; content_text: string | null } {
  const exception = events.find(({ name }) => name === 'exception')?.attributes ?? {};
  return {
    subtype: str(attributes['error.type'] ?? exception['exception.type']) ?? 'error',
    content_text: str(attributes['error.message'] ?? exception['exception.message']) ?? statusText,
  };
}
