import type { Decoder, Format, Source } from '../../decode/legacy.js';
import { type Traits, uuidInFileName } from '../../decode/session-info.js';
import { Strays } from '../../decode/strays.js';
import { int, obj, objects, required, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Thread } from './thread.js';

const TRAITS: Traits = { agent: 'codex', format: 'codex-rollout', origin: 'native', copiesAreFaithful: false };
/** Before the envelope there were no events, and so no way to record these. */
const BARE: Traits = { ...TRAITS, cannotRecord: ['api_error', 'interruption', 'compaction'] };

const ENVELOPES = new Set<unknown>([
  'session_meta',
  'turn_context',
  'response_item',
  'event_msg',
  'compacted',
  'token_usage_record',
]);

/** A copied header is written within moments of the fork's own. */
const COPY_MS = 10_000;

const isBareHeader = (record: JsonObject) =>
  record.type === undefined && 'instructions' in record && 'id' in record && 'timestamp' in record;
const isDocument = (record: JsonObject) => Array.isArray(record.items) && typeof obj(record.session).id === 'string';
const isBareItem = (record: JsonObject) =>
  record.record_type === 'state' ||
  ((record.type === 'function_call' || record.type === 'function_call_output') && 'call_id' in record);

export const codexRollout: Format = {
  name: 'Codex',
  agent: 'codex',
  detect: (record) =>
    (ENVELOPES.has(record.type) && isObject(record.payload)) ||
    (record.type === 'item' && (isObject(record.payload) || isObject(record.item))) ||
    isBareHeader(record) ||
    isBareItem(record) ||
    isDocument(record),
  signature: /^\W*\{\s*"session"\s*:\s*\{[^}]*"instructions"/,
  open: (source) => new RolloutDecoder(source),
};

class RolloutDecoder implements Decoder {
  private thread: Thread | null = null;
  private headerTime: number | null = null;
  /** The threads whose headers a fork may have copied. */
  private readonly ancestors = new Set<unknown>();
  private isAtHeader = false;
  private readonly strays: Strays;

  constructor(private readonly source: Source) {
    this.strays = new Strays(source);
  }

  push(record: JsonObject): void {
    if (record.type === 'session_meta') this.addHeader(record, required(record, 'payload'));
    else if (isBareHeader(record)) this.open(record, record, BARE);
    else if (isDocument(record)) this.addDocument(record);
    else if (record.record_type === undefined) this.addRecord(record);
  }

  end(): void {
    this.thread?.close();
    this.thread = null;
  }

  private addRecord(record: JsonObject): void {
    const { line } = this.source;
    this.isAtHeader = false;
    if (!this.thread && !codexRollout.detect(record) && record.type !== 'message' && record.type !== 'reasoning') {
      this.strays.keep(record);
      return;
    }
    const thread =
      this.thread ?? this.open({}, { id: uuidInFileName(this.source.name) }, record.payload ? TRAITS : BARE);
    if (record.type === 'item' || record.type === 'response_item') {
      const payload = required(record, record.payload === undefined && 'item' in record ? 'item' : 'payload');
      thread.push(record, 'response_item', isObject(payload.item) ? payload.item : payload, line);
    } else if (ENVELOPES.has(record.type)) thread.push(record, record.type, required(record, 'payload'), line);
    else if ('payload' in record) thread.push(record, record.type, obj(record.payload), line);
    else thread.push(record, 'response_item', record, line);
  }

  private addDocument(document: JsonObject): void {
    const { source } = this;
    const thread = this.open({}, obj(document.session), { ...BARE, format: 'codex-document' });
    const line = source.line === source.lastLine ? source.line : null;
    for (const item of objects(document.items)) {
      source.attempt(source.line, () => thread.push(item, 'response_item', item, line));
    }
    this.end();
  }

  private addHeader(record: JsonObject, header: JsonObject): void {
    const { thread } = this;
    if (!thread) this.open(record, header, TRAITS);
    else if (this.isCopied(thread, record, header)) {
      const { info } = thread.session;
      info.parent_id ??= str(header.id);
      info.relation ??= 'fork';
      this.noteAncestors(header.id, header.forked_from_id);
      if (this.isAtHeader) thread.inheritance.noteCopiedHeader();
    } else {
      // A thread writes its header again when its metadata changes. A header from the past starts another file.
      const isUpdate = header.id === thread.session.info.id && (time(record.timestamp) ?? 0) > (this.headerTime ?? 0);
      if (!isUpdate || header.history_base) this.open(record, header, TRAITS);
    }
  }

  private isCopied(thread: Thread, record: JsonObject, header: JsonObject): boolean {
    const { info, stamp } = thread.session;
    if (header.id === info.id) return false;
    const delay = (time(record.timestamp) ?? 0) - (this.headerTime ?? 0);
    if (!this.isAtHeader) return this.ancestors.has(header.id) && stamp.is_inherited === true && delay >= 0;
    const isOlder = (time(header.timestamp) ?? 0) < (info.created_at ?? 0);
    return this.ancestors.has(header.id) || (isOlder && delay >= 0 && delay < COPY_MS);
  }

  private open(record: JsonObject, header: JsonObject, traits: Traits): Thread {
    this.end();
    const id = str(header.id);
    const git = obj(header.git);
    const subagent = obj(header.source).subagent;
    const spawner = str(header.parent_thread_id) ?? str(obj(obj(subagent).thread_spawn).parent_thread_id);
    const base = obj(header.history_base);
    const origin = str(header.forked_from_id) ?? str(base.thread_id);
    const isSubagent = Boolean(subagent || spawner);
    const parent_id = spawner ?? (origin === id ? null : origin);

    const session = this.source.openSession({
      traits,
      log_id: id,
      agent_name: str(header.originator) ?? 'codex',
      agent_version: str(header.cli_version),
      title: id && this.titleOf(id),
      cwd: str(header.cwd),
      git_branch: str(git.branch),
      git_repo: str(git.repository_url),
      created_at: time(header.timestamp) ?? time(record.timestamp),
      relation: isSubagent ? 'subagent' : parent_id ? 'fork' : null,
      parent_id,
      root_id: isSubagent && header.session_id !== id ? str(header.session_id) : null,
      parent_ordinal: int(base.end_ordinal_exclusive) ?? int(header.forked_from_ordinal_exclusive),
    });
    this.strays.flushInto(session);
    this.headerTime = time(record.timestamp);
    this.isAtHeader = true;
    this.ancestors.clear();
    this.noteAncestors(origin, spawner);
    session.stamp = { source_line: this.source.line, timestamp: this.headerTime ?? session.info.created_at };
    this.thread = new Thread(session, header, this.headerTime);
    return this.thread;
  }

  /** Titles are in the Codex home folder, above `sessions/YYYY/MM/DD/` or `archived_sessions/`. */
  private titleOf(id: string): string | null {
    const entryIn = (home: string) => this.source.lookup(`${home}/session_index.jsonl`, 'id', id);
    return str((entryIn('../../../..') ?? entryIn('..'))?.thread_name);
  }

  private noteAncestors(...ids: unknown[]): void {
    for (const id of ids) if (str(id)) this.ancestors.add(id);
  }
}
