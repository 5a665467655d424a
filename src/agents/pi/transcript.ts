// The debug copy of a sub-agent's messages that the pi-subagents extension keeps in `subagent-artifacts/`.

import type { Decoder, Format, Source } from '../../decode/legacy.js';
import type { Session } from '../../decode/session.js';
import type { Traits } from '../../decode/session-info.js';
import { count, required, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { Messages } from './messages.js';
import { runName } from './places.js';

const TRAITS: Traits = {
  agent: 'pi',
  format: 'pi-subagent-transcript',
  origin: 'stream',
  copiesAreFaithful: true,
  cannotRecord: ['compaction'],
};

const ECHOES = new Set<unknown>(['tool_start', 'tool_end']);
const NOTICES = new Set<unknown>(['stdout', 'stderr', 'truncated']);

const isRecord = (record: JsonObject) =>
  typeof record.recordType === 'string' && typeof record.runId === 'string' && 'ts' in record;

export const piTranscript: Format = {
  name: 'Pi sub-agent transcript',
  agent: 'pi',
  detect: isRecord,
  open: (source) => new TranscriptDecoder(source),
};

class TranscriptDecoder implements Decoder {
  private current: { session: Session; messages: Messages } | null = null;

  constructor(private readonly source: Source) {}

  push(record: JsonObject): void {
    const runId = str(record.runId);
    const name = runId && runName(runId, count(record, 'childIndex') ?? 0);
    if (name && name !== this.current?.session.info.log_id) this.end();
    this.current ??= this.open(name, record);
    const { session, messages } = this.current;
    const subtype = str(record.recordType);
    session.stamp = { source_line: this.source.line, timestamp: time(record.ts) };
    // The first prompt is a placeholder or a copy. The sub-agent reports the real one itself.
    if (ECHOES.has(subtype) || record.sourceEventType === 'initial_prompt') return;
    if (subtype === 'message') messages.push(required(record, 'message'));
    else if (!NOTICES.has(subtype)) session.addUnknown(record, subtype);
    else session.add('meta', { subtype, content_text: str(record.text) ?? str(record.message) });
  }

  end(): void {
    this.current?.session.close();
    this.current = null;
  }

  private open(log_id: string | null, record: JsonObject): { session: Session; messages: Messages } {
    const session = this.source.openSession({
      traits: TRAITS,
      log_id,
      agent_name: 'pi',
      title: str(record.agent),
      cwd: str(record.cwd),
      relation: 'subagent',
    });
    return { session, messages: new Messages(session) };
  }
}
