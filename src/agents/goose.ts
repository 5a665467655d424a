// goose's exports, which are one document, and its sessions before 1.10: a header, then a line for each message.

import { join } from 'node:path';
import { defineAgent } from '../decode/agent.js';
import { listOf, objectOf, requiredList } from '../decode/chat/cells.js';
import { type Message, outputOf, readCall, readMessage } from '../decode/chat/message.js';
import type { Conversation } from '../decode/conversation.js';
import type { EventFields, ToolKind } from '../decode/event.js';
import { hasMedia } from '../decode/media.js';
import type { Session } from '../decode/session.js';
import { NO_USAGE, type Usage, usageOf } from '../decode/usage.js';
import { count, joinText, num, obj, objects, str, time } from '../decode/values.js';
import { plainName } from '../read/compressed-names.js';
import type { JsonObject } from '../read/json.js';
import { store } from './goose-store.js';

interface State {
  header: JsonObject;
  headerLine: number;
  lastTime: number | null;
  /** The responses that carry usage. */
  spent: Usage[];
  /** Events that the model no longer sees. The next summary stands for them. */
  hidden: number[];
}

const isHeader = (record: JsonObject) =>
  typeof record.working_dir === 'string' &&
  ('conversation' in record || ('description' in record && !('type' in record)));

const isMessage = (record: JsonObject) =>
  typeof record.role === 'string' && 'created' in record && Array.isArray(record.content) && !('type' in record);

export const goose = defineAgent<State>({
  agent: 'goose',
  tools: { agent: 'delegate' },
  locations({ setting }) {
    const windows = process.platform === 'win32' && setting('APPDATA');
    const root = setting('GOOSE_PATH_ROOT') ?? (windows && join(windows, 'Block', 'goose'));
    return [join(root ? join(root, 'data') : join(setting('XDG_DATA_HOME'), 'goose'), 'sessions')];
  },
  sqlite: store,
  records: ['compaction'],
  longLists: ['conversation'],
  detect: (record) => isHeader(record) || isMessage(record),
  signature: /^\W*\{\s*"id":\s*"\d{8}_\d+",[^{]*"working_dir"/,
  isHeader,
  header: (record, log) => ({
    id: str(record.id) ?? /([^/]+)\.jsonl$/.exec(plainName(log.name))?.[1],
    title: str(record.name) ?? record.description,
    cwd: record.working_dir,
    createdAt: record.created_at,
    parentId: record.parent_session_id,
    relation: record.session_type === 'sub_agent' ? 'subagent' : null,
    model: objectOf(record.model_config).model_name,
    provider: record.provider_name,
  }),
  variant: (record) => ({
    format: record.isStored ? 'goose-sqlite' : record.conversation ? 'goose-export' : 'goose-session',
  }),
  state: (chat, header) => ({ header, headerLine: chat.file.line, lastTime: null, spent: [], hidden: [] }),
  typeOf: (record) => (isHeader(record) ? record.conversation && 'export' : 'role' in record && 'message'),
  on: {
    export: (record, chat, state) =>
      chat.messages.addAll(requiredList(record, 'conversation'), (raw) => addMessage(raw, chat, state)),
    message: addMessage,
  },
  close: addTotal,
});

const NOTICES = new Set<unknown>(['systemNotification', 'contextLengthExceeded', 'summarizationRequested']);

function addMessage(raw: JsonObject, chat: Conversation, state: State): void {
  const { session } = chat;
  const metadata = objectOf(raw.metadata);
  const blocks = listOf(raw.content).map(objectOf);
  const message = read(raw, blocks, metadata, session);
  const { role, content_text: text } = message;
  state.lastTime = time(raw.created) ?? state.lastTime;
  chat.at({ timestamp: raw.created, id: raw.id });

  for (const block of blocks) {
    if (block.type === 'error') session.add('api_error', { subtype: 'error', content_text: str(block.message) });
    else if (NOTICES.has(block.type)) session.add('meta', { subtype: str(block.type), content_text: str(block.msg) });
  }
  const usesTools = message.calls.length > 0 || message.results.length > 0;
  if (!usesTools && !text && !message.thinking && !hasMedia(message)) return;

  const first = session.length;
  if (metadata.userVisible === false && !usesTools) {
    const seenAs = role === 'assistant' ? 'assistant' : 'user';
    const replaces = metadata.turnContext || metadata.systemUpdate ? [] : state.hidden.splice(0);
    if (replaces.length) chat.compaction({ text }, { subtype: 'summary', role: seenAs, replaces });
    else chat.context({ text }, { subtype: 'agent_only', role: seenAs });
  } else if (metadata.agentVisible === false && role === 'user' && /^\/[\w-]+(?:\s|$)/.test(text ?? '')) {
    session.add('command', { subtype: 'slash', content_text: text });
    return;
  } else {
    chat.messages.add(raw, message);
    const response = chat.lastResponse;
    if (response && response.output_tokens !== null && state.spent.at(-1) !== response) state.spent.push(response);
  }
  if (metadata.agentVisible === false) for (let seq = first; seq < session.length; seq++) state.hidden.push(seq);
}

/** Counts without `accumulated` in their names are of the last request alone. */
function addTotal(chat: Conversation, { header, headerLine, lastTime, spent }: State): void {
  const nested = objectOf(header.accumulated_usage);
  const field = (name: string) => count(nested, name) ?? count(header, `accumulated_${name}`);
  const total = usageOf({
    prompt: field('input_tokens'),
    cacheRead: field('cache_read_input_tokens') ?? field('cache_read_tokens'),
    cacheWrite: field('cache_write_input_tokens') ?? field('cache_write_tokens'),
    output: field('output_tokens'),
  });
  const cost = (num(header.accumulated_cost) ?? 0) - spent.reduce((sum, part) => sum + (part.cost ?? 0), 0);
  // Messages with no cost of their own will be given an estimate, which the total must not repeat.
  const isCostKnown = cost > 1e-9 && spent.every((part) => part.cost !== null);
  chat.at({ line: headerLine, timestamp: lastTime ?? chat.session.info.created_at });
  chat.total(total ?? NO_USAGE, spent, { cost: isCostKnown ? cost : null });
}

function read(raw: JsonObject, blocks: JsonObject[], metadata: JsonObject, session: Session): Message {
  const message = readMessage({ role: raw.role, content: blocks });
  for (const block of blocks) {
    if (block.type === 'toolRequest' || block.type === 'frontendToolRequest')
      message.calls.push(callOf(block, session));
    else if (block.type === 'toolResponse') message.results.push(resultOf(block));
  }
  const usage = obj(metadata.usage);
  const inference = obj(metadata.inference);
  message.response = {
    response_id: str(raw.id),
    model: str(inference.resolvedModel) ?? str(inference.requestedModel),
    provider: str(inference.provider),
    stop_reason: metadata.outputTokenLimitReached ? 'length' : null,
    ...usageOf({
      prompt: count(usage, 'inputTokens'),
      cacheRead: count(usage, 'cacheReadTokens'),
      cacheWrite: count(usage, 'cacheWriteTokens'),
      output: count(usage, 'outputTokens'),
      cost: num(usage.cost),
    }),
  };
  return message;
}

function callOf(block: JsonObject, session: Session): EventFields {
  const value = obj(obj(block.toolCall).value);
  const tool_kind = kindOf(str(value.name), session);
  return { ...readCall(value), subtype: 'toolRequest', tool_call_id: str(block.id), tool_kind };
}

/** Tools are named `<extension>__<tool>`. An extension that goose does not bring along is an MCP server. */
function kindOf(name: string | null, { catalog }: Session): ToolKind | null {
  const [extension, tool] = name?.split('__') ?? [];
  if (!tool) return catalog.toolKind(name);
  if (tool === 'text_editor') return 'edit';
  return /^(?:developer|todo|platform|subagent|dynamic_task|summon)$/.test(extension ?? '')
    ? catalog.toolKind(tool)
    : 'mcp';
}

function resultOf(block: JsonObject): EventFields {
  const { status, value, error } = obj(block.toolResult);
  // A tool may give its output twice, once for the model and once for the screen.
  const forModel = objects(Array.isArray(value) ? value : obj(value).content).filter(({ annotations }) => {
    const { audience } = obj(annotations);
    return !Array.isArray(audience) || audience.includes('assistant');
  });
  const output = outputOf(
    forModel.map((part) => (part.resource ? { type: 'text', text: obj(part.resource).text } : part)),
  );
  const content_text = joinText(output.content_text, str(error) ?? str(obj(error).message));
  const text = content_text ?? '';
  const hasFailed = status === 'error' || obj(value).isError === true;
  const code = hasFailed ? /Command exited with code (-?\d{1,9})\s*$/.exec(text.slice(-60))?.[1] : undefined;
  let outcome: EventFields['outcome'] = hasFailed ? 'error' : status === 'success' ? 'ok' : null;
  if (text.startsWith('The user has declined to run this tool')) outcome = 'declined';
  const exit_code = code ? Number(code) : null;
  return { subtype: 'toolResponse', tool_call_id: str(block.id), ...output, content_text, outcome, exit_code };
}
