import type { Author } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import type { Ending } from '../../decode/session-info.js';
import { toolSchemas } from '../../decode/tool-schemas.js';
import { detailsOf, int, list, obj, required, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { Messages, ROLES } from './messages.js';
import { Responses } from './responses.js';
import { Tools } from './tools.js';

export const CHUNKS = new Set<unknown>(['assistant/chunk', 'text-chunks', 'reasoning-chunks', 'tool-call-chunks']);

const ECHO =
  /^(?:agent\/inbox\/spliced|compaction\/(?:start|end|prune)|hook\/invoked|step\/end|.*-llm-request|session-log-deepseek\/.*)$/;
const BOOKKEEPING =
  /^(?:plugin:|(?:agent-preset|approval|command|deliverables|feedback|goal|hook|image|job|model|permission|plan|sandbox|schedule|subagent|subagent-name|team|todo|tool-workflow|working-directory|workspace)\/)/;

/** The harness's `interrupted` is a crash that it closed afterwards. */
const ENDINGS = new Map<unknown, Ending>([
  ['aborted', 'interrupted'],
  ['error', 'error'],
  ['interrupted', 'open'],
]);

/** Decodes the events of one session. */
export class Events {
  private readonly responses: Responses;
  private readonly tools: Tools;
  private readonly messages: Messages;
  /** The next record's `seq`, for logs that leave it out. */
  private position = 0;
  private isInSeed: boolean;

  constructor(
    readonly session: Session,
    private readonly header: JsonObject,
  ) {
    this.responses = new Responses(session);
    this.tools = new Tools(session);
    this.messages = new Messages(session, this.responses, this.tools);
    this.isInSeed = header.isSeeded === true;
  }

  push(record: JsonObject, line: number): void {
    const { session } = this;
    const type = str(record.type) ?? '';
    const data = obj(record.data);
    const ordinal = int(record.seq ?? record.seq0) ?? this.position;
    this.position = ordinal + ((CHUNKS.has(type) && list(data.texts ?? data.args).length) || 1);
    const timestamp = time(record.time ?? record.time0);
    session.stamp = { source_line: line, timestamp, ordinal, is_inherited: this.isInherited(ordinal, timestamp) };

    if (CHUNKS.has(type)) this.responses.addChunk(type, data);
    else if (ROLES.has(type)) {
      if (type !== 'assistant/message') this.responses.settle();
      this.messages.push(record, required(record, 'data'), ordinal, this.author);
    } else if (ECHO.test(type)) {
      if (type === 'step/end' || type === 'compaction/start') this.responses.settle();
    } else if (!this.decode(type, data)) session.addUnknown(record);
  }

  close(): void {
    this.responses.settle();
    this.tools.settle();
    this.session.close();
  }

  /** In a sub-agent the parent's instruction passes for a user's, but what it inherits from the top is a person's. */
  private get author(): Author {
    const { info, stamp } = this.session;
    const isFromTop = stamp.is_inherited && (int(this.header.delegationDepth) ?? 1) <= 1;
    return info.relation === 'subagent' && !isFromTop ? 'agent' : 'human';
  }

  /** A fork of a fork also inherits the mark at which its parent's seed ended. Only the times show what follows it. */
  private isInherited(ordinal: number, timestamp: number | null): boolean {
    const { seedLength, isSeeded, createdAt } = this.header;
    if (isSeeded !== true) return ordinal < (int(seedLength) ?? 0);
    return this.isInSeed || (timestamp !== null && timestamp < (time(createdAt) ?? 0));
  }

  /** Returns whether it knows the type. */
  private decode(subtype: string, data: JsonObject): boolean {
    const { session, responses, tools, messages } = this;
    switch (subtype) {
      case 'turn/start':
        responses.startStep();
        messages.turn = data.turn ?? null;
        session.info.ending = 'open';
        session.add('meta', { subtype: 'turn_start', details: detailsOf({ turn: messages.turn }) });
        break;
      case 'turn/end':
        this.endTurn(data);
        break;
      case 'step/start':
      case 'llm/retry-started':
        responses.startStep();
        break;
      case 'assistant/attempt':
        responses.addAttempt(data);
        break;
      case 'llm/retry':
        responses.addFailure(subtype, obj(data.failure));
        break;
      case 'tool/call':
        messages.dispatch(data);
        break;
      case 'tool/ptc-dispatch-start':
      case 'tool/code-dispatch-start':
        tools.startNested(data);
        break;
      case 'tool/ptc-dispatch':
      case 'tool/code-dispatch':
        tools.addNested(subtype, data);
        break;
      case 'request/header':
        this.noteRequest(obj(data.header));
        break;
      case 'request/context':
        responses.noteModel(data);
        break;
      case 'compaction/summary':
        messages.awaitsSummary = true;
        responses.addSideCall('compaction', data);
        break;
      case 'command/run':
        session.add('command', { subtype, content_text: `/${str(data.name) ?? ''}${str(data.args) ?? ''}` });
        break;
      case 'session/title':
        session.info.title = str(data.title) ?? session.info.title;
        break;
      case 'session/end-seed':
        if (data.inherited === true) this.isInSeed = false;
        break;
      default:
        if (!BOOKKEEPING.test(subtype)) return false;
        this.addBookkeeping(subtype, data);
    }
    return true;
  }

  private noteRequest(header: JsonObject): void {
    const { session } = this;
    this.responses.noteModel(obj(header.config));
    session.setSystemPrompt(str(header.system));
    session.setTools(toolSchemas(header.tools));
  }

  private addBookkeeping(subtype: string, data: JsonObject): void {
    const { session, tools } = this;
    const { info } = session;
    tools.noteGate(subtype, data);
    if (subtype === 'subagent/descriptor') info.title = str(data.label) ?? info.title;
    if (subtype === 'subagent/catalog' && !session.stamp.is_inherited) {
      info.children.push({ id: str(data.childId), relation: 'subagent', seq: tools.callerOf(data.label) });
    }
    session.add('meta', { subtype, details: detailsOf(data) });
  }

  private endTurn(data: JsonObject): void {
    const { session, responses } = this;
    const reason = obj(data.reason);
    const subtype = 'turn/end';
    responses.settle();
    this.tools.settle();
    this.messages.turn = null;
    session.info.ending = ENDINGS.get(reason.kind) ?? 'completed';
    if (reason.kind === 'aborted' && obj(reason.reason).kind === 'user') {
      session.add('interruption', { subtype, cause_seq: responses.latest?.seq ?? null });
    } else if (reason.kind === 'error' && responses.isRequesting) {
      responses.addFailure(subtype, obj(reason.error ?? reason.failure));
    } else if (reason.kind && reason.kind !== 'completed') session.add('meta', { subtype, details: detailsOf(data) });
  }
}
