// Whole chat messages, as they stand in a context file, in a stream and in history that Kimi Code imported.

import type { Event, EventFields } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { contentOf, joinText, leadingTag, obj, objects, str, tagged, toolInput } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { addResult } from './results.js';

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
