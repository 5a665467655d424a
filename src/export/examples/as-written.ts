// `--calls text`: undoes what conversion did to calls that a model wrote into its text.
import { obj, str } from '../../decode/values.js';
import { tryParse } from '../../read/json.js';
import type { SessionEvent } from '../load/event.js';
import type { Window } from './windows.js';

const writtenOf = ({ details }: SessionEvent) => str(obj(tryParse(details ?? '')).written);

/**
 * Such responses get their whole text back and lose their calls, and the results become the user's turns. A response
 * takes over the outcome of a call that failed.
 */
export function asWritten(window: Window): Window {
  const undone = new Map<number | null, SessionEvent>();
  let isInSharedTurn = false;
  const events = window.events.flatMap((event): SessionEvent[] => {
    const cause = undone.get(event.cause_seq);
    const written = event.type === 'assistant_message' || cause ? writtenOf(event) : null;
    if (event.type === 'assistant_message' && written !== null) {
      const stop_reason = event.stop_reason === 'tool_use' ? 'end' : event.stop_reason;
      const response = { ...event, content_text: written, stop_reason };
      undone.set(event.seq, response);
      isInSharedTurn = false;
      return [response];
    }
    if (!cause) return [event];
    if (event.type === 'tool_call') {
      undone.set(event.seq, cause);
      return [];
    }
    if (event.outcome === 'error') cause.outcome = 'error';
    // Of the results that came in one turn, the first holds the whole turn.
    if (isInSharedTurn && written === null) return [];
    isInSharedTurn = written !== null;
    return [{ ...event, type: 'user_message', role: 'user', content_text: written ?? event.content_text }];
  });
  return { ...window, events };
}
