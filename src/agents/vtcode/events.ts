// VT Code's event log, and the same events as `vtcode exec` prints them. They name no prompt, model or time, so the
// archive beside the log is asked for those.
import { defineFormat } from '../../decode/agent.js';
import type { Conversation } from '../../decode/conversation.js';
import { INCIDENTS } from '../../decode/header.js';
import type { Log } from '../../decode/log.js';
import { type Usage, usageOf } from '../../decode/usage.js';
import { BadRecord, count, detailsOf, each, isList, obj, required, someObject, str } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { headerOf, isArchive } from './archive.js';
import { Items } from './items.js';
import { Prompts } from './prompts.js';

const EVENT = /^(?:thread|turn|item|plan|context|permission)\.[a-z_.]+$/;
const OWN_ITEMS = new Set<unknown>(['tool_invocation', 'tool_output', 'harness']);
const BOOKKEEPING = /^(?:permission\.\w+|plan\.approval\.\w+|interjected)$/;
const TYPE = new Set(['type']);

/** Before this schema version and date, `input_tokens` was the provider's own number. */
const INPUT_INCLUDES_CACHE = { schema: 7, since: Date.UTC(2026, 6) };
/** The providers whose own number leaves the cache out. */
const CACHE_APART = new Set<unknown>(['anthropic', 'minimax']);

const isWrapped = (record: JsonObject) => 'schema_version' in record && EVENT.test(str(obj(record.event).type) ?? '');

/** `vtcode exec` prints events without their envelope and with Codex's names. These are ones that Codex never writes. */
function isOwnEvent({ type, thread_id, item }: JsonObject): boolean {
  if (type === 'thread.started') return str(thread_id)?.startsWith('session-') === true;
  if (!isObject(item)) return type === 'thread.completed';
  return EVENT.test(str(type) ?? '') && (OWN_ITEMS.has(item.type) || /-step-\d+-/.test(str(item.id) ?? ''));
}

export const vtcodeEvents = defineFormat({
  format: 'vtcode-events',
  copiesAreFaithful: false,
  records: INCIDENTS,
  longLists: ['lines'],
  detect: (record) => isWrapped(record) || someObject(record.lines, isWrapped) || isOwnEvent(record),
  signature: /^\W*\{\s*"lines"\s*:\s*\[\s*\{\s*"(?:schema_version|event)"/,
  open(log) {
    let items: Items;
    const pushLine = (line: unknown) => {
      const event = isObject(line) && 'event' in line ? line.event : line;
      if (!isObject(event)) throw new BadRecord('an event should be an object');
      const id = event.type === 'thread.started' ? str(event.thread_id) : null;
      if (!log.current || (id && id !== log.current.session.info.log_id)) {
        items = begin(log, id ?? idInPath(log.name), event !== line);
      }
      addEvent(event, items.chat.at(), items, str(obj(line).schema_version));
    };
    // Alone, such a record would pass for Codex's.
    log.keeps = (record) => record.type === 'item.completed' && isObject(record.item);
    return (record) => {
      if (!isList(record.lines)) pushLine(record);
      else for (const line of each(record.lines)) log.file.attempt(log.file.line, () => pushLine(line));
    };
  },
});

/** For a log that lost its head: `harness-<id>-<stamp>.jsonl` or `<id>/events.jsonl`. */
function idInPath(name: string): string | null {
  const match = /harness-(session-[^/]+)-\d{8}T\d{6}Z[^/]*$|(session-[^/]+)\/events[^/]*$/.exec(name);
  return match?.[1] ?? match?.[2] ?? null;
}

function begin(log: Log, id: string | null, hasEnvelope: boolean): Items {
  const paths = id && !/[/\\]/.test(id) ? [`${id}.json`, `../${id}.json`] : [];
  const archive = obj(paths.flatMap((path) => log.file.beside.sidecar(path)).find(isArchive));
  const metadata = obj(archive.metadata);
  const chat = log.begin(
    { ...headerOf(id, metadata), model: metadata.model, provider: metadata.provider },
    hasEnvelope ? {} : { format: 'vtcode-exec', origin: 'stream' },
  );
  return new Items(chat, new Prompts(archive, chat.session));
}

function addEvent(event: JsonObject, chat: Conversation, items: Items, version: string | null): void {
  const { session } = chat;
  const subtype = str(event.type) ?? '';
  switch (subtype) {
    case 'turn.started':
      items.startTurn();
      session.info.ending = 'open';
      break;
    case 'item.started':
    case 'item.updated':
    case 'item.completed':
      items.push(required(event, 'item'), subtype === 'item.completed');
      break;
    case 'turn.completed':
    case 'turn.failed': {
      const cause_seq = chat.lastResponse?.seq ?? null;
      items.endTurn();
      session.info.ending = subtype === 'turn.failed' ? addFailure(chat, str(event.message), cause_seq) : 'completed';
      chat.total(turnUsage(chat, obj(event.usage), version));
      break;
    }
    case 'thread.compact_boundary':
    case 'context.reset': {
      const type = subtype === 'context.reset' ? 'meta' : 'compaction';
      session.add(type, { subtype, role: null, replaces: session.conversation(), details: detailsOf(event, TYPE) });
      break;
    }
    case 'thread.completed':
      // Its usage repeats the turns', and `cancelled` is also how a normal exit is written.
      if (str(event.subtype)?.startsWith('error')) session.info.ending = 'error';
      break;
    case 'error':
      session.add('api_error', { subtype, content_text: str(event.message) });
      break;
    case 'thread.started':
    case 'plan.delta':
      break;
    default:
      if (BOOKKEEPING.test(subtype)) session.add('meta', { subtype, details: detailsOf(event, TYPE) });
      else session.addUnknown(event);
  }
}

function addFailure(
  { session }: Conversation,
  message: string | null,
  cause_seq: number | null,
): 'interrupted' | 'error' {
  const wasCancelled = message === 'turn cancelled';
  const isByPerson = wasCancelled && session.info.relation !== 'subagent';
  if (isByPerson) session.add('interruption', { subtype: 'turn.failed', cause_seq });
  else session.add('meta', { subtype: 'turn.failed', content_text: message });
  return wasCancelled ? 'interrupted' : 'error';
}

function turnUsage({ session, provider }: Conversation, usage: JsonObject, version: string | null): Usage | null {
  const tokens = count(usage, 'input_tokens');
  const cacheRead = count(usage, 'cached_input_tokens');
  const cacheWrite = count(usage, 'cache_creation_tokens');
  const schema = Number(/^0\.(\d+)/.exec(version ?? '')?.[1] ?? INPUT_INCLUDES_CACHE.schema);
  const isOld =
    schema === INPUT_INCLUDES_CACHE.schema
      ? (session.info.created_at ?? Infinity) < INPUT_INCLUDES_CACHE.since
      : schema < INPUT_INCLUDES_CACHE.schema;
  // Only those providers report writes to the cache, which gives them away where no archive names them.
  const isApart =
    (cacheRead ?? 0) + (cacheWrite ?? 0) > (tokens ?? 0) ||
    (isOld && (provider ? CACHE_APART.has(provider) : !!cacheWrite));
  return usageOf({
    [isApart ? 'input' : 'prompt']: tokens,
    cacheRead,
    cacheWrite,
    output: count(usage, 'output_tokens'),
  });
}
