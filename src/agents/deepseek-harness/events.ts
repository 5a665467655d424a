import type { Conversation } from '../../decode/conversation.js';
import type { Author } from '../../decode/event.js';
import { type Handler, type Handlers, ignore } from '../../decode/handlers.js';
import type { Session } from '../../decode/session.js';
import type { Ending } from '../../decode/session-info.js';
import { toolSchemas } from '../../decode/tool-schemas.js';
import { detailsOf, int, list, obj, required, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { Responses } from './responses.js';
import { ROLES, Surface } from './surface.js';
import { Tools } from './tools.js';

export const CHUNKS = new Set<unknown>(['assistant/chunk', 'text-chunks', 'reasoning-chunks', 'tool-call-chunks']);

/** Records that repeat others. */
const ECHO =
  /^(?:agent\/inbox\/spliced|compaction\/(?:end|prune)|hook\/invoked|.*-llm-request|session-log-deepseek\/.*)$/;
const BOOKKEEPING =
  /^(?:plugin:|(?:agent-preset|approval|command|deliverables|feedback|goal|hook|image|job|model|permission|plan|sandbox|schedule|subagent|subagent-name|team|todo|tool-workflow|working-directory|workspace)\/)/;

/** The harness's `interrupted` is a crash that it closed afterwards. */
const ENDINGS = new Map<unknown, Ending>([
  ['aborted', 'interrupted'],
  ['error', 'error'],
  ['interrupted', 'open'],
]);

interface State {
  header: JsonObject;
  responses: Responses;
  tools: Tools;
  surface: Surface;
  /** The next record's `seq`, for logs that leave it out. */
  position: number;
  /** The seed is the history that a fork or a sub-agent begins with, copied from its parent. */
  isInSeed: boolean;
}

const startStep: Handler<State> = (_, __, { responses }) => responses.startStep();
const settle: Handler<State> = (_, __, { responses }) => responses.settle();
const startNested: Handler<State> = ({ data }, _, { tools }) => tools.startNested(obj(data));
const addNested: Handler<State> = ({ type, data }, _, { tools }) => tools.addNested(`${type}`, obj(data));

const on: Handlers<State>['on'] = {
  'a chunk': ({ type, data }, _, { responses }) => responses.addChunk(type, obj(data)),
  'a message'(record, { session }, { responses, surface, header }) {
    if (record.type !== 'assistant/message') responses.settle();
    surface.push(record, required(record, 'data'), authorOf(session, header));
  },
  'an echo': ignore,
  'some bookkeeping': addBookkeeping,
  'turn/start'({ data }, { session }, { responses, surface }) {
    responses.startStep();
    surface.turn = obj(data).turn ?? null;
    session.info.ending = 'open';
    session.add('meta', { subtype: 'turn_start', details: detailsOf({ turn: surface.turn }) });
  },
  'turn/end': endTurn,
  'step/start': startStep,
  'step/end': settle,
  'llm/retry-started': startStep,
  'llm/retry': ({ data }, _, { responses }) => responses.addFailure('llm/retry', obj(obj(data).failure)),
  'assistant/attempt': ({ data }, _, { responses }) => responses.addAttempt(obj(data)),
  'tool/call': ({ data }, _, { surface }) => surface.dispatch(obj(data)),
  'tool/ptc-dispatch-start': startNested,
  'tool/code-dispatch-start': startNested,
  'tool/ptc-dispatch': addNested,
  'tool/code-dispatch': addNested,
  'request/header'({ data }, { session }, { responses }) {
    const { config, system, tools } = obj(obj(data).header);
    responses.noteModel(obj(config));
    session.setSystemPrompt(str(system));
    session.setTools(toolSchemas(tools));
  },
  'request/context': ({ data }, _, { responses }) => responses.noteModel(obj(data)),
  'compaction/start': settle,
  'compaction/summary'({ data }, _, { responses, surface }) {
    surface.awaitsSummary = true;
    responses.addSideCall('compaction', obj(data));
  },
  'command/run'({ data }, { session }) {
    const { name, args } = obj(data);
    session.add('command', { subtype: 'command/run', content_text: `/${str(name) ?? ''}${str(args) ?? ''}` });
  },
  'session/title'({ data }, { session: { info } }) {
    info.title = str(obj(data).title) ?? info.title;
  },
  'session/end-seed'({ data }, _, state) {
    if (obj(data).inherited === true) state.isInSeed = false;
  },
};

export const handlers: Handlers<State> = {
  isHeader: (record) => record.type === 'session',
  header: ({ id, cwd, createdAt, parentSession, origin }) => ({
    ...{ id, cwd, createdAt, program: 'dsh', parentId: parentSession },
    relation: origin === 'subagent' ? 'subagent' : str(parentSession) ? 'fork' : null,
  }),
  state({ session }, header) {
    const [responses, tools] = [new Responses(session), new Tools(session)];
    const surface = new Surface(session, responses, tools);
    return { header, responses, tools, surface, position: 0, isInSeed: header.isSeeded === true };
  },
  typeOf(record) {
    const type = str(record.type) ?? '';
    if (Object.hasOwn(on, type)) return type;
    if (CHUNKS.has(type)) return 'a chunk';
    if (ROLES.has(type)) return 'a message';
    return ECHO.test(type) ? 'an echo' : BOOKKEEPING.test(type) ? 'some bookkeeping' : null;
  },
  stamp: (record) => ({ timestamp: record.time ?? record.time0 }),
  before(record, { session: { stamp } }, state) {
    const { texts, args } = obj(record.data);
    stamp.ordinal = int(record.seq ?? record.seq0) ?? state.position;
    stamp.is_inherited = isInherited(stamp.ordinal, stamp.timestamp ?? null, state);
    state.position = stamp.ordinal + ((CHUNKS.has(record.type) && list(texts ?? args).length) || 1);
  },
  on,
  close(_, { responses, tools }) {
    responses.settle();
    tools.settle();
  },
};

/** A sub-agent's prompts are its parent's instructions, except those that it inherits from the top session. */
function authorOf({ info, stamp }: Session, header: JsonObject): Author {
  const isFromTop = stamp.is_inherited && (int(header.delegationDepth) ?? 1) <= 1;
  return info.relation === 'subagent' && !isFromTop ? 'agent' : 'human';
}

/** A fork of a fork also inherits the mark at which its parent's seed ended. Only the times show what follows it. */
function isInherited(ordinal: number, timestamp: number | null, { header, isInSeed }: State): boolean {
  if (header.isSeeded !== true) return ordinal < (int(header.seedLength) ?? 0);
  return isInSeed || (timestamp !== null && timestamp < (time(header.createdAt) ?? 0));
}

function addBookkeeping(record: JsonObject, { session }: Conversation, { tools }: State): void {
  const [subtype, data] = [`${record.type}`, obj(record.data)];
  const { info } = session;
  tools.noteGate(subtype, data);
  if (subtype === 'subagent/descriptor') info.title = str(data.label) ?? info.title;
  if (subtype === 'subagent/catalog' && !session.stamp.is_inherited) {
    info.children.push({ id: str(data.childId), relation: 'subagent', seq: tools.callerOf(data.label) });
  }
  session.add('meta', { subtype, details: detailsOf(data) });
}

function endTurn(record: JsonObject, { session }: Conversation, { responses, tools, surface }: State): void {
  const data = obj(record.data);
  const reason = obj(data.reason);
  const subtype = 'turn/end';
  responses.settle();
  tools.settle();
  surface.turn = null;
  session.info.ending = ENDINGS.get(reason.kind) ?? 'completed';
  if (reason.kind === 'aborted' && obj(reason.reason).kind === 'user') {
    session.add('interruption', { subtype, cause_seq: responses.latest?.seq ?? null });
  } else if (reason.kind === 'error' && responses.isRequesting) {
    responses.addFailure(subtype, obj(reason.error ?? reason.failure));
  } else if (reason.kind && reason.kind !== 'completed') session.add('meta', { subtype, details: detailsOf(data) });
}
