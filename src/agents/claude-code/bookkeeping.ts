import { str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import type { SessionLines } from './lines.js';

/** Records that are no part of the conversation. They echo it, describe requests or hold running totals, and get no row. */
const TYPES = new Set<unknown>([
  ...['summary', 'ai-title', 'custom-title', 'agent-name', 'agent-color', 'agent-setting', 'tag'],
  ...['last-prompt', 'queue-operation', 'call-started', 'tools-used', 'cost-state', 'continued-in'],
  ...['mode', 'permission-mode', 'atis-latch', 'worktree-state', 'bridge-session', 'content-replacement'],
  ...['file-history-snapshot', 'file-history-delta', 'attribution-snapshot'],
  ...['api-request', 'api-request-blob', 'api-request-shape', 'api-request-route'],
]);

export function isBookkeeping(record: JsonObject): boolean {
  return TYPES.has(record.type);
}

/** What those records tell about sessions. They can come before a session's first line or after its last. */
export class Bookkeeping {
  /** The first `timestamp` under each session id, as logged. */
  readonly firstTimes = new Map<unknown, unknown>();
  private readonly customTitles = new Map<unknown, string | null>();
  private readonly generatedTitles = new Map<unknown, string | null>();
  /** By the last line that they cover, which is often in another file. */
  private readonly summaries = new Map<unknown, string | null>();

  note(record: JsonObject): void {
    const { type, sessionId } = record;
    if (type === 'custom-title') this.customTitles.set(sessionId, str(record.customTitle));
    else if (type === 'ai-title') this.generatedTitles.set(sessionId, str(record.aiTitle));
    else if (type === 'summary') this.summaries.set(record.leafUuid, str(record.summary));
    else if (!this.firstTimes.has(sessionId) && time(record.timestamp))
      this.firstTimes.set(sessionId, record.timestamp);
  }

  titleOf(lines: SessionLines): string | null {
    const { id } = lines.session.info;
    const summary = [...this.summaries].findLast(([leaf]) => lines.has(leaf))?.[1];
    return this.customTitles.get(id) ?? this.generatedTitles.get(id) ?? summary ?? null;
  }
}
