import { defineAgent } from '../decode/agent.js';
import { listOf, objectOf, requiredList } from '../decode/chat/cells.js';
import { outputOf, readMessage } from '../decode/chat/message.js';
import { exitCode } from '../decode/chat/outcome.js';
import { eachRow } from '../decode/chat/row.js';
import type { Conversation } from '../decode/conversation.js';
import type { EventFields, Outcome } from '../decode/event.js';
import type { Log } from '../decode/log.js';
import { usageOf } from '../decode/usage.js';
import { contentOf, count, detailsOf, joinText, obj, str, toolInput } from '../decode/values.js';
import { isObject, type JsonObject } from '../read/json.js';

const OUTCOMES = new Map<unknown, Outcome>([
  ['success', 'ok'],
  ['completed', 'ok'],
  ['error', 'error'],
  ['failed', 'error'],
  ['cancelled', 'cancelled'],
  ['aborted', 'cancelled'],
  ['rejected', 'declined'],
]);

const TEXT_FIELDS = new Set(['text', 'output']);

const isRow = (row: JsonObject) => 'session_id' in row && 'messages' in row && 'user_messages' in objectOf(row.stats);

export const dataclaw = defineAgent({
  agent: 'dataclaw',
  origin: 'conversion',
  copiesAreFaithful: false,
  longLists: ['messages'],
  ...eachRow('dataclaw', isRow, addRow),
});

function addRow(row: JsonObject, log: Log): void {
  const messages = requiredList(row, 'messages');
  const { session_id: id, source: program, git_branch: gitBranch, start_time: createdAt, model } = row;
  log.whole({ id, program, gitBranch, createdAt, model }, (chat) => {
    chat.messages.addAll(messages, (message) => addMessage(chat, message, program));
    const stats = objectOf(row.stats);
    // The cache is folded into the input and cannot be split out.
    chat
      .at({ timestamp: row.end_time })
      .total(usageOf({ input: count(stats, 'input_tokens'), output: count(stats, 'output_tokens') }));
  });
}

function addMessage(chat: Conversation, raw: JsonObject, agent: unknown): void {
  const message = readMessage(raw);
  const parts = contentOf(listOf(raw.content_parts).map(objectOf));
  message.content_text ??= parts.content_text;
  message.n_images ??= parts.n_images;
  message.n_attachments ??= parts.n_attachments;
  const uses = message.role === 'assistant' ? listOf(raw.tool_uses).map(objectOf) : [];
  message.calls = uses.map((use) => ({
    subtype: 'tool_use',
    tool_name: str(use.tool),
    tool_input: toolInput(use.input),
  }));
  chat.messages.add(raw, message);
  const calls = uses.length ? [...chat.messages.openCalls] : [];
  for (const [index, use] of uses.entries()) {
    // The first release kept no results.
    if (use.output || use.status) chat.messages.addResult(resultOf(use, agent), calls[index]);
  }
}

function resultOf(use: JsonObject, agent: unknown): EventFields {
  const isEncoded = typeof use.output === 'string' && /^\{\s*"(?:text|raw|output|exit_code)"/.test(use.output);
  const output = isEncoded ? objectOf(use.output) : use.output;
  const fields = obj(output);
  const exit_code = exitCode(fields.exit_code ?? obj(fields.raw).exit_code);
  // Every Codex call is marked as a success, whatever happened.
  let outcome = agent === 'codex' && use.status === 'success' ? null : (OUTCOMES.get(use.status) ?? null);
  if (exit_code !== null && (outcome ?? 'ok') === 'ok') outcome = exit_code ? 'error' : 'ok';
  const content = isObject(output)
    ? { content_text: joinText(str(fields.text), str(fields.output)), details: detailsOf(fields, TEXT_FIELDS) }
    : outputOf(output);
  return { subtype: 'tool_use', outcome, exit_code, ...content };
}
