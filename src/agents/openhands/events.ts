import { idOf } from '../../decode/chat/cells.js';
import type { Conversation } from '../../decode/conversation.js';
import type { JsonObject } from '../../read/json.js';
import { Actions } from './actions.js';
import { addSdkEvent } from './sdk.js';
import { Spend } from './spend.js';
import { Thread } from './thread.js';

export type AddEvent = (event: JsonObject, line: number | null) => void;

/** Takes one session's events, of 0.x or of the SDK. */
export function eventsInto(chat: Conversation, spend = new Spend(), isUnattended = false): AddEvent {
  const thread = new Thread(chat, spend, isUnattended);
  const actions = new Actions(thread);
  chat.onClose = () => {
    const { source_line = null, timestamp } = chat.session.stamp;
    spend.settle(chat.at({ line: source_line, timestamp }));
  };
  return (event, line) => {
    chat.at({ line, timestamp: event.timestamp, id: idOf(event.id) });
    thread.within(event.id, () => (event.kind ? addSdkEvent(event, thread) : actions.add(event)));
  };
}
