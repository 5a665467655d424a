// Training data often has no fields for reasoning, calls and results, and writes them into the text instead.
import { isObject, type JsonObject, tryParse } from '../../read/json.js';
import type { Conversation } from '../conversation.js';
import type { EventFields } from '../event.js';
import { joinText, str, toJson } from '../values.js';
import { idOf, objectOf } from './cells.js';
import { type Message, outputOf, readCall } from './message.js';
import { outcomeInJson } from './outcome.js';

const RETURN_CODE = /^(?:Observation: )?(?:<exception>[^<]*<\/exception>\s*)?<returncode>(-?\d{1,9})<\/returncode>/;
const FENCE = /```(mswea_bash_command|bash)[ \t]*\r?\n/;

/** Adds messages to a chat, taking what they hold inline out of their text. */
export class InlineChat {
  /** mini-swe-agent runs a fenced command and answers as the user. Until one has run, a fence may be a mere example. */
  private runsFences = false;
  private fence: EventFields | null = null;
  private hasPrompt = false;

  constructor(
    private readonly chat: Conversation,
    /** A benchmark run has nobody at the keyboard, so user turns after the task are what the terminal showed. */
    private readonly isUnattended = false,
  ) {}

  add(message: Message, raw: JsonObject): void {
    if (message.role === 'assistant') this.readResponse(message);
    else if (message.role === 'user' && !message.results.length && this.addObservation(message)) return;
    else message.results = message.results.flatMap(splitResult);
    this.chat.messages.add(raw, message);
  }

  private readResponse(message: Message): void {
    let text = message.content_text ?? '';
    const end = /^\s*<think>/.test(text) ? text.indexOf('</think>') : -1;
    if (end >= 0) {
      message.thinking = joinText(message.thinking, text.slice(text.indexOf('>') + 1, end).trim());
      text = text.slice(end + '</think>'.length).trimStart();
    }
    if (!message.calls.length) {
      const { rest, found } = takeTagged(text, 'tool_call', (body) => str(objectOf(body).name) !== null);
      message.calls = found.map(readCall);
      text = rest;
    }
    message.content_text = text || null;
    this.fence = message.calls.length ? null : this.fencedCommand(text);
    if (this.fence && this.runsFences) message.calls.push(this.fence);
  }

  private fencedCommand(text: string): EventFields | null {
    const match = FENCE.exec(text);
    if (!match) return null;
    const start = match.index + match[0].length;
    const end = text.indexOf('\n```', start);
    // A reply with several commands is refused, and none of them runs.
    if (end < 0 || text.includes(match[0], end)) return null;
    this.runsFences ||= match[1] !== 'bash';
    return { subtype: 'fence', tool_name: 'bash', tool_input: toJson({ command: text.slice(start, end).trim() }) };
  }

  /** Returns false for a user turn that is a prompt. */
  private addObservation({ content_text, n_images }: Message): boolean {
    const { chat, fence } = this;
    const response = chat.lastResponse;
    const text = content_text ?? '';
    this.fence = null;
    if (fence && response && !this.runsFences && RETURN_CODE.test(text)) {
      this.runsFences = true;
      chat.messages.addCall(response, fence);
    }
    const isFromHarness = (this.isUnattended && this.hasPrompt) || (this.runsFences && response !== null);
    const isResult = chat.messages.openCalls.length > 0 && (isFromHarness || /^\s*<tool_response>/.test(text));
    if (isResult) {
      for (const result of splitResult({ subtype: 'user', content_text, n_images })) chat.messages.addResult(result);
    } else if (isFromHarness) chat.session.add('context', { subtype: 'observation', content_text, n_images });
    this.hasPrompt = true;
    return isResult || isFromHarness;
  }
}

/** One turn can hold the results of several calls, each in a `<tool_response>`. */
function splitResult(result: EventFields): EventFields[] {
  const text = result.content_text ?? '';
  const code = RETURN_CODE.exec(text)?.[1];
  if (code) return [{ ...result, exit_code: Number(code), outcome: Number(code) ? 'error' : 'ok' }];
  const { rest, found } = /^\s*<tool_response>/.test(text)
    ? takeTagged(text, 'tool_response')
    : { rest: text, found: [] };
  if (rest || !found.length) return [result];
  return found.map((body) => {
    const envelope = tryParse(body);
    if (!isObject(envelope) || !('content' in envelope && 'name' in envelope)) return { ...result, content_text: body };
    const output = outputOf(envelope.content);
    const tool_call_id = idOf(envelope.tool_call_id);
    return { ...result, tool_call_id, tool_name: str(envelope.name), ...output, ...outcomeInJson(output.content_text) };
  });
}

/** The accepted bodies of `<tag>…</tag>`, and the text around them. */
function takeTagged(text: string, tag: string, accept = (_: string) => true): { rest: string; found: string[] } {
  const [open, close] = [`<${tag}>`, `</${tag}>`];
  const found: string[] = [];
  let rest = '';
  let at = 0;
  for (let end = text.indexOf(close); end >= 0; end = text.indexOf(close, at)) {
    const piece = text.slice(at, end);
    const start = piece.indexOf(open);
    const body = piece.slice(start + open.length).trim();
    const isTaken = start >= 0 && accept(body);
    if (isTaken) found.push(body);
    rest += isTaken ? piece.slice(0, start) : piece + close;
    at = end + close.length;
  }
  return { rest: found.length ? (rest + text.slice(at)).trim() : text, found };
}
