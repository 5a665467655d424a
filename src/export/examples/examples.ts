import type { LoadedSession } from '../load/sessions.js';
import { stepsOf } from '../load/steps.js';
import { type ExportReport, type ResponseReason, tally } from '../report.js';
import { budgetWindows, type Lengths } from './budget-windows.js';
import { type Example, learning, targetsOf } from './example.js';
import type { Shaper } from './shaper.js';
import type { AssistantTurn, ChatMessage } from './training-chat.js';
import { windowsOf } from './windows.js';

/** How a format divides an example into rows. */
export interface Division {
  /** The targets of each row. */
  rows(example: Example): AssistantTurn[][];
  /** Why a target is in none of them. */
  rest?: ResponseReason;
}

/** One session's examples, and what becomes of each of its responses. */
export class SessionExamples {
  /** By `seq`. Null for a target. */
  private readonly fates = new Map<number, ResponseReason | null>();
  private readonly windows: { example: Example; prompts: ReadonlySet<ChatMessage>; lengths: Lengths }[] = [];
  private readonly context = { carried_over: 0, synthetic: 0 };

  private constructor(
    readonly session: LoadedSession,
    private readonly maxTokens: number | undefined,
  ) {
    for (const { type, seq, is_active, is_replay } of session.events)
      if (type === 'assistant_message' && !is_replay) this.fates.set(seq, is_active ? 'withdrawn' : 'abandoned_branch');
  }

  static async of(session: LoadedSession, shaper: Shaper): Promise<SessionExamples> {
    const made = new SessionExamples(session, shaper.settings.maxTokens);
    for (const window of windowsOf(session.events, shaper.settings)) {
      const { reasons, prompts, ...whole } = shaper.conversationOf(session, window);
      for (const [seq, reason] of reasons) made.fates.set(seq, reason);
      for (const { seq, role, type, subtype } of window.events) {
        if (role !== 'assistant' || type === 'tool_call' || window.fresh.has(seq)) continue;
        made.context[type === 'context' && subtype !== 'replacement_history' ? 'synthetic' : 'carried_over']++;
      }
      if (!whole.targets.size) continue;
      const example = learning(whole, targetsOf(whole));
      made.windows.push({ example, prompts, lengths: await shaper.lengthsOf(example) });
    }
    return made;
  }

  /** Gives the example of each row with its length, one at a time: together they can be the square of the session. */
  *divided({ rows, rest }: Division): Generator<{ example: Example; nTokens: number }> {
    for (const { example: whole, prompts, lengths } of this.windows) {
      this.settle(targetsOf(whole), 'too_long');
      for (const window of this.maxTokens ? budgetWindows(whole, prompts, lengths, this.maxTokens) : [whole]) {
        if (rest) this.settle(targetsOf(window), rest);
        for (const targets of rows(window)) {
          this.settle(targets, null);
          const example = learning(window, targets);
          yield { example, nTokens: lengths.of(example.messages) };
        }
      }
    }
  }

  settle(responses: readonly { seq: number }[], fate: ResponseReason | null): void {
    for (const { seq } of responses) this.fates.set(seq, fate);
  }

  get isTooLong(): boolean {
    return [...this.fates.values()].includes('too_long');
  }

  /** Adds the session's responses to the report, once its rows are made. */
  account(report: ExportReport): void {
    const { dropped, context } = report;
    for (const fate of this.fates.values()) {
      if (fate) tally(dropped.responses, fate);
      else report.targets++;
    }
    tally(context, 'carried_over', this.context.carried_over);
    tally(context, 'synthetic', this.context.synthetic);
    const active = this.session.events.filter(({ is_active, is_replay }) => is_active && !is_replay);
    for (const { type, n_images, n_attachments, content_text } of active) {
      tally(dropped.parts, 'image', n_images ?? 0);
      tally(dropped.parts, 'attachment', n_attachments ?? 0);
      if (type === 'compaction' && !content_text) tally(dropped.parts, 'summary');
    }
    // Nothing follows the last response, so its calls lack no result.
    const steps = stepsOf(active);
    const last = steps.findLast(({ event }) => event.type === 'assistant_message');
    for (const step of steps)
      if (step !== last) tally(dropped.parts, 'missing_result', step.calls.filter(({ result }) => !result).length);
  }
}
