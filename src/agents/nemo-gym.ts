// NeMo Gym's rollouts: a request in OpenAI's Responses API, and one response that holds the whole run.
import { defineAgent } from '../decode/agent.js';
import { listOf, objectOf } from '../decode/chat/cells.js';
import { readItems } from '../decode/chat/items.js';
import { readTools } from '../decode/chat/message.js';
import { eachRow } from '../decode/chat/row.js';
import { Transcript } from '../decode/chat/transcript.js';
import { labelsOf } from '../decode/labels.js';
import type { Log } from '../decode/log.js';
import { readHistory, readUsage, stopReasonOf } from '../decode/requests/api.js';
import { obj, str, without } from '../decode/values.js';
import type { JsonObject } from '../read/json.js';

const CONVERSATION = new Set(['input', 'instructions', 'output', 'tools']);

const isRow = (row: JsonObject) => Boolean(row.responses_create_params && row.response);

export const nemoGym = defineAgent({ agent: 'nemo-gym', ...eachRow('NeMo Gym', isRow, addRow) });

function addRow(row: JsonObject, log: Log): void {
  const [request, response] = [objectOf(row.responses_create_params), objectOf(row.response)];
  const rest = { responses_create_params: without(request, CONVERSATION), response: without(response, CONVERSATION) };
  const labels = labelsOf({ ...row, ...rest }, []);
  const header = {
    ...labels,
    id: response.id,
    program: str(objectOf(row.agent_ref).name) ?? 'nemo-gym',
    createdAt: response.created_at,
    model: str(response.model) ?? str(request.model) ?? labels.model,
  };
  log.whole(header, (chat) => {
    const transcript = new Transcript(chat);
    const given = listOf(request.input);
    const output = readItems(listOf(response.output));
    const messages = [...readHistory(given.length ? given : request.input, request.instructions), ...output];
    const usage = readUsage(objectOf(response.usage));
    const answers = output.filter(({ role }) => role === 'assistant');
    const last = answers.at(-1)?.response ?? {};
    last.stop_reason = stopReasonOf(obj(response.incomplete_details).reason ?? response.status);
    if (answers.length === 1) Object.assign(last, usage);
    const tools = readTools(request.tools);
    chat.session.setTools(tools.length ? tools : readTools(response.tools));
    for (const message of messages) transcript.add(message.raw ?? {}, message);
    if (answers.length !== 1) chat.total(usage);
  });
}
