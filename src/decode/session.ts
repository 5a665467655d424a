import type { JsonObject } from '../read/json.js';
import { codePoints, type Unread } from '../read/unread.js';
import { BadLineCursor } from './bad-line-cursor.js';
import { Digest } from './digest.js';
import { Event, type EventFields, type EventType, type Role, type ToolKind } from './event.js';
import { History } from './history.js';
import { Pairing } from './pairing.js';
import { SessionInfo, type Traits } from './session-info.js';
import { StandingRows } from './standing.js';
import { str, toJson } from './values.js';

/** Receives decoded rows. An event's content is cleared once `event` returns. */
export interface Sink {
  /** Only then can text be `Unread`. */
  readonly takesUnread?: boolean;
  event(session: Session, event: Event<Unread>): void;
  session(session: Session): void;
}

/** Where a session lies in the input. */
export interface Place {
  /** Its rank among the sessions of its file, from 0. */
  position: number;
  /** Tells it from other sessions with its id. */
  suffix: string;
  /** False in a database or a table, where `source_line` is NULL. */
  hasLines: boolean;
  /** Those of its file so far. */
  badLines: readonly number[];
}

/** What the events of one record have in common. */
export type Stamp = Pick<EventFields, 'source_line' | 'timestamp' | 'event_id' | 'is_inherited' | 'ordinal'>;

/** What a session needs of the `Catalog`: what all agents together know of tools and ids. */
export interface Vocabulary {
  toolKind(name: string | null): ToolKind | null;
  isGlobalId(id: string | null): id is string;
}

export interface ToolSchema {
  name: string | null;
  description: string | null;
  parameters: unknown;
}

const ROLES: Partial<Record<EventType, Role>> = {
  user_message: 'user',
  assistant_message: 'assistant',
  tool_call: 'assistant',
  tool_result: 'tool',
  context: 'user',
  compaction: 'user',
};

/** Bookkeeping waits for the first real event. Past this many events it counts as a session all the same. */
const MAX_BOOKKEEPING = 1000;

/** Turns a decoder's findings into rows: numbers events, chains them, and pairs calls with results. */
export class Session {
  readonly info: SessionInfo;
  /** The session at the top of this one's file: itself, unless it lies inside its parent's records. */
  readonly host: Session;
  /** What the next event follows. A decoder moves it to start a branch. */
  head: number | null = null;
  stamp: Stamp = {};
  chars = 0;
  /** False for a log that gives each request's system prompt and tools, so that a branch without them had none. */
  restoresStanding = true;

  private readonly history = new History();
  private readonly held = new Set<Event<Unread>>();
  private readonly pairing: Pairing;
  private readonly badLines: BadLineCursor;
  private readonly hash: Digest | null;
  // Most rows of a dataset need neither.
  private standing: StandingRows | null = null;
  private childPaths: Set<string> | null = null;
  private sealedDigest: string | null = null;
  private bookkeeping: Event<Unread>[] | null = [];

  constructor(
    readonly traits: Traits,
    info: Partial<SessionInfo>,
    readonly place: Place,
    private readonly sink: Sink,
    readonly catalog: Vocabulary,
    readonly parent: Session | null = null,
    /** What it adds to its host's id. */
    readonly idPath = '',
  ) {
    this.info = Object.assign(new SessionInfo(), info);
    this.info.id ??= this.info.log_id;
    this.pairing = new Pairing(catalog);
    this.badLines = new BadLineCursor(place.badLines);
    this.host = parent?.host ?? this;
    this.hash = parent ? parent.hash : this.hasGlobalId ? null : new Digest();
  }

  get length(): number {
    return this.history.length;
  }

  /** Its `session_id`, unless another session turns out to have the same. */
  get id(): string {
    if (this.parent) return this.host.id + this.idPath;
    const id = this.info.id ?? this.traits.agent;
    return this.hasGlobalId ? id : `${id}~${this.place.suffix}`;
  }

  /** Conversions reuse the id of the session that they were made from. */
  private get hasGlobalId(): boolean {
    return this.traits.origin !== 'conversion' && this.catalog.isGlobalId(this.info.id);
  }

  add(type: EventType, fields: EventFields<Unread> = {}): Event {
    return this.write(this.create(type, fields));
  }

  /** Gives an event its place now, and lets later records change it until it is released or the session closes. */
  hold<U extends Unread = never>(type: EventType, fields: EventFields<NoInfer<U>> = {}): Event<U> {
    const event = this.create<U>(type, fields);
    this.history.note(event);
    this.held.add(event);
    return event;
  }

  release(event: Event<Unread> | null | undefined): void {
    if (!event || !this.held.delete(event)) return;
    this.write(event);
  }

  addCall(response: Event<Unread>, fields: EventFields<Unread>): Event {
    const call = this.create('tool_call', fields);
    this.pairing.noteCall(call, response);
    return this.write(call);
  }

  holdCall<U extends Unread = never>(response: Event<Unread>, fields: EventFields<NoInfer<U>>): Event<U> {
    const call = this.hold<U>('tool_call', fields);
    this.pairing.noteCall(call, response);
    return call;
  }

  /** Makes `calls` the ones that the next results with this id answer, when a branch is taken up again. */
  reopen(id: string, calls: Event[]): void {
    this.pairing.reopen(id, calls);
  }

  /** The call that the next result with this id will answer. */
  pendingCall(id: string | null): Event | undefined {
    return this.pairing.pending(id);
  }

  addResult(fields: EventFields<Unread>): Event {
    const result = this.create('tool_result', fields);
    this.pairing.noteResult(result);
    return this.write(result);
  }

  holdResult<U extends Unread = never>(fields: EventFields<NoInfer<U>>): Event<U> {
    const result = this.hold<U>('tool_result', fields);
    this.pairing.noteResult(result);
    return result;
  }

  addUnknown(record: JsonObject, subtype = str(record.type)): void {
    this.add('unknown', { subtype, details: toJson(record) });
  }

  /** Logs repeat the system prompt. Only a change gets a row, which replaces the earlier one. */
  setSystemPrompt(text: string | null): void {
    if (text) this.setStanding('system_prompt', { content_text: text });
  }

  setTools(tools: readonly ToolSchema[]): void {
    if (tools.length) this.setStanding('tools', { details: toJson({ tools }) });
  }

  /** The conversation that the model has before it now, which is what a compaction can replace. */
  conversation(): number[] {
    return this.conversationBefore(Infinity);
  }

  /** What a compaction replaces when it keeps the conversation from `firstKept` on. */
  conversationBefore(firstKept: number): number[] {
    const seen: number[] = [];
    let last = -1;
    for (const seq of this.history.view(this.head)) {
      if (this.standing?.has(seq)) continue;
      // An earlier summary stands before the messages that it kept although it is newer than they are, and always goes.
      if (last >= firstKept && last < seq) break;
      seen.push(seq);
      last = seq;
    }
    return last >= firstKept && seen.length ? seen.slice(0, -1) : seen;
  }

  /** Opens a sub-agent whose records lie inside this session's. Close it before this one. */
  openChild(agentId: string, header: Partial<SessionInfo> = {}): Session {
    this.host.childPaths ??= new Set();
    let path = `${this.idPath}/${agentId.toWellFormed()}`;
    for (let n = 2; this.host.childPaths.has(path); n++) path = `${this.idPath}/${agentId.toWellFormed()}.${n}`;
    this.host.childPaths.add(path);
    const { agent_name, agent_version, cwd, git_branch, git_repo, task } = this.info;
    const shared = { agent_name, agent_version, cwd, git_branch, git_repo, task };
    return new Session(
      this.traits,
      { ...shared, log_id: agentId, relation: 'subagent', ...header },
      this.place,
      this.sink,
      this.catalog,
      this,
      path,
    );
  }

  close(): void {
    for (const event of this.held) this.release(event);
    if (!this.bookkeeping) this.sink.session(this);
  }

  inactive(): number[] {
    return this.history.inactive();
  }

  /** A hash of everything decoded, which stands in for an id that is not unique by form. */
  digest(): string | null {
    if (this.parent || !this.hash || this.sealedDigest) return this.sealedDigest;
    const { id, log_id, agent_name, agent_version, cwd, created_at } = this.info;
    const header = JSON.stringify([id, log_id, agent_name, agent_version, cwd, created_at]);
    return this.hash.with(header);
  }

  /** What is added from now on is not the log's own, and stays out of the digest. */
  sealDigest(): void {
    this.sealedDigest = this.digest();
  }

  private setStanding(subtype: string, fields: EventFields): void {
    this.standing ??= new StandingRows(this, this.history);
    this.standing.set(subtype, fields);
  }

  private create<U extends Unread>(type: EventType, fields: EventFields<U>): Event<U> {
    if (type === 'assistant_message' && this.restoresStanding) this.standing?.restore();
    this.standing?.noteHead();
    const event = new Event<U>();
    event.seq = this.length;
    event.prev_seq = this.head;
    event.type = type;
    event.role = ROLES[type] ?? null;
    const { stamp } = this;
    event.source_line = stamp.source_line ?? null;
    event.timestamp = stamp.timestamp ?? null;
    event.event_id = stamp.event_id ?? null;
    event.is_inherited = stamp.is_inherited ?? false;
    event.ordinal = stamp.ordinal ?? null;
    Object.assign(event, fields);
    event.follows_bad_line = this.badLines.advanceTo(event.source_line ?? Infinity);
    if (!this.place.hasLines) event.source_line = null;
    if (event.replaces?.length === 0) event.replaces = null;
    this.head = event.seq;
    this.info.created_at ??= event.timestamp;
    return event;
  }

  /** The event that it returns has lost its text, or soon will. */
  private write(event: Event<Unread>): Event {
    this.history.note(event);
    if (this.bookkeeping) {
      const isBookkeeping = event.type === 'meta' || event.type === 'context' || event.type === 'unknown';
      if (isBookkeeping && this.bookkeeping.length < MAX_BOOKKEEPING) {
        this.bookkeeping.push(event);
        return event as Event;
      }
      this.becomeReal();
    }
    const text = event.tool_input ?? event.content_text;
    event.n_chars = text === null ? null : codePoints(text);
    this.chars += event.n_chars ?? 0;
    if (event.type === 'assistant_message') event.usage_is_partial ??= event.output_tokens === null;
    // Reasoning is a part of the output. A larger count belongs to other rows, and which is not known.
    if ((event.reasoning_tokens ?? 0) > (event.output_tokens ?? Infinity)) event.reasoning_tokens = null;
    if (event.type === 'user_message') event.author ??= this.info.relation === 'subagent' ? 'agent' : 'human';
    this.hash?.add(event);
    this.sink.event(this, event);
    // Decoders keep events to refer to. Without their text those stay small.
    event.content_text = event.thinking = event.tool_input = event.details = null;
    return event as Event;
  }

  private becomeReal(): void {
    const waiting = this.bookkeeping ?? [];
    this.bookkeeping = null;
    this.parent?.becomeReal();
    for (const event of waiting) this.write(event);
  }
}
