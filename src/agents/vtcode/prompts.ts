import { isDeepStrictEqual } from 'node:util';
import { readCall } from '../../decode/chat/message.js';
import type { Event } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { type Content, contentOf, eachObject, list, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { inputOf } from './archive.js';

interface Turn {
  prompt: Content;
  /** The first answer to it. */
  reply?: JsonObject;
}

/**
 * The prompts in a session's archive, which its event log leaves out. The archive may have lost turns to a compaction
 * or hold those of other runs, so a turn is found by how its answer opens and not by its number.
 */
export class Prompts {
  private readonly turns: Turn[] = [];
  /** A turn's start, which becomes its prompt once the archive shows which that was. */
  private start: Event | null = null;

  constructor(
    archive: JsonObject,
    private readonly session: Session,
  ) {
    for (const message of eachObject(archive.messages)) {
      const last = this.turns.at(-1);
      if (message.role === 'User') this.turns.push({ prompt: contentOf(message.content) });
      else if (message.role === 'Assistant' && last) last.reply ??= message;
    }
  }

  startTurn(): void {
    this.start = this.session.hold('meta', { subtype: 'turn_start' });
  }

  /** Gives the turn the prompt whose answer opens with this item. Null stands for a turn that got no answer. */
  settle(opening: JsonObject | null): void {
    if (!this.start) return;
    const prompt = this.take(opening);
    if (prompt) Object.assign(this.start, { type: 'user_message', subtype: 'turn.started', role: 'user', ...prompt });
    this.session.release(this.start);
    this.start = null;
  }

  private take(item: JsonObject | null): Content | undefined {
    const { turns } = this;
    if (!item) return turns[0]?.reply ? undefined : turns.shift()?.prompt;
    const at = turns.findIndex(({ reply }) => reply && opensWith(reply, item));
    return turns.splice(0, at + 1).at(-1)?.prompt;
  }
}

function opensWith(reply: JsonObject, item: JsonObject): boolean {
  const text = str(item.text)?.trim();
  if (text) return text === contentOf(reply.content).content_text?.trim();
  return list(reply.tool_calls)
    .map(readCall)
    .some(
      ({ tool_call_id, tool_name, tool_input }) =>
        tool_name === item.tool_name &&
        // Some providers give every call the id `tool_call_0`.
        ((tool_call_id === item.tool_call_id && !/_\d{1,3}$/.test(tool_call_id ?? '_0')) ||
          isDeepStrictEqual(inputOf(tool_input), item.arguments)),
    );
}
