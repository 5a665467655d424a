import type { Author, EventFields, Role } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { detailsOf, obj, objects, str, without } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { blocksOf, messageOf, resultOf } from './content.js';
import type { Responses } from './responses.js';
import { sourceKind } from './source-kind.js';
import { isReplacement, Surface } from './surface.js';
import { callIdOf, type Tools } from './tools.js';

/** The types of the records that the model sees. */
export const ROLES = new Map<unknown, Role>([
  ['user/message', 'user'],
  ['system/message', 'system'],
  ['developer/message', 'system'],
  ['assistant/message', 'assistant'],
  ['tool/result', 'tool'],
]);

/** `sections` repeats the text. */
const NOT_DETAILS = new Set(['kind', 'plugin', 'sections', 'callId']);

/** Decodes the records on the surface. One that replaces others is never a new prompt, response or result. */
export class Messages {
  /** The harness's number for the turn that is open. */
  turn: unknown = null;
  /** The next replacement carries the summary that was just made. */
  awaitsSummary = false;
  private readonly surface = new Surface();
  private responseRows: number[] = [];

  constructor(
    private readonly session: Session,
    private readonly responses: Responses,
    private readonly tools: Tools,
  ) {}

  push(record: JsonObject, data: JsonObject, ordinal: number, author: Author): void {
    const { session } = this;
    const message = messageOf(data);
    const role = ROLES.get(record.type) ?? 'user';
    const kind = sourceKind(obj(message.source));
    const isNew = !isReplacement(record);
    const { rows, replaces } = this.surface.place(record, ordinal);
    if (isNew && role === 'assistant') {
      const response = this.responses.addMessage(data);
      this.responseRows = rows;
      rows.push(response.seq);
      for (const block of objects(message.content)) {
        if (block.type === 'tool-call') rows.push(this.tools.addCall(response, block.id, block).seq);
      }
    } else if (isNew && role === 'tool') rows.push(this.tools.addResult(record, data).seq);
    else if (isNew && role === 'user' && (kind ?? 'user') === 'user') {
      const fields = { subtype: 'user/message', author, event_id: str(message.id), ...blocksOf(message.content) };
      rows.push(session.add('user_message', fields).seq);
    } else {
      const isSummary = !isNew && role === 'user' && (this.awaitsSummary || kind?.startsWith('compact-'));
      if (isSummary) this.awaitsSummary = false;
      const fields = { ...this.injection(record, data, kind), role, replaces };
      rows.push(session.add(isSummary ? 'compaction' : 'context', fields).seq);
    }
  }

  /** The record of a call repeats a block of its response, unless that response is missing or was emptied. */
  dispatch(data: JsonObject): void {
    const { responses, tools } = this;
    if (tools.dispatch(data.callId)) return;
    const response = responses.latest ?? responses.addResponse({ subtype: 'tool/call', stop_reason: 'tool_use' });
    this.responseRows.push(tools.addCall(response, data.callId, data).seq);
    tools.dispatch(data.callId);
  }

  private injection(record: JsonObject, data: JsonObject, kind: string | null): EventFields {
    const { type, surfaceOp = null } = record;
    const message = messageOf(data);
    const turn = data.turn ?? this.turn;
    const details = {
      ...without(obj(message.source), NOT_DETAILS),
      ...(turn !== null && { turn }),
      ...(surfaceOp !== 'append' && { surfaceOp }),
    };
    const isSystemPrompt = type === 'system/message' && (kind === 'system-prompt' || kind === 'runtime-context');
    return {
      subtype: isSystemPrompt ? 'system_prompt' : (kind ?? str(type)),
      event_id: str(message.id),
      tool_call_id: type === 'tool/result' ? callIdOf(data) : null,
      details: detailsOf(details),
      ...blocksOf(resultOf(message).content),
    };
  }
}
