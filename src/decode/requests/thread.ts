// Writes the session that a chain of requests makes. chain.ts decides what goes where.

import type { Item } from '../chat/items.js';
import { emptyMessage, type Message } from '../chat/message.js';
import type { Bookmark } from '../chat/messages.js';
import { Transcript } from '../chat/transcript.js';
import type { Conversation } from '../conversation.js';
import type { Event, EventFields } from '../event.js';
import { hasMedia, mediaOf } from '../media.js';
import { isRandomId, markOf } from './marks.js';
import { isBlank, type Logged, type Request, type Spend, type ToolRun } from './request.js';

/** The state of a conversation after one of its messages, from which a later request can go on. */
export interface Point {
  thread: Thread;
  bookmark: Bookmark;
  /** No logged response comes before it, so any number of runs may have begun this way. */
  isOpening: boolean;
  isFollowed: boolean;
  /** The ids of its calls whose results were taken from spans. */
  served?: (string | null)[];
}

/** Agents put these before the model as the user. */
const INJECTED =
  /^\s*(?:<(environment_context|system-reminder|info-msg|user_instructions|turn_aborted)>(?:(?!<\/\1>)[\s\S])*<\/\1>\s*)+$|^# AGENTS\.md instructions for /;
const OBSERVATION = /^(?:Call id: \S+\s+)?(?:Observation|OBSERVATION):/;
const CLOSING_TOOL = /^(?:finish|submit|final_answer|final_output|attempt_completion)$/;
/** How many of the latest calls a tool's span is held against. */
const MAX_AWAITED = 200;

export class Thread {
  /** Where the session stands. */
  last: Point | null = null;
  /** When its latest request ended. */
  time: number | null = null;

  private readonly transcript: Transcript;
  private readonly seen = new Set<string>();
  private readonly answered = new Set<string | null>();
  private awaited: { call: Event; point: Point }[] = [];
  /** Spans of tools wait for the next request, which has their results as the model saw them. */
  private readonly runs = new Map<Event, ToolRun>();
  private isAnswerBlank = false;
  /** The histories that no request here goes on from, with the last event of each. Another file may. */
  private readonly looseEnds = new Map<string, number | null>();

  constructor(private readonly chat: Conversation) {
    this.transcript = new Transcript(chat);
    chat.session.restoresStanding = false;
    chat.onClose = () => {
      this.addRuns();
      for (const [name, seq] of this.looseEnds)
        chat.session.info.children.push({ relation: 'continuation', seq, names: [name] });
    };
  }

  leaveOpen(history: string): void {
    this.looseEnds.set(history, this.chat.session.head);
  }

  goesOnFrom(history: string): void {
    this.looseEnds.delete(history);
    if (this.time === null) this.chat.session.info.parent_call_id ??= history;
  }

  close(): void {
    this.chat.close();
  }

  /** Null begins another conversation in the same session. */
  goTo(point: Point | null): void {
    if (point === this.last) return;
    this.addRuns();
    this.transcript.resume(point?.bookmark ?? { head: null, lastResponse: null, openCalls: [] });
    this.last = point;
  }

  hasSeen(message: Item): boolean {
    return this.seen.has(markOf(message));
  }

  setUp(request: Request, system: string | null): void {
    this.stamp(request, request.start);
    this.transcript.setSystemPrompt(system);
    this.chat.session.setTools(request.tools);
  }

  /** Adds a message of a request's history. `results` are its results under the ids that their calls were logged with. */
  addMessage(request: Request, message: Item, results: EventFields[], isInherited: boolean): Point {
    const { chat, transcript } = this;
    const { role, content_text: text, calls } = message;
    const media = mediaOf(message);
    const { openCalls } = chat.messages;
    this.seen.add(markOf(message));
    // Some clients send each of a response's parallel calls back as a message of its own.
    const isOpen = ({ tool_call_id: id }: EventFields) => id && openCalls.some((call) => call.tool_call_id === id);
    if (calls.length && calls.every(isOpen)) return this.advance();

    const isObservation = role === 'user' && !results.length && !!chat.lastResponse && OBSERVATION.test(text ?? '');
    const answers = isObservation && openCalls.length ? [{ subtype: role, content_text: text, ...media }] : results;
    if (!answers.length && !message.results.length) this.addRuns();
    this.stamp(request, request.start, isInherited);
    if (role === 'assistant') transcript.add({}, message);
    else for (const result of answers) this.addResult(result);

    const hasWords = !message.results.length || text || hasMedia(media);
    if (role === 'assistant' || answers !== results || !hasWords) return this.advance();
    const injected = role === 'user' && INJECTED.exec(text ?? '');
    if (injected) chat.context({ text }, { subtype: injected[1] ?? 'agents_md', ...media });
    else if (isObservation && !transcript.expectsResult) chat.context({ text }, { subtype: 'observation', ...media });
    else transcript.add(message.raw ?? {}, { ...message, results: [] });
    return this.advance();
  }

  /** Text that the harness has put into a part of the history that is already written, such as a summary. */
  addInsertion(request: Request, message: Item): void {
    this.seen.add(markOf(message));
    this.stamp(request, request.start);
    this.chat.context({ text: message.content_text }, { subtype: 'inserted', ...mediaOf(message) });
  }

  /** Where a request ends. A request that is sent again goes on from here. */
  endHistory(): Point {
    this.addRuns();
    return this.advance();
  }

  addAnswer(request: Request, answer: Message): Point {
    const { messages, session } = this.chat;
    this.stamp(request, request.end ?? request.start);
    // Each request has a response of its own, even if nothing was logged between two of them.
    this.transcript.resume(messages.bookmark());
    this.transcript.add({}, answer);
    this.isAnswerBlank = isBlank(answer);
    const point = this.advance();
    point.isOpening = false;
    const calls = messages.openCalls;
    this.awaited = [...this.awaited.slice(-MAX_AWAITED), ...calls.map((call) => ({ call, point }))];
    const goesOn =
      this.chat.lastResponse?.stop_reason === 'tool_use' && !CLOSING_TOOL.test(calls.at(-1)?.tool_name ?? '');
    session.info.ending = answer.response.stop_reason === 'error' ? 'error' : goesOn ? 'open' : 'completed';
    return point;
  }

  addError(request: Request, error: EventFields): void {
    this.addAside(request, error);
    this.chat.session.info.ending = 'error';
  }

  /** For what may not be this conversation's at all, and so has no bearing on how it ended. */
  addAside(step: Request | Spend, fields: EventFields): void {
    this.stamp(step, step.end ?? step.start);
    this.chat.session.add(step.kind === 'spend' ? 'usage' : 'api_error', fields);
    if (this.last) this.last.bookmark.head = this.chat.session.head;
  }

  addRun(run: ToolRun): void {
    const { messages, lastResponse, session } = this.chat;
    const isNamed = ({ tool_call_id: id, tool_name }: Event) =>
      id && run.callId ? id === run.callId : tool_name === run.name;
    // The clock of another process may put the span after the request that has its result.
    if (isRandomId(run.callId) && this.answered.has(run.callId)) return;
    const fitting = this.awaited.filter(({ call }) => isNamed(call));
    const found = fitting.find(({ point }) => point === fitting.at(-1)?.point);
    const call = { tool_call_id: run.callId, tool_name: run.name, tool_input: run.input };
    if (found) {
      this.awaited = this.awaited.filter((other) => other !== found);
      this.goTo(found.point);
      this.runs.set(found.call, run);
    } else if (lastResponse && this.isAnswerBlank) {
      // Where responses are logged without content, only the tool's span shows that the model called it.
      this.stamp(run, run.start);
      messages.addCall(lastResponse, call);
      this.runs.set(messages.openCalls.at(-1) as Event, run);
      session.info.ending = 'open';
    } else {
      this.stamp(run, run.start);
      const [tool_kind, cause_seq] = [session.catalog.toolKind(run.name), messages.openCalls[0]?.seq ?? null];
      session.add('nested_call', { ...run.result, ...call, tool_kind, cause_seq });
    }
    if (this.last) this.last.bookmark = messages.bookmark();
  }

  private addResult(result: EventFields, call = this.chat.messages.callAnsweredBy(result)): void {
    const run = call && this.runs.get(call);
    const told = run && {
      timestamp: run.end,
      duration_ms: run.result.duration_ms ?? null,
      outcome: result.outcome === 'error' ? result.outcome : (run.result.outcome ?? null),
    };
    if (call) {
      this.runs.delete(call);
      this.answered.add(call.tool_call_id);
    }
    this.awaited = this.awaited.filter((other) => other.call !== call);
    this.transcript.add({}, { ...emptyMessage('tool'), results: [{ ...result, ...told }] });
  }

  /** Writes the results that no request has repeated. */
  private addRuns(): void {
    const { last } = this;
    for (const [call, run] of this.runs) {
      this.stamp(run, run.end);
      this.addResult({ ...run.result, tool_call_id: call.tool_call_id, tool_name: call.tool_name }, call);
      if (!last) continue;
      last.served = [...(last.served ?? []), call.tool_call_id];
      last.bookmark = this.chat.messages.bookmark();
    }
  }

  private advance(): Point {
    const bookmark = this.chat.messages.bookmark();
    this.last = { thread: this, bookmark, isOpening: this.last?.isOpening ?? true, isFollowed: false };
    return this.last;
  }

  private stamp({ line, id }: Logged, timestamp: number | null, isInherited = false): void {
    this.chat.session.stamp = isInherited
      ? { source_line: line, is_inherited: true }
      : { source_line: line, timestamp, event_id: id };
  }
}
