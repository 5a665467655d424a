// Every request is written to a telemetry record, just before the response that it gave, if it gave one.
import type { Conversation } from '../../decode/conversation.js';
import type { EventFields } from '../../decode/event.js';
import type { Stamp } from '../../decode/session.js';
import { promptTokens, totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import { count, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

const IN_RESPONSE = [
  'promptTokenCount',
  'cachedContentTokenCount',
  'candidatesTokenCount',
  'thoughtsTokenCount',
  'totalTokenCount',
];
const IN_TELEMETRY = ['input', 'cached_content', 'output', 'thoughts', 'total'].map((name) => `${name}_token_count`);

/** Only Google's own API counts thoughts beside the output, which the total shows. */
function usageIn(counts: JsonObject, keys: readonly string[]): Usage | null {
  const [prompt = null, cacheRead = null, answer = null, reasoning = null, total] = keys.map((key) =>
    count(counts, key),
  );
  const withThoughts = (answer ?? 0) + (reasoning ?? 0);
  const output = reasoning && total === (prompt ?? 0) + withThoughts ? withThoughts : answer;
  const usage = usageOf({ prompt, cacheRead, output, reasoning });
  return totalTokens(usage) ? usage : null;
}

interface Request {
  stamp: Stamp;
  usage: Usage | null;
  source: Pick<EventFields, 'response_id' | 'model'>;
  /** It was made for the conversation, and not for a summary or a title. */
  isTurn: boolean;
}

export class Spend {
  private waiting: Request[] = [];

  constructor(private readonly chat: Conversation) {}

  note(event: JsonObject): void {
    this.waiting.push({
      stamp: this.chat.session.stamp,
      usage: usageIn(event, IN_TELEMETRY),
      source: { response_id: str(event.response_id), model: str(event.model) },
      isTurn: str(event.prompt_id)?.includes('########') ?? false,
    });
  }

  /** What is known of the request behind a response. Null if neither the response nor the telemetry tells of one. */
  take(usageMetadata: JsonObject): EventFields | null {
    const own = usageIn(usageMetadata, IN_RESPONSE);
    const at = this.waiting.findLastIndex(({ usage, isTurn }) =>
      own ? promptTokens(usage) === promptTokens(own) : isTurn,
    );
    const [request] = at < 0 ? [] : this.waiting.splice(at, 1);
    this.settle();
    return own || request ? { ...request?.source, ...(own ?? request?.usage) } : null;
  }

  /** Requests that gave no response, such as those for a summary, become `usage` rows. */
  settle(): void {
    for (const { stamp, usage, source } of this.waiting.splice(0))
      if (usage) this.chat.session.add('usage', { subtype: 'api_response', ...stamp, ...source, ...usage });
  }
}
