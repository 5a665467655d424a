// Amp's threads: one document each, with Anthropic's blocks except for results. Its stream copies Claude Code's.

import { join } from 'node:path';
import { defineAgent, defineFormat } from '../decode/agent.js';
import { idOf } from '../decode/chat/cells.js';
import { outputOf, readMessage } from '../decode/chat/message.js';
import { messageStream } from '../decode/chat/message-stream.js';
import { exitCode } from '../decode/chat/outcome.js';
import { Stop } from '../decode/chat/stop.js';
import type { Conversation } from '../decode/conversation.js';
import type { EventFields, Outcome, StopReason } from '../decode/event.js';
import { type Header, INCIDENTS } from '../decode/header.js';
import { hasMedia } from '../decode/media.js';
import { UUID } from '../decode/session-info.js';
import { totalTokens, type Usage, usageOf } from '../decode/usage.js';
import { contentOf, count, detailsOf, eachObject, isList, list, obj, objects, str, time } from '../decode/values.js';
import type { JsonObject } from '../read/json.js';

const isThreadId = (id: unknown) => str(id)?.startsWith('T-') ?? false;

const thread = defineFormat({
  format: 'amp-thread',
  records: INCIDENTS,
  longLists: ['messages'],
  signature: /^\s*\{\s*"v":\s*\d+,\s*"id":\s*"T-/,
  detect: (record) => isThreadId(record.id) && isList(record.messages) && ('v' in record || 'created' in record),
  open: (log) => (record) => {
    if (isList(record.messages)) log.whole(headerOf(record), (chat) => addThread(record, chat));
    else log.unknown(record);
  },
});

const stream = defineFormat({
  label: 'Amp stream',
  format: 'amp-stream',
  origin: 'stream',
  detect: ({ session_id, type }) =>
    isThreadId(session_id) && /^(?:system|user|assistant|result)$/.test(str(type) ?? ''),
  open: messageStream({
    usageOf: (usage) =>
      usageOf({
        input: count(usage, 'input_tokens'),
        cacheRead: count(usage, 'cache_read_input_tokens'),
        cacheWrite: count(usage, 'cache_creation_input_tokens'),
        output: count(usage, 'output_tokens'),
      }),
  }),
});

export const amp = defineAgent({
  agent: 'amp',
  label: 'Amp',
  tools: {
    shell: 'shell_command',
    edit: 'undo_edit',
    search: 'finder',
    web: 'read_web_page',
    agent: 'librarian oracle',
  },
  locations: ({ setting }) => [join(setting('XDG_DATA_HOME'), 'amp/threads')],
  globalId: new RegExp(`T-${UUID}`),
  formats: [thread, stream],
});

function headerOf({ id, title, created, env, mainThreadID }: JsonObject): Header {
  const { trees, platform, tags } = obj(obj(env).initial);
  const { uri, repository } = obj(list(trees)[0]);
  return {
    ...{ id, title, createdAt: created, parentId: mainThreadID },
    version: obj(platform).clientVersion,
    cwd: pathOf(str(uri) ?? ''),
    gitRepo: obj(repository).url,
    gitBranch: str(obj(repository).ref)?.replace(/^refs\/heads\//, ''),
    model: list(tags).flatMap((tag) => /^model:(.+)/.exec(str(tag) ?? '')?.[1] ?? [])[0],
  };
}

/** `fileURLToPath` would follow this computer's platform, and not that of the log. */
const pathOf = (uri: string) =>
  uri
    .replace(/(?:%[0-9a-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll('%', ''), 'hex').toString())
    .replace(/^file:\/\/(?:\/(?=\w:))?/, '');

function usageIn(counts: JsonObject): Usage | null {
  const usage = usageOf({
    input: count(counts, 'inputTokens') ?? count(counts, 'input'),
    cacheRead: count(counts, 'cacheReadInputTokens'),
    cacheWrite: count(counts, 'cacheCreationInputTokens'),
    output: count(counts, 'outputTokens') ?? count(counts, 'output'),
  });
  return totalTokens(usage) ? usage : null;
}

/** The ledger repeats each response's spend. Its other entries, such as that for the title, are in no message. */
function readLedger({ usageLedger, messages }: JsonObject) {
  const entries = objects(obj(usageLedger).events);
  const others = new Set(entries);
  const byMessage = new Map(entries.map((entry) => [idOf(entry.toMessageId), entry]));
  const byOutput = new Map(entries.map((entry) => [obj(entry.tokens).output, entry]));
  byMessage.delete(null);
  for (const { role, messageId, usage } of entries.length ? eachObject(messages) : []) {
    const entry = byMessage.get(idOf(messageId)) ?? byOutput.get(obj(usage).outputTokens);
    if (role === 'assistant' && entry) others.delete(entry);
  }
  return { byMessage, others: [...others] };
}

function addThread(record: JsonObject, chat: Conversation): void {
  const stop = new Stop(chat);
  const { byMessage, others } = readLedger(record);
  // They go where they happened, so that a fork's copies of them stand among its other copies.
  const addSpendUntil = (end: number) => {
    while (others[0] && (time(others[0].timestamp) ?? Infinity) <= end) {
      const { timestamp, id, model, tokens, operationType } = others.shift() as JsonObject;
      const usage = usageIn(obj(tokens));
      const subtype = str(operationType) ?? 'usageLedger';
      if (usage) chat.at({ timestamp, id }).session.add('usage', { subtype, model: str(model), ...usage });
    }
  };
  for (const message of eachObject(record.messages)) {
    const id = idOf(message.messageId);
    const entry = message.role === 'assistant' ? byMessage.get(id) : undefined;
    const spend = { ...entry, ...obj(entry?.tokens), ...obj(message.usage) };
    const timestamp = time(obj(message.meta).sentAt ?? spend.timestamp);
    addSpendUntil(timestamp ?? 0);
    chat.at({ timestamp, id });
    chat.file.attempt(chat.file.line, () => {
      if (message.role === 'assistant') addResponse(message, spend, chat, stop);
      else if (message.role === 'user') addUserTurn(message, chat, stop);
      else if (message.role === 'info') for (const block of objects(message.content)) addInfo(block, chat);
      else chat.unknown(message, str(message.role));
    });
  }
  stop.settle();
  addSpendUntil(Infinity);
}

const UNFINISHED = new Map<unknown, StopReason>([
  ['cancelled', 'aborted'],
  ['error', 'error'],
]);

function addResponse({ content, state }: JsonObject, spend: JsonObject, chat: Conversation, stop: Stop): void {
  const { type, stopReason, error } = obj(state);
  // Thinking is often set off by a block of blank lines.
  const blocks = [content].flat().filter((block) => str(obj(block).text)?.trim() !== '');
  const message = readMessage({ role: 'assistant', content: blocks, stop_reason: stopReason });
  const stop_reason = UNFINISHED.get(type) ?? message.response.stop_reason ?? null;
  chat.messages.addResponse({ ...message, response: { model: str(spend.model), stop_reason, ...usageIn(spend) } });
  stop.forget();
  if (type === 'cancelled') stop.note();
  if (type === 'error') chat.session.add('api_error', { subtype: type, content_text: str(obj(error).message) });
}

function addUserTurn({ content }: JsonObject, chat: Conversation, stop: Stop): void {
  for (const { type, toolUseID, run } of objects(content)) {
    const result = type === 'tool_result' ? resultOf(obj(run)) : null;
    if (result) chat.messages.addResult({ subtype: 'tool_result', tool_call_id: str(toolUseID), ...result });
    if (result?.outcome === 'cancelled') stop.note();
  }
  const typed = contentOf(content);
  if (!typed.content_text && !hasMedia(typed)) return;
  stop.settle();
  chat.messages.addPrompt({ subtype: 'user', ...typed });
}

const OUTCOMES = new Map<unknown, Outcome>([
  ['done', 'ok'],
  ['error', 'error'],
  ['cancelled', 'cancelled'],
  ['cancellation-requested', 'cancelled'],
  ['rejected-by-user', 'declined'],
]);

/** Null while the tool is still running. */
function resultOf({ status, result, error, reason }: JsonObject): EventFields | null {
  const outcome = OUTCOMES.get(status);
  if (!outcome) return null;
  const fields = obj(result);
  const exit_code = exitCode(fields.exitCode);
  const textKey = ['output', 'content', 'diff'].find((key) => typeof fields[key] === 'string');
  const output = textKey ? fields[textKey] : (result ?? obj(error).message ?? error ?? reason);
  return {
    ...(fields.isImage === true ? { n_images: 1 } : outputOf(output)),
    details: textKey ? detailsOf(fields, new Set([textKey, 'exitCode'])) : null,
    outcome: outcome === 'ok' && exit_code ? 'error' : outcome,
    exit_code,
  };
}

function addInfo(block: JsonObject, chat: Conversation): void {
  const subtype = str(block.type);
  if (subtype === 'summary') chat.compaction({ text: str(obj(block.summary).summary ?? block.summary) }, { subtype });
  else if (subtype === 'text') chat.context({ text: str(block.text) }, { subtype: 'info' });
  else if (subtype === 'manual_bash_invocation')
    chat.session.add('command', { subtype, content_text: str(obj(block.args).cmd), details: detailsOf(block.toolRun) });
  else chat.unknown(block);
}
