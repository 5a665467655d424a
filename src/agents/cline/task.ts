// `api_conversation_history.json`, which Cline's editor extension and Roo keep for each task: a list of Anthropic's
// messages. A user turn mixes results, typed words and the harness's own notes, often all as plain text.

import { defineFormat } from '../../decode/agent.js';
import { takeTagged } from '../../decode/chat/conventions.js';
import { outputOf, readMessage } from '../../decode/chat/message.js';
import type { Conversation } from '../../decode/conversation.js';
import type { Event, EventFields } from '../../decode/event.js';
import { INCIDENTS } from '../../decode/header.js';
import { mediaOf } from '../../decode/media.js';
import { contentOf, joinText, leadingTag, obj, objects, str, tagged, toJson } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { Requests } from './requests.js';
import { takeXmlCalls } from './xml-calls.js';

interface State {
  requests: Requests;
  /** How many messages have come. */
  index: number;
}

const ENVIRONMENT = '<environment_details>';
const TASK_FOLDER = /([^/]+)\/api_conversation_history\.[^/]+$/;
/** The tools with which the model hands the turn back. */
const HANDS_BACK = /^(?:attempt_completion|plan_mode_respon(?:d|se))$/;

const hasBlock = ({ role, content }: JsonObject, start: string) =>
  role === 'user' && objects(content).some(({ text }) => str(text)?.startsWith(start));

export const taskHistory = defineFormat<State>({
  label: 'Cline or Roo task',
  format: 'cline-task',
  records: INCIDENTS,
  detect: (record) => record.type === undefined && hasBlock(record, ENVIRONMENT),
  beginsAnew: (record) => hasBlock(record, '<task>') && hasBlock(record, ENVIRONMENT),
  header(_, log) {
    log.keeps = ({ type, role, content }) =>
      type === undefined && (role === 'user' || role === 'assistant') && Array.isArray(content);
    if (log.nOpened) return {};
    const { model_usage, environment_history } = obj(log.file.beside.sidecar('task_metadata.json')[0]);
    const [{ model_id, model_provider_id } = {}] = objects(model_usage);
    const version = objects(environment_history)[0]?.cline_version;
    return { id: TASK_FOLDER.exec(log.name)?.[1], version, model: model_id, provider: model_provider_id };
  },
  state: ({ file, session }) => ({
    requests: new Requests(session.place.position ? [] : file.beside.sidecar('ui_messages.json')),
    index: -1,
  }),
  stamp: ({ ts }) => ({ timestamp: ts }),
  before: (_record, _chat, state) => state.index++,
  typeOf: (record) => (record.isSummary ? 'summary' : record.isTruncationMarker ? 'cut' : (record.role ?? record.type)),
  on: {
    user: addUserTurn,
    assistant: addResponse,
    summary: ({ content }, chat) => chat.compaction({ text: contentOf(content).content_text }, { subtype: 'summary' }),
    cut: ({ content }, chat) => chat.context({ text: contentOf(content).content_text }, { subtype: 'truncation' }),
    // It is encrypted.
    reasoning: () => {},
  },
  close({ session, model }, { requests }) {
    session.stamp = {};
    for (const spend of requests.rest())
      session.add('usage', { subtype: 'api_req_started', ...spend, model: spend.model ?? model });
  },
});

const NOTICE = /\[Response interrupted by ([^\]]{1,200})\]$|^Failure: I did not provide a response\.$/;

function addResponse(raw: JsonObject, chat: Conversation, { requests, index }: State): void {
  const message = readMessage(raw);
  const written = message.content_text ?? '';
  const [notice = '', cause = 'API Error'] = NOTICE.exec(written) ?? [];
  const stop_reason = notice && cause === 'user' ? 'aborted' : notice && cause === 'API Error' ? 'error' : 'end';
  const { rest, found: thoughts } = takeThinking(written.slice(0, written.length - notice.length));
  const { prose, calls } = message.calls.length ? { prose: rest.trim(), calls: [] } : takeXmlCalls(rest);
  chat.messages.addResponse({
    ...message,
    content_text: prose || null,
    thinking: thoughts.reduce(joinText, message.thinking),
    calls: [...message.calls, ...calls],
    response: { ...requests.take(raw, index), stop_reason, details: calls.length ? toJson({ written }) : null },
  });
  const isDone = chat.messages.openCalls.some(({ tool_name }) => HANDS_BACK.test(tool_name ?? ''));
  chat.session.info.ending = isDone && stop_reason === 'end' ? 'completed' : null;
  if (stop_reason === 'aborted') chat.interruption();
  if (stop_reason === 'error') chat.session.add('api_error', { subtype: 'assistant', content_text: notice });
}

/** Only the tag that a response opens with, since a file that it writes may hold others. */
function takeThinking(text: string): { rest: string; found: string[] } {
  let isFirst = leadingTag(text) === 'thinking';
  return takeTagged(text, 'thinking', () => {
    const isTaken = isFirst;
    isFirst = false;
    return isTaken;
  });
}

const RESULT_HEADER = /^\[(\w+)[\s\S]*?\] Result:(?:\n|$)/;
const NOT_RUN = /^(?:Skipping tool \[|Tool \[\w+\] was not executed|Tool was interrupted and not executed)/;

function addUserTurn({ content }: JsonObject, chat: Conversation): void {
  const blocks = [content].flat().map((block) => (typeof block === 'string' ? { text: block } : obj(block)));
  for (let at = 0; at < blocks.length; at++) {
    const block = blocks[at] as JsonObject;
    const text = str(block.text) ?? '';
    const [header, name] = RESULT_HEADER.exec(text) ?? [];
    const own = [block];
    // Early releases give a result's header a block of its own. Pictures follow the text that they belong to.
    if (header === text && !str(blocks[at + 1]?.text)?.startsWith(ENVIRONMENT)) own.push(blocks[++at] ?? {});
    while (block.type !== 'tool_result' && blocks[at + 1]?.type === 'image') own.push(blocks[++at] as JsonObject);
    if (block.type === 'tool_result') {
      const flag = block.is_error === true ? ({ outcome: 'error' } as const) : null;
      addResult(
        { subtype: block.type, tool_call_id: str(block.tool_use_id), ...outputOf(block.content), ...flag },
        chat,
      );
    } else if (header || NOT_RUN.test(text))
      addResult({ subtype: 'user', tool_name: str(name), ...contentOf(own) }, chat);
    else addWords(contentOf(own), chat);
  }
}

/** What was typed is in one of these tags. */
function typedIn(text: string): string | null {
  const tag = /^<(task|user_message|feedback)>$/m.exec(text)?.[1] ?? /^<(task|user_message)>/.exec(text)?.[1];
  return (tag && tagged(text, tag)) ?? null;
}

function addWords(words: EventFields, chat: Conversation): void {
  const text = words.content_text ?? '';
  const isAttachment = /^(?:<environment_details>|Files attached by the user)/.test(text);
  const typed = isAttachment ? null : typedIn(text);
  if (text.startsWith(ENVIRONMENT)) noteEnvironment(text, chat);
  if (typed !== null) {
    chat.session.info.ending = null;
    chat.messages.addPrompt({ subtype: 'user', content_text: typed.trim() || null, ...mediaOf(words) });
  }
  const around = (typed === null ? text : text.replace(typed, '').replace(/<(\w+)><\/\1>/, '')).trim();
  const subtype = around.startsWith('[ERROR] You did not use a tool') ? 'nudge' : (leadingTag(around) ?? 'user');
  if (around) chat.context({ text: around }, { subtype, ...(typed === null && mediaOf(words)) });
}

function noteEnvironment(text: string, chat: Conversation): void {
  const { info } = chat.session;
  info.cwd ??= /^# Current Work(?:ing|space) Directory \((.+)\) Files$/m.exec(text)?.[1] ?? null;
  info.git_repo ??= /^\s{0,20}"origin: (\S+)",?$/m.exec(text)?.[1] ?? null;
  const mode = /^# Current Mode\n<slug>.*\n(?:<name>.*\n)?(?:<model>(.+)<\/model>)?/m.exec(text);
  if (mode) info.agent_name = 'roo-code';
  chat.model = mode?.[1] ?? chat.model;
}

function addResult(fields: EventFields, chat: Conversation): void {
  const call = chat.messages.callAnsweredBy(fields);
  const text = (fields.content_text ?? '').replace(RESULT_HEADER, '');
  const status = statusOf(text, call);
  const outcome = status.outcome === 'ok' ? (fields.outcome ?? 'ok') : (status.outcome ?? fields.outcome ?? null);
  chat.messages.addResult({ ...fields, ...status, outcome, content_text: text }, call);
  // A person goes on with a task by answering its last call.
  const typed = HANDS_BACK.test(call?.tool_name ?? '') || text.startsWith('The user ') ? typedIn(text) : null;
  if (typed === null) return;
  chat.session.info.ending = null;
  chat.prompt({ text: typed.trim() }, { subtype: 'feedback', role: null });
}

const EXIT_CODE = /^Command (?:executed|failed|execution was not)[^\n]*?\n?\(?\bexit code:? (-?\d{1,9})/i;

function statusOf(text: string, call: Event | undefined): EventFields {
  const start = text.slice(0, 1000);
  if (/^(?:The user denied this operation|\{"status":"denied")/.test(start)) return { outcome: 'declined' };
  if (NOT_RUN.test(start) || start.startsWith('Task was interrupted before')) return { outcome: 'cancelled' };
  if (/^(?:The tool execution failed with|\{"status":"error")/.test(start)) return { outcome: 'error' };
  if (call?.tool_kind !== 'shell') return { outcome: 'ok' };
  const code = EXIT_CODE.exec(start)?.[1];
  return code ? { exit_code: Number(code), outcome: Number(code) ? 'error' : 'ok' } : {};
}
