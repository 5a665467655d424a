import { str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import type { Conversation } from './conversation.js';

/** Records outside the chain. They echo the conversation, describe requests or hold running totals, and get no row. */
const STATE_TYPES = new Set<unknown>([
  ...['summary', 'ai-title', 'custom-title', 'agent-name', 'agent-color', 'agent-setting', 'tag'],
  ...['last-prompt', 'queue-operation', 'call-started', 'tools-used', 'cost-state', 'continued-in'],
  ...['mode', 'permission-mode', 'atis-latch', 'worktree-state', 'bridge-session', 'content-replacement'],
  ...['file-history-snapshot', 'file-history-delta', 'attribution-snapshot'],
  ...['api-request', 'api-request-blob', 'api-request-shape', 'api-request-route'],
]);

export function isStateRecord(record: JsonObject): boolean {
  return STATE_TYPES.has(record.type);
}

/** What state records tell about sessions. They can come before a session's first line or after its last. */
export class State {
  private readonly firstTimes = new Map<unknown, number>();
  private readonly customTitles = new Map<unknown, string | null>();
  private readonly generatedTitles = new Map<unknown, string | null>();
  /** By the last line that they cover, which is often in another file. */
  private readonly summaries = new Map<unknown, string | null>();

  note(record: JsonObject): void {
    const { type, sessionId } = record;
    if (type === 'custom-title') this.customTitles.set(sessionId, str(record.customTitle));
    else if (type === 'ai-title') this.generatedTitles.set(sessionId, str(record.aiTitle));
    else if (type === 'summary') this.summaries.set(record.leafUuid, str(record.summary));
    else if (!this.firstTimes.has(sessionId)) {
      const timestamp = time(record.timestamp);
      if (timestamp !== null) this.firstTimes.set(sessionId, timestamp);
    }
  }

  firstTimeOf(sessionId: string | null): number | null {
    return this.firstTimes.get(sessionId) ?? null;
  }

  titleOf(conversation: Conversation): string | null {
    const { id } = conversation.session.info;
    const summary = [...this.summaries].findLast(([leaf]) => conversation.has(leaf))?.[1];
    return this.customTitles.get(id) ?? this.generatedTitles.get(id) ?? summary ?? null;
  }
}
