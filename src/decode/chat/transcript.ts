// A conversation as training data and harnesses keep it: reasoning, calls and results may all be written into the text,
// and the user's turns may be the harness's. Which convention a session follows is learned as it goes.

import { isObject, type JsonObject, tryParse } from '../../read/json.js';
import type { Conversation } from '../conversation.js';
import type { Event, EventFields } from '../event.js';
import { hasMedia, mediaOf } from '../media.js';
import { joinText, str, toJson } from '../values.js';
import { idOf } from './cells.js';
import { CONVENTIONS, type Convention, takeTagged, type Written } from './conventions.js';
import { readTurn } from './dialects.js';
import { type Message, outputOf } from './message.js';
import type { Bookmark } from './messages.js';
import { outcomeInJson, TextOutcomes } from './outcome.js';

export interface Circumstances {
  /** Nobody is at the keyboard, so every user turn after the task is the harness's. */
  isUnattended?: boolean;
  /** A result that does not start with `Error` is a success. */
  marksEveryError?: boolean;
}

/** What harnesses say, as the user, to a model that has stopped or written something that they cannot run. */
const NUDGE =
  /^(?:Please continue working on the task|Please continue on whatever approach|Your output was not formatted correctly|Please always provide EXACTLY ONE action|Your (?:last output|action) (?:did not use any tool|could not be parsed)|You forgot to use a function call|Previous response had (?:parsing errors|warnings)|Are you sure you want to mark the task as complete|Your last response did not include a function call|Please proceed to the next step using your best judgement|\[ERROR\] You did not use a tool|Tool call error:\s|Format error:\s|Exit due to (?:cost|context))/;
export const isNudge = (text: string | null) => NUDGE.test(text ?? '');
const WRAPPED = /^\s*<tool_response>/;
const CLOSING_TOOLS = new Set<unknown>(['finish', 'attempt_completion']);

export class Transcript {
  /** The conventions that the prompts describe, and the one that the harness has been seen to follow. */
  private readonly announced = new Set<Convention>();
  private followed: Convention | null = null;
  /** The latest response, if its text may hold calls and only the reply can tell. */
  private doubtful: { response: Event; text: string } | null = null;
  private hasPrompt = false;
  private hasResponse = false;
  private previousRole: string | null = null;
  /** Results have come as plain user turns. */
  private harnessIsUser: boolean;
  private readonly outcomes: TextOutcomes;

  constructor(
    private readonly chat: Conversation,
    { isUnattended = false, marksEveryError = false }: Circumstances = {},
  ) {
    this.harnessIsUser = isUnattended;
    this.outcomes = new TextOutcomes(marksEveryError);
  }

  setSystemPrompt(text: string | null): void {
    this.chat.messages.setSystemPrompt(text);
    this.noteInstructions(text);
  }

  /** Takes messages in any dialect that `readTurn` knows. */
  addAll(messages: Iterable<unknown>): void {
    this.chat.messages.addAll(messages, (raw) => this.add(raw));
  }

  add(raw: JsonObject, message = readTurn(raw)): void {
    const { role, results, content_text } = message;
    const followsResponse = this.previousRole === 'assistant';
    this.previousRole = role;
    if (role === 'assistant') {
      this.addResponse(message, raw, followsResponse);
      return;
    }
    this.settleDoubt(results[0]?.content_text ?? content_text ?? '');
    if (!this.hasResponse) this.noteInstructions(content_text);
    if (role === 'user' && !results.length && this.addHarnessTurn(message)) return;
    this.hasPrompt ||= role === 'user';
    for (const result of results) this.addResults(result);
    if (!results.length || content_text || hasMedia(message)) this.chat.messages.add(raw, { ...message, results: [] });
  }

  /** Goes on from an earlier point, as a branch. */
  resume(bookmark: Bookmark): void {
    this.chat.messages.resume(bookmark);
    this.doubtful = null;
    this.previousRole = null;
  }

  /** Whether a user turn could now be the result of a call that is written in text. */
  get expectsResult(): boolean {
    return this.followed !== null || this.announced.size > 0;
  }

  private noteInstructions(text: string | null): void {
    for (const convention of CONVENTIONS)
      if (text && convention.announcement?.test(text)) this.announced.add(convention);
  }

  private addResponse(message: Message, raw: JsonObject, followsResponse: boolean): void {
    const { messages, lastResponse } = this.chat;
    const written = message.content_text ?? '';
    const { response_id, output_tokens } = message.response;
    // Some datasets give a response's text and each of its calls a message of their own.
    if (
      followsResponse &&
      lastResponse &&
      !written &&
      !message.thinking &&
      message.calls.length &&
      !response_id &&
      !output_tokens
    ) {
      this.doubtful = null;
      for (const call of message.calls) messages.addCall(lastResponse, call);
      return;
    }
    const { thinking, text } = splitThinking(written);
    const hasCalls = message.calls.length > 0;
    messages.add(raw, { ...message, content_text: text || null, thinking: joinText(message.thinking, thinking) });
    this.hasResponse = true;
    // A harness that takes structured calls runs nothing else, whatever its prompt quotes.
    if (hasCalls) this.announced.clear();
    this.doubtful = hasCalls || !text ? null : { response: this.chat.lastResponse as Event, text };
    this.settleDoubt(null);
  }

  /** Takes the calls out of the latest response's text if that text, the prompts or `reply` show that they are calls. */
  private settleDoubt(reply: string | null): void {
    const { doubtful, followed } = this;
    if (!doubtful) return;
    if (reply !== null) this.doubtful = null;
    for (const convention of followed ? [followed] : CONVENTIONS) {
      const isKnown =
        followed !== null || this.announced.has(convention) || (reply !== null && convention.reply?.test(reply));
      const found = isKnown || reply === null ? convention.read(doubtful.text) : null;
      if (!found || !(isKnown || found.isUnmistakable)) continue;
      this.followed = convention;
      this.doubtful = null;
      this.takeCalls(doubtful.response, convention, found, doubtful.text);
      return;
    }
  }

  private takeCalls(
    response: Event,
    { name, answersBatch }: Convention,
    { prose, calls }: Written,
    written: string,
  ): void {
    const { messages } = this.chat;
    // For `export --calls text`. Reasoning is not in it, so that `--no-thinking` leaves none behind.
    Object.assign(response, { content_text: prose || null, details: toJson({ written }) });
    for (const call of calls) messages.addCall(response, { subtype: name, ...call });
    if (answersBatch) messages.openCalls = messages.openCalls.slice(-1);
  }

  /** Returns false for a user turn that is a prompt. */
  private addHarnessTurn(message: Message): boolean {
    const { content_text } = message;
    const { followed, chat } = this;
    const text = content_text ?? '';
    const [call] = chat.messages.openCalls;
    const looksLikeResult = WRAPPED.test(text) || (followed?.reply?.test(text) ?? false);
    const isAnswered = followed !== null && !followed.isAmongPeople && !CLOSING_TOOLS.has(call?.tool_name);
    const isCanned = this.hasResponse && isNudge(text);
    const isHarnessTurn = this.harnessIsUser && this.hasPrompt && this.hasResponse;
    if (
      call &&
      (looksLikeResult || (!isCanned && (isAnswered || (isHarnessTurn && !CLOSING_TOOLS.has(call.tool_name)))))
    ) {
      this.harnessIsUser ||= !WRAPPED.test(text);
      this.addResults({ subtype: 'user', content_text, ...mediaOf(message) });
      return true;
    }
    const isObservation = this.hasResponse && [...this.announced].some(({ reply }) => reply?.test(text));
    if (!isCanned && !isObservation && !(isHarnessTurn && !call)) return false;
    chat.messages.endResponse();
    chat.context({ text: content_text }, { subtype: isCanned ? 'nudge' : 'observation', ...mediaOf(message) });
    return true;
  }

  /** One turn can hold the results of several calls, each in a `<tool_response>`. */
  private addResults(turn: EventFields): void {
    const { messages } = this.chat;
    const text = turn.content_text ?? '';
    const { rest, found } = WRAPPED.test(text) ? takeTagged(text, 'tool_response') : { rest: text, found: [] };
    const results = rest || !found.length ? [turn] : found.map((body) => ({ ...turn, ...unwrapped(body) }));
    if (results[0] && results[0] !== turn) results[0].details = toJson({ written: text });
    for (const result of results) {
      const call = messages.callAnsweredBy(result);
      const told = this.outcomes.of(result.content_text ?? '', call);
      // A flag that says `ok` only tells that the tool was run.
      const outcome =
        result.outcome && result.outcome !== 'ok' ? result.outcome : (told.outcome ?? result.outcome ?? null);
      messages.addResult({ ...told, ...result, outcome }, call);
    }
  }
}

function unwrapped(body: string): EventFields {
  const envelope = tryParse(body);
  if (!isObject(envelope) || !('content' in envelope && 'name' in envelope)) return { content_text: body };
  const output = outputOf(envelope.content);
  const ids = { tool_call_id: idOf(envelope.tool_call_id), tool_name: str(envelope.name) };
  return { ...ids, ...output, ...outcomeInJson(output.content_text) };
}

/** Some chat templates write the opening tag themselves, so the model's text has only the closing one. */
function splitThinking(written: string): { thinking: string | null; text: string } {
  const opening = /^\s*<think>/.exec(written)?.[0];
  const end = opening ? written.indexOf('</think>') : written.includes('<think>') ? -1 : written.search(/^<\/think>/m);
  if (end < 0) return { thinking: null, text: written };
  return {
    thinking: written.slice(opening?.length, end).trim(),
    text: written.slice(end + '</think>'.length).trimStart(),
  };
}
