import type { Event, EventFields } from './event.js';
import { mediaOf, NO_MEDIA } from './media.js';
import type { Session } from './session.js';

/**
 * Adds a prompt. If the harness expanded what was `typed` into the text of `fields`, the prompt holds the first and a
 * `context` row that replaces it the second. Returns the row that the model saw.
 */
export function addExpanded(session: Session, fields: EventFields, typed: string | null): Event {
  if (typed === null) return session.add('user_message', fields);
  const { content_text = null } = fields;
  const { seq } = session.add('user_message', { ...fields, content_text: typed, ...NO_MEDIA });
  return session.add('context', { subtype: 'expansion', replaces: [seq], content_text, ...mediaOf(fields) });
}
