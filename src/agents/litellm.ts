// LiteLLM's standard logging payload: one record for each request that the proxy passed on.
import { defineAgent } from '../decode/agent.js';
import { objectOf } from '../decode/chat/cells.js';
import { type Message, readTools } from '../decode/chat/message.js';
import type { EventFields } from '../decode/event.js';
import type { Header } from '../decode/header.js';
import { metadataOf } from '../decode/labels.js';
import { readHistory, readReply, readUsage, settingsOf } from '../decode/requests/api.js';
import { REQUESTS } from '../decode/requests/chain.js';
import { openRequestLog } from '../decode/requests/files.js';
import { isBlank, type Step } from '../decode/requests/request.js';
import { usageOf } from '../decode/usage.js';
import { detailsOf, num, obj, str, time } from '../decode/values.js';
import { type JsonObject, tryParse } from '../read/json.js';

/** What the S3 logger calls a request's file. */
const FILE_NAME = /^time-(\d\d-\d\d-\d\d-\d+)_[^/]*\.json$/;
const NO_CONVERSATION = /embedding|image_|speech|transcription|moderation|rerank|mcp|batch|file|search|ocr/;
/** Stands for all text when the logging of messages is turned off. */
const REDACTED = 'redacted-by-litellm';

const isRequest = (record: JsonObject) =>
  typeof record.call_type === 'string' && 'startTime' in record && ('response' in record || 'messages' in record);

export const litellm = defineAgent({
  ...REQUESTS,
  agent: 'litellm',
  label: 'LiteLLM',
  siblings: FILE_NAME,
  detect: isRequest,
  signature: /^[\s[]*\{\s*"id":\s*"[^"]*",\s*"trace_id":[^{]*"call_type":/,
  open: openRequestLog({ isRequest, read, fileName: FILE_NAME }),
});

function read(record: JsonObject, line: number | null): Step {
  const [start, end, trace] = [time(record.startTime), time(record.endTime), str(record.trace_id)];
  const [parameters, reply] = [objectOf(record.model_parameters), objectOf(record.response)];
  const logged = { line, id: str(record.id), start, end, trace, header: headerOf(record, parameters) };
  const answer = answerOf(record);
  const hasFailed = record.status === 'failure';
  const type = str(record.call_type) ?? '';
  if (NO_CONVERSATION.test(type) && !hasFailed)
    return { ...logged, kind: 'spend', fields: { ...answer.response, subtype: type } };

  const { messages } = record;
  const input =
    typeof messages === 'string' && /^\[\s*[{\]]/.test(messages) ? (tryParse(messages) ?? messages) : messages;
  const history = readHistory(
    NO_CONVERSATION.test(type) ? [] : input,
    parameters.system ?? parameters.instructions ?? reply.instructions,
  );
  if (hasFailed) answer.response.stop_reason = 'error';
  return {
    ...logged,
    kind: 'request',
    history: history.filter(({ content_text }) => content_text !== REDACTED),
    tools: readTools(parameters.tools ?? parameters.functions ?? reply.tools),
    answer: hasFailed && isBlank(answer) && !answer.response.output_tokens ? null : answer,
    error: hasFailed ? errorOf(record) : null,
    previousId: str(parameters.previous_response_id) ?? str(reply.previous_response_id),
  };
}

function answerOf(record: JsonObject): Message {
  const { response: reply } = record;
  const isText = typeof reply === 'string' && !reply.startsWith('{');
  const answer = readReply(isText ? { content: reply } : reply);
  if (answer.content_text === REDACTED) answer.content_text = null;
  const { response } = answer;
  if (response.output_tokens === undefined)
    Object.assign(response, readUsage(obj(objectOf(record.metadata).usage_object)) ?? readUsage(record));
  // The proxy answers under the name that the client asked for, which may be an alias of any model.
  if (!response.model || response.model === record.model_group) response.model = str(record.model);
  response.provider = str(record.custom_llm_provider);
  response.response_id ??= record.status === 'failure' ? null : str(record.id);
  response.cost = num(record.response_cost) || (response.cost ?? null);
  // An answer from the proxy's cache repeats the usage of the request that filled it.
  if (record.cache_hit === true) Object.assign(response, usageOf({ input: 0, output: 0 }));
  return answer;
}

function errorOf(record: JsonObject): EventFields {
  const { error_class, error_code, error_message } = objectOf(record.error_information);
  return {
    subtype: str(error_class) ?? 'failure',
    model: str(record.model),
    provider: str(record.custom_llm_provider),
    content_text: str(error_message) ?? str(record.error_str),
    details: detailsOf(error_code ? { error_code } : null),
  };
}

/** The payload's own `metadata` has key hashes, addresses and headers, so only what is named here is kept. */
function headerOf(record: JsonObject, parameters: JsonObject): Header {
  const metadata = objectOf(record.metadata);
  return {
    id: str(record.trace_id) ?? record.id,
    metadata: metadataOf({
      ...settingsOf(parameters),
      model_group: str(record.model_group),
      request_tags: record.request_tags,
      end_user: str(record.end_user),
      user_agent: str(record.user_agent ?? metadata.user_agent),
      user_api_key_alias: metadata.user_api_key_alias,
      user_api_key_team_alias: metadata.user_api_key_team_alias,
      spend_logs_metadata: metadata.spend_logs_metadata,
    }),
  };
}
