// What an editor's task spent. `ui_messages.json` has every request, and recent histories repeat some of that.
import type { EventFields } from '../../decode/event.js';
import { totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import { count, int, num, obj, str, time } from '../../decode/values.js';
import { type JsonObject, tryParse } from '../../read/json.js';

/** The input leaves out the cache, except where recent Roo or a plain OpenAI endpoint has counted it. */
function usageIn(counts: JsonObject, provider: unknown): Usage | null {
  const input = count(counts, 'tokensIn');
  const [cacheRead, cacheWrite] = [count(counts, 'cacheReads'), count(counts, 'cacheWrites')];
  const mayInclude = provider === 'openai' || 'apiProtocol' in counts;
  const usage = usageOf({
    [mayInclude && (input ?? 0) >= (cacheRead ?? 0) + (cacheWrite ?? 0) ? 'prompt' : 'input']: input,
    ...{ cacheRead, cacheWrite, output: count(counts, 'tokensOut'), cost: num(counts.cost) },
  });
  return totalTokens(usage) ? usage : null;
}

export class Requests {
  /** Those that no response has taken, the latest first. */
  private readonly waiting: JsonObject[];
  private readonly unanswered: JsonObject[] = [];

  constructor(uiMessages: readonly JsonObject[]) {
    this.waiting = uiMessages.filter(({ say }) => say === 'api_req_started').reverse();
  }

  /** The spend and model of the response at `index` in the history. */
  take(response: JsonObject, index: number): EventFields {
    let request: JsonObject | undefined;
    for (let next = this.waiting.at(-1); next; next = this.waiting.at(-1)) {
      // Cline notes the last message before the one that it is about to send. Roo has times, and early logs only order.
      const last = int(next.conversationHistoryIndex);
      const answeredAt = time(response.ts);
      const isLater = answeredAt ? (time(next.ts) ?? 0) > answeredAt : last === null ? request : last + 2 > index;
      if (isLater) break;
      if (request) this.unanswered.push(request);
      request = this.waiting.pop();
    }
    const { modelId, providerId } = obj(response.modelInfo ?? request?.modelInfo);
    const { tokens, cost } = obj(response.metrics);
    const { prompt, completion, cached } = obj(tokens);
    const usage =
      usageIn(countsOf(request), providerId) ??
      usageIn({ tokensIn: prompt, tokensOut: completion, cacheReads: cached, cost }, providerId);
    return { model: str(modelId), provider: str(providerId), ...usage };
  }

  /** The requests whose responses are not in the history. */
  rest(): EventFields[] {
    return [...this.unanswered, ...this.waiting.toReversed()].flatMap((request) => {
      const { modelId, providerId } = obj(request.modelInfo);
      const usage = usageIn(countsOf(request), providerId);
      return usage ? { timestamp: time(request.ts), model: str(modelId), provider: str(providerId), ...usage } : [];
    });
  }
}

const countsOf = (request: JsonObject | undefined) => obj(tryParse(str(request?.text) ?? ''));
