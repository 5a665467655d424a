import { serviceOf } from '../../decode/service-tier.js';
import type { Session } from '../../decode/session.js';
import { totalTokens } from '../../decode/usage.js';
import { obj, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { answeredBy, anthropicUsage } from './usage.js';

/** The `agentId` of the records in `calls.jsonl.record`. */
export const SIDE_CALL_AGENT = 'model-calls';

/** Model calls outside the conversation, such as compaction's. Each is a `sent` record and a later `came` record. */
export class SideCalls {
  private readonly pending: { timestamp: number | null; model: string | null; call: JsonObject }[] = [];

  constructor(records: readonly JsonObject[]) {
    const models = new Map<unknown, string | null>();
    let latest: string | null = null;
    for (const record of records) {
      const call = obj(record.attachment);
      const sent = str(obj(call.sent).model);
      latest = sent ?? latest;
      // Calls can overlap, so the model is traced along `parentUuid` where that is possible.
      const model = sent ?? models.get(record.parentUuid) ?? latest;
      models.set(record.uuid, model);
      if (call.type === 'model_call' && call.came)
        this.pending.push({ timestamp: time(record.timestamp), model, call });
    }
  }

  /** Adds the calls that ended before `limit`. */
  addUntil(limit: number, session: Session): void {
    const { stamp } = session;
    while (this.pending[0] && (this.pending[0].timestamp ?? 0) <= limit) {
      const { timestamp, model, call } = this.pending[0];
      this.pending.shift();
      const came = obj(call.came);
      const usage = anthropicUsage(obj(came.usage));
      if (!totalTokens(usage)) continue;
      session.stamp = { timestamp };
      session.add('usage', {
        subtype: call.source === 'compact' ? 'compaction' : str(call.source),
        response_id: str(came.requestId),
        ...answeredBy(model),
        ...usage,
        ...serviceOf(obj(came.usage)),
      });
      session.stamp = stamp;
    }
  }
}
