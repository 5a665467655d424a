// OpenHands keeps usage apart from its events, in `metrics`: a list with an entry for each request, and their sum.
import { uncached } from '../../decode/chat/message.js';
import type { Conversation } from '../../decode/conversation.js';
import type { EventFields } from '../../decode/event.js';
import { NO_USAGE, totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import { count, num, obj, objects, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

interface Request {
  id: string | null;
  model: string | null;
  usage: Usage | null;
  /** What the model was used for, such as `agent` or `condenser`. */
  purpose: string;
  isCounted: boolean;
}

/** The SDK's metrics, one for each purpose. */
export const metricsIn = (stats: unknown): JsonObject =>
  obj(obj(stats).usage_to_metrics ?? obj(stats).service_to_metrics);

export class Spend {
  private readonly requests: Request[] = [];
  private readonly places = new Map<string | null, number>();
  private next = 0;
  private readonly counted: Usage[] = [];

  /** `metrics` is by purpose. `named` has the response ids that events will ask for. */
  constructor(
    private metrics: JsonObject = {},
    private readonly named: ReadonlySet<unknown> = new Set(),
  ) {
    for (const [purpose, value] of Object.entries(metrics)) {
      const entries = objects(obj(value).token_usages);
      const costs = objects(obj(value).costs);
      for (const [index, entry] of entries.entries()) {
        // Costs name no response, and one of 0 is left out.
        const cost = costs.length === entries.length ? num(costs[index]?.cost) : null;
        const id = str(entry.response_id);
        if (id && !this.places.has(id)) this.places.set(id, this.requests.length);
        this.requests.push({ id, model: modelOf(entry), usage: tokensOf(entry, cost), purpose, isCounted: false });
      }
    }
  }

  /** Events can carry the sums so far, which serve where the run's own metrics are not at hand. */
  noteRunning(metrics: JsonObject): void {
    if (!this.requests.length && Object.keys(metrics).length) this.metrics = metrics;
  }

  /** The columns of a response, from what its event says and from the list. With no id it is the next that no event names. */
  take(own: EventFields): EventFields {
    const place = own.response_id ? this.places.get(own.response_id) : this.next;
    const listed = this.requests[place ?? -1];
    const request = listed && !listed.isCounted && (own.response_id || !this.named.has(listed.id)) ? listed : undefined;
    if (request) [request.isCounted, this.next] = [true, (place as number) + 1];
    const fields = {
      ...own,
      ...(totalTokens({ ...NO_USAGE, ...own }) ? {} : request?.usage),
      cost: request?.usage?.cost ?? own.cost ?? null,
      response_id: own.response_id ?? request?.id ?? null,
      model: own.model ?? request?.model ?? null,
    };
    this.counted.push({ ...NO_USAGE, ...fields });
    return fields;
  }

  /** A request that left no message. */
  addUnseen(chat: Conversation, subtype: string, response_id: string | null = null): void {
    const fields = this.take({ response_id });
    if (totalTokens({ ...NO_USAGE, ...fields })) chat.session.add('usage', { subtype, ...fields });
  }

  /** Adds the requests that no event accounts for, and what the sums hold beyond all of them. */
  settle(chat: Conversation): void {
    for (const { id, model, usage, isCounted } of this.requests) {
      // These are remainders, since an event that is written later may yet account for them.
      if (!isCounted) chat.total(usage, [], { response_id: id, model: model ?? chat.model });
    }
    for (const [purpose, value] of Object.entries(this.metrics)) {
      const { accumulated_token_usage: sum, accumulated_cost, model_name } = obj(value);
      const listed = this.requests.flatMap((request) => (request.purpose === purpose && request.usage) || []);
      const parts = listed.length || Object.keys(this.metrics).length > 1 ? listed : this.counted;
      // Rows with tokens and no cost of their own will be given an estimate, which the total must not repeat.
      const isCostKnown = parts.every((part) => part.cost || !totalTokens(part));
      const cost = parts.reduce((rest, part) => rest - (part.cost ?? 0), num(accumulated_cost) ?? 0);
      chat.total(tokensOf(obj(sum), null) ?? NO_USAGE, parts, {
        model: modelOf(obj(sum)) ?? modelOf({ model: model_name }) ?? chat.model,
        cost: isCostKnown && cost > 1e-6 ? cost : null,
      });
    }
  }
}

const modelOf = ({ model }: JsonObject) => (model === 'default' ? null : str(model));

function tokensOf(entry: JsonObject, cost: number | null): Usage | null {
  const prompt = count(entry, 'prompt_tokens');
  const cacheRead = count(entry, 'cache_read_tokens');
  const cacheWrite = count(entry, 'cache_write_tokens');
  return usageOf({
    input: uncached(prompt, cacheRead, cacheWrite),
    cacheRead,
    cacheWrite,
    output: count(entry, 'completion_tokens'),
    reasoning: count(entry, 'reasoning_tokens'),
    cost,
  });
}
