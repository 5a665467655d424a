// An analysis made from a Pi session: a graph of its actions, and estimates of how reliable they were. It has no text.
import { defineFormat } from '../../decode/agent.js';
import type { Conversation } from '../../decode/conversation.js';
import type { Event } from '../../decode/event.js';
import { detailsOf, each, eachObject, isList, obj, str, without } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';

/** How many sessions may wait for the estimates that belong to them. */
const MAX_OPEN = 1000;
const GRAPH = new Set(['session_id', 'nodes', 'edges']);
const ENVELOPE = new Set(['kind', 'id', 'createdAt']);

const firstOf = ([first]: Iterable<unknown>) => obj(first);

const isGraphIr = (record: JsonObject) =>
  'session_id' in record &&
  ((isList(record.nodes) && (isList(record.edges) || 'ir' in firstOf(each(record.nodes)))) ||
    'averageNodeReliability' in record ||
    'pessimisticPathEstimate' in record ||
    (isList(record.rows) && 'validatedSuccessEstimate' in firstOf(each(record.rows))));

export const graph = defineFormat({
  label: 'Pi graph IR',
  format: 'pi-graph',
  origin: 'conversion',
  copiesAreFaithful: false,
  longLists: ['nodes', 'edges'],
  detect: isGraphIr,
  open(log) {
    log.file.explainSkip('Pi graph IR with no tool calls; convert the Pi session that it was made from');
    const open = new Map<unknown, Conversation>();
    const close = (id: unknown) => {
      open.get(id)?.close();
      open.delete(id);
    };
    return (record) => {
      const { session_id: id, nodes } = record;
      if (!isGraphIr(record)) return ([...open.values()].at(-1)?.at() ?? log).unknown(record);
      if (isList(nodes) && open.get(id)?.session.length) close(id);
      const chat = open.get(id) ?? log.session({ id, ending: 'open' });
      open.set(id, chat);
      const { info } = chat.session;
      info.metadata = { ...info.metadata, ...without(record, GRAPH) };
      addNodes(chat, nodes);
      if (open.size > MAX_OPEN) close(open.keys().next().value);
    };
  },
});

function addNodes(chat: Conversation, nodes: unknown): void {
  const { session } = chat;
  const unanswered: Event[] = [];
  let response: Event | null = null;
  for (const node of eachObject(nodes)) {
    const ir = isObject(node.ir) ? node.ir : node;
    const subtype = str(ir.kind) ?? str(node.kind);
    chat.at({ timestamp: ir.createdAt, id: node.id ?? ir.id });
    if (subtype === 'ToolInvocation') {
      // The graph has no responses. Calls with no result between them are taken to come from one.
      response ??= session.add('assistant_message', { subtype, stop_reason: 'tool_use' });
      const tool_call_id = str(ir.id) ?? str(node.id) ?? `node-${session.length}`;
      unanswered.push(session.addCall(response, { subtype, tool_call_id, tool_name: str(ir.name) }));
    } else if (subtype === 'ToolResult') {
      response = null;
      const result = session.holdResult({ subtype, tool_call_id: unanswered.pop()?.tool_call_id ?? null });
      result.content_text = null;
      session.release(result);
    } else {
      if (subtype === 'CompletionDecision') session.info.ending = 'completed';
      session.add('meta', { subtype, details: detailsOf(ir, ENVELOPE) });
    }
  }
}
