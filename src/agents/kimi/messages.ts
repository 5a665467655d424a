// What both programs share: tool results, and whole chat messages as in a context file, a stream or imported history.
import type { Event, EventFields, Outcome } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { contentOf, joinText, leadingTag, obj, objects, str, tagged, toolInput } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

const EXIT_CODE = /Command failed with exit code: (-?\d{1,10})\./g;
const CANCELLED = /(?:^|\n)Interrupted by user\s*$|^Tool "[^"]*" was (?:aborted|not run because .* was cancelled)/;
const DECLINED = /^(?:The tool call is rejected by the user|Tool "[^"]*" was (?:denied|not run because the user rej))/;
const FEEDBACK = /(?:User feedback|approval request\. Reason): ([\s\S]+?)(?: Try a different approach —[\s\S]*)?$/;
const IN_BACKGROUND = /^task_id: .*\n(?:.*\n){0,8}?status: (?:running|starting)\b/;
const END_CHARS = 2000;

/** The tag that marks a `user` message as the harness's own, if it has one. */
export function injectionTag(text: string | null): string | null {
  const tag = leadingTag(text ?? '');
  return tag === 'system' || tag === 'system-reminder' || tag === 'notification' ? tag : null;
}

/** Returns the response, followed by its calls. */
export function addResponse(session: Session, message: JsonObject): Event[] {
  const calls = objects(message.tool_calls ?? message.toolCalls).map((call): EventFields => {
    const { name, arguments: input } = obj(call.function ?? call);
    return { subtype: 'function', tool_call_id: str(call.id), tool_name: str(name), tool_input: toolInput(input) };
  });
  const response = session.add('assistant_message', {
    subtype: 'assistant',
    stop_reason: calls.length ? 'tool_use' : 'end',
    thinking: objects(message.content).reduce<string | null>((all, part) => joinText(all, str(part.think)), null),
    ...contentOf(message.content),
  });
  return [response, ...calls.map((call) => session.addCall(response, call))];
}

/** Kimi CLI has no flag here, but opens the text with a note of its own. `unflagged` stands where neither tells. */
export function addToolMessage(session: Session, message: JsonObject, unflagged: false | null): void {
  const content = contentOf(message.content);
  const text = content.content_text ?? '';
  const note = text.startsWith('<system>') ? tagged(text, 'system') : null;
  const isError = message.isError === true || (note === null ? unflagged : note.startsWith('ERROR'));
  const tool_call_id = str(message.tool_call_id ?? message.toolCallId);
  addResult(session, { subtype: 'tool', tool_call_id, ...content }, isError, note?.replace(/^ERROR: /, '') ?? text);
}

/** Both programs flag a refusal and a cancel as errors. Only the `reason` that they give the model tells them apart. */
export function addResult(session: Session, fields: EventFields, isError: boolean | null, reason: string): void {
  const call = session.pendingCall(fields.tool_call_id ?? null);
  const kind = call?.tool_kind ?? session.catalog.toolKind(fields.tool_name ?? null);
  const ending = reason.slice(-END_CHARS);
  const mayHaveExited = isError !== false && (kind === 'shell' || kind === null);
  const code = mayHaveExited ? [...ending.matchAll(EXIT_CODE)].at(-1)?.[1] : undefined;

  let outcome: Outcome | null = null;
  if (isError === false) outcome = IN_BACKGROUND.test(fields.content_text?.slice(0, END_CHARS) ?? '') ? null : 'ok';
  else if (DECLINED.test(reason)) outcome = 'declined';
  else if (CANCELLED.test(ending)) outcome = 'cancelled';
  else if (isError || code) outcome = 'error';

  const exit_code = code ? Number(code) : outcome === 'ok' && kind === 'shell' ? 0 : null;
  session.addResult({ ...fields, outcome, exit_code });
  const feedback = outcome === 'declined' && FEEDBACK.exec(reason)?.[1];
  if (feedback) {
    session.add('user_message', { subtype: 'feedback', role: null, author: 'human', content_text: feedback });
  }
}
