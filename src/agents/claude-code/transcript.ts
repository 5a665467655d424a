import { posix } from 'node:path';
import type { Decoder, Format, Source } from '../../decode/legacy.js';
import { isGlobalId } from '../../decode/legacy.js';
import { type SessionHeader, type Traits, uuidInFileName } from '../../decode/session-info.js';
import { Strays } from '../../decode/strays.js';
import { str, time } from '../../decode/values.js';
import { plainName } from '../../read/compressed-names.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Conversation } from './conversation.js';
import { SIDE_CALL_AGENT, SideCalls } from './side-calls.js';
import { Sidechains } from './sidechains.js';
import { isStateRecord, State } from './state.js';

const TRAITS: Traits = {
  agent: 'claude-code',
  format: 'claude-code-transcript',
  origin: 'native',
  copiesAreFaithful: true,
};

/** How many lines of a new conversation may wait for its first response. */
const MAX_WAITING = 256;

const isChainRecord = (record: JsonObject) =>
  'parentUuid' in record ||
  ((record.type === 'user' || record.type === 'assistant') && 'sessionId' in record && isObject(record.message));

export const claudeCodeTranscript: Format = {
  name: 'Claude Code',
  agent: 'claude-code',
  detect: (record) =>
    isChainRecord(record)
      ? typeof record.type === 'string' && ('uuid' in record || 'sessionId' in record)
      : isStateRecord(record) && ('sessionId' in record || 'leafUuid' in record || 'snapshot' in record),
  open: (source) => new TranscriptDecoder(source),
};

/**
 * Sorts lines into sessions. `sessionId` alone cannot: copied lines keep another session's, and sub-agents carry their
 * parent's. So a session is a connected chain of lines, and takes the last id on it or the one in the file's name.
 */
class TranscriptDecoder implements Decoder {
  private main: Conversation | null = null;
  /** The `sessionId` on the first line of `main`. */
  private openingId: string | null = null;
  private latest: Conversation | null = null;
  /** The first lines of what may be a new session. Its first response tells whose they are. */
  private waiting: { record: JsonObject; line: number }[] = [];
  private readonly state = new State();
  private readonly strays: Strays;
  private readonly sidechains: Sidechains;
  private readonly idInFileName: string | null;

  constructor(private readonly source: Source) {
    this.strays = new Strays(source);
    this.sidechains = new Sidechains(source, (header) => this.open(header));
    this.idInFileName = uuidInFileName(source.name);
  }

  push(record: JsonObject): void {
    const { line } = this.source;
    if (record.agentId === SIDE_CALL_AGENT) {
      this.source.explainSkip('side calls of a Claude Code session whose transcript is not beside it');
    } else if (isStateRecord(record)) this.state.note(record);
    else if (!isChainRecord(record)) {
      if (this.waiting.length) this.waiting.push({ record, line });
      else if (this.latest) this.latest.push(record, line);
      else this.strays.keep(record);
    } else if (record.isSidechain === true) {
      this.stopWaiting();
      this.deliver(this.sidechains.conversationOf(record, this.main), record, line);
    } else this.pushMain(record, line);
  }

  end(): void {
    this.stopWaiting();
    this.closeMain();
  }

  private pushMain(record: JsonObject, line: number): void {
    const isRoot = record.parentUuid === null;
    if (isRoot && this.waiting.some((waiting) => waiting.record.type === 'user')) this.stopWaiting();
    if (this.main && !this.waiting.length && !isRoot && this.belongsTo(this.main, record)) {
      this.deliverMain(this.main, record, line);
      return;
    }
    this.waiting.push({ record, line });
    if (record.type === 'assistant' || this.waiting.length >= MAX_WAITING) this.stopWaiting();
  }

  private belongsTo(main: Conversation, record: JsonObject): boolean {
    return record.type === 'progress' || record.sessionId === main.session.info.id || main.has(record.parentUuid);
  }

  private stopWaiting(): void {
    const lines = this.waiting.splice(0);
    const first = lines[0]?.record;
    if (!first) return;
    const named = lines.findLast(({ record }) => record.type !== 'progress' && str(record.sessionId));
    const id = str(named?.record.sessionId);
    const main =
      this.main && this.continues(this.main, id, first) ? this.main : this.openMain(id ?? str(first.sessionId), first);
    for (const { record, line } of lines) this.source.attempt(line, () => this.deliver(main, record, line));
  }

  /** A known root under another id is the next file of a `cat`, unless this log's copy of it had that id too. */
  private continues(main: Conversation, id: string | null, first: JsonObject): boolean {
    const own = main.session.info.id;
    return id === null || id === own || (main.has(first.uuid) && own === this.idInFileName && id === this.openingId);
  }

  private openMain(id: string | null, first: JsonObject): Conversation {
    this.closeMain();
    this.openingId = str(first.sessionId);
    const log_id = id ?? this.idInFileName;
    const times = [this.state.firstTimeOf(log_id), time(first.timestamp)].filter((ms) => ms !== null);
    this.main = this.open({ log_id, created_at: times[0] ?? null });
    return this.main;
  }

  private deliverMain(main: Conversation, record: JsonObject, line: number): void {
    const { info } = main.session;
    if (record.sessionId !== info.id && record.type !== 'progress' && !(info.id && info.id === this.idInFileName)) {
      info.id = info.log_id = str(record.sessionId) ?? info.id;
      main.sideCalls = null;
    }
    this.deliver(main, record, line);
  }

  private deliver(conversation: Conversation, record: JsonObject, line: number): void {
    if (conversation === this.main) {
      conversation.sideCalls ??= this.readSideCalls(conversation.session.info.id);
      this.sidechains.noteSpawns(record);
    }
    this.latest = conversation;
    conversation.push(record, line);
  }

  private readSideCalls(id: string | null): SideCalls {
    // An id from the log goes into a path only if it is a plain UUID.
    const folder = isGlobalId(id) && id.length === 36 ? id : posix.parse(plainName(this.source.name)).name;
    return new SideCalls(this.source.sidecar(`${folder}/subagents/${SIDE_CALL_AGENT}/calls.jsonl.record`));
  }

  private open(header: Partial<SessionHeader>): Conversation {
    const session = this.source.openSession({ traits: TRAITS, agent_name: 'claude-code', ...header });
    this.strays.flushInto(session);
    return new Conversation(session);
  }

  private closeMain(): void {
    this.sidechains.close();
    const { main } = this;
    if (main) {
      main.session.info.title = this.state.titleOf(main);
      this.source.attempt(this.source.line, () => main.close());
    }
    this.main = this.latest = null;
  }
}
