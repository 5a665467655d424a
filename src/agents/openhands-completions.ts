// What OpenHands writes with `log_completions`: a file for each request.
import { defineAgent } from '../decode/agent.js';
import { readTools } from '../decode/chat/message.js';
import { metadataOf } from '../decode/labels.js';
import { readHistory, readReply, settingsOf } from '../decode/requests/api.js';
import { REQUESTS } from '../decode/requests/chain.js';
import { openRequestLog } from '../decode/requests/files.js';
import type { Step } from '../decode/requests/request.js';
import { list, num, obj, str, time } from '../decode/values.js';
import type { JsonObject } from '../read/json.js';

/** `<model>-<seconds>.json`. Later versions add four random digits, and `-error` for a failure. */
const FILE_NAME = /-(\d{10}\.\d+)(?:-[0-9a-f]{4})?(?:-error)?\.json$/;

const isRequest = (record: JsonObject) =>
  typeof record.timestamp === 'number' &&
  ('kwargs' in record || 'latency_sec' in record) &&
  ('messages' in record || 'input' in record) &&
  ('response' in record || 'error' in record);

export const openhandsCompletions = defineAgent({
  ...REQUESTS,
  agent: 'openhands',
  format: 'openhands-completions',
  label: 'OpenHands completions',
  siblings: FILE_NAME,
  detect: isRequest,
  open: openRequestLog({ isRequest, read, fileName: FILE_NAME }),
});

function read(record: JsonObject, line: number | null): Step {
  const [kwargs, error, end] = [obj(record.kwargs), obj(record.error), time(record.timestamp)];
  // For a model that writes its calls as text, both sides are logged a second time with structured calls.
  const reply = record.fncall_response ?? record.response;
  const messages = record.fncall_messages ?? record.raw_messages ?? record.messages ?? record.input;
  const answer = reply ? readReply(reply) : null;
  if (answer) answer.response.cost = num(record.cost) || null;
  const { tags, session_id } = obj(obj(kwargs.extra_body).metadata);
  const version = list(tags).find((tag) => str(tag)?.startsWith('openhands_version:'));
  return {
    kind: 'request',
    line,
    id: null,
    start: end && end - Math.round(1000 * (num(record.latency_sec) ?? 0)),
    end,
    trace: null,
    run: str(session_id),
    header: {
      id: answer?.response.response_id,
      version: str(version)?.split(':')[1],
      metadata: metadataOf({ ...settingsOf(kwargs), tags, session_id, context_window: record.context_window }),
    },
    history: readHistory(messages, record.instructions),
    tools: readTools(record.tools ?? kwargs.tools),
    answer,
    error: answer ? null : { subtype: str(error.type), content_text: str(error.message) ?? str(record.error) },
  };
}
