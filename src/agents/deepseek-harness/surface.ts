import type { Author, EventFields, Role } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { detailsOf, int, obj, objects, str, without } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { blocksOf, messageOf, resultOf, sourceKind } from './content.js';
import type { Responses } from './responses.js';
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

/**
 * The surface is the harness's word for the ordered list of messages that the model sees. A record that replaces
 * some of them is never a new prompt, response or result.
 */
export class Surface {
  /** The harness's number for the turn that is open. */
  turn: unknown = null;
  /** The next replacement carries the summary that was just made. */
  awaitsSummary = false;
  /** For each message, the log's `seq` and the seqs of the rows that it became. */
  private readonly nodes: { ordinal: number | null; rows: number[] }[] = [];
  private responseRows: number[] = [];

  constructor(
    private readonly session: Session,
    private readonly responses: Responses,
    private readonly tools: Tools,
  ) {}

  push(record: JsonObject, data: JsonObject, author: Author): void {
    const { session } = this;
    const message = messageOf(data);
    const role = ROLES.get(record.type) ?? 'user';
    const kind = sourceKind(obj(message.source));
    const op = obj(record.surfaceOp);
    const isNew = op.op !== 'replace';
    const rows: number[] = [];
    const replaces = this.place(rows, isNew ? null : op);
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

  /** Puts the current message at the end, or in place of a range of others. Returns the rows that it hides. */
  private place(rows: number[], range: JsonObject | null): number[] {
    const { nodes } = this;
    const indexOf = (seq: unknown) => nodes.findLastIndex(({ ordinal }) => ordinal === int(seq));
    const last = range ? indexOf(range.endSeq ?? range.end) : -1;
    // The range goes by position, since a summary is newer than the messages that follow it. Its start may be cut off.
    const first = range && last >= 0 ? Math.max(0, indexOf(range.startSeq ?? range.start)) : nodes.length;
    const node = { ordinal: this.session.stamp.ordinal ?? null, rows };
    return nodes.splice(first, Math.max(0, last - first + 1), node).flatMap((hidden) => hidden.rows);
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
