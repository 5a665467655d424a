import { readFile } from 'node:fs/promises';
import { describeSystemError, messageOf, TracetabError } from '../../errors.js';
import { decodeText } from '../../read/text.js';
import type { OfferedTools } from './tools.js';
import type { ChatMessage } from './training-chat.js';

/** An allowance for what a chat template puts around each message, call, result and tool. */
const MARKUP = 12;
const PIECE = 16_384;

export class TokenBudget {
  private constructor(
    private readonly limit: number,
    private readonly tokenize: (text: string) => string[],
  ) {}

  static async load(path: string, limit: number): Promise<TokenBudget> {
    const bytes = await readFile(path).catch((error) => {
      throw new TracetabError('INPUT_NOT_FOUND', `${path}: ${describeSystemError(error)}.`, { cause: error });
    });
    const { Tokenizer } = await import('@huggingface/tokenizers');
    try {
      const tokenizer = new Tokenizer(JSON.parse(decodeText(bytes)), {});
      return new TokenBudget(limit, (piece) => tokenizer.tokenize(piece));
    } catch (error) {
      const problem = `${path} is not a tokenizer that tracetab can load (${messageOf(error)})`;
      throw new TracetabError('BAD_INPUT', `${problem}. Give a model's tokenizer.json.`, { cause: error });
    }
  }

  /** How many of the messages fit beside the tools. The last one's results do not count, as no example shows them. */
  fitting(messages: readonly ChatMessage[], tools: OfferedTools): number {
    let left = this.limit;
    const spend = (text: string) => {
      // In pieces, so that a huge result costs no more time than the budget is worth.
      for (let at = 0; at < text.length && left >= 0; at += PIECE)
        left -= this.tokenize(text.slice(at, at + PIECE)).length;
      left -= MARKUP;
    };
    for (const tool of tools.list) spend(JSON.stringify({ type: 'function', function: tool }));
    for (const [index, message] of messages.entries()) {
      const calls = message.role === 'assistant' ? message.calls : [];
      spend(message.content);
      if (message.role === 'assistant' && message.thinking) spend(message.thinking);
      for (const call of calls) spend(`{"name": "${call.name}", "arguments": ${call.arguments}}`);
      if (left < 0) return index;
      for (const call of calls) spend(call.result ?? '');
    }
    return messages.length;
  }
}
