import { createHash } from 'node:crypto';
import type { Usage } from '../../decode/usage.js';
import { objects, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { functionsIn, geminiUsage, textOf } from './parts.js';
import { hasEnded } from './results.js';

export interface DraftCall {
  call: JsonObject;
  line: number;
  /** Where it first had a result. */
  endLine: number | null;
}

/** A message that may yet be written again. A later write need not repeat its tokens or its tool states. */
export class Draft {
  readonly id: string | null;
  usage: Usage | null = null;
  readonly calls = new Map<unknown, DraftCall>();

  constructor(
    public message: JsonObject,
    readonly line: number,
  ) {
    this.id = str(message.id);
    this.absorb(message, line);
  }

  /** The CLI writes a model's answer as a string. What it makes up or copies is a list of parts with no usage. */
  get isResponse(): boolean {
    const { type, model, content } = this.message;
    return type === 'gemini' && Boolean(this.usage || this.calls.size || model || !Array.isArray(content));
  }

  get text(): string | null {
    return textOf(this.message.content);
  }

  /** The tool results that a `user` message repeats. */
  get results(): JsonObject[] {
    return functionsIn(this.message.content, 'functionResponse');
  }

  /** What a copy under a new id has in common with its original. */
  get likeness(): string {
    const { type, content } = this.message;
    const [call] = [...this.calls.values()].map(({ call }) => call).concat(functionsIn(content, 'functionCall'));
    if (call) return `call ${str(call.name)}`;
    const words = this.text?.replace(/\s/g, '') ?? '';
    return `${type === 'gemini'} ${createHash('sha1').update(words).digest('base64')}`;
  }

  update(message: JsonObject, line: number): void {
    this.absorb(message, line);
    this.message = { ...this.message, ...message };
  }

  /** Takes the tokens and calls of a record. */
  absorb(message: JsonObject, line: number): void {
    this.usage = geminiUsage(message.tokens) ?? this.usage;
    for (const [index, call] of objects(message.toolCalls).entries()) {
      const key = str(call.id) ?? index;
      const earlier = this.calls.get(key);
      if (earlier?.endLine && !hasEnded(call)) continue;
      const endLine = earlier?.endLine ?? (hasEnded(call) ? line : null);
      this.calls.set(key, { call, line: earlier?.line ?? line, endLine });
    }
  }
}
