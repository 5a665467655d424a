import type { LoadedSession } from '../load/sessions.js';
import { stepsOf } from '../load/steps.js';
import type { ExportSettings } from '../options.js';
import { type ExportReport, type ResponseReason, tally } from '../report.js';
import { asWritten } from './as-written.js';
import type { TokenBudget } from './token-budget.js';
import { type OfferedTools, toolsOf } from './tools.js';
import { type AssistantTurn, answered, type ChatMessage, isTurn, trainingChatOf } from './training-chat.js';
import { windowsOf } from './windows.js';

export interface Example {
  /** Every call in it has its result. */
  history: ChatMessage[];
  /** The response that it ends in. Its results are not shown. */
  last: AssistantTurn;
  /** The responses to be trained on. */
  targets: ReadonlySet<ChatMessage>;
  tools: OfferedTools;
}

/** Makes sessions into examples, and accounts for each of their responses. */
export class Examples {
  constructor(
    private readonly settings: ExportSettings,
    private readonly budget: TokenBudget | null,
    private readonly report: ExportReport,
  ) {}

  *of(session: LoadedSession): Generator<Example> {
    const { perTurn, format, calls, maskFailedCalls } = this.settings;
    const own = session.events.filter(({ is_replay }) => !is_replay);
    const responses = own.filter(({ type }) => type === 'assistant_message');
    const fates = new Map<number, ResponseReason | null>(
      responses.map(({ seq, is_active }) => [seq, is_active ? 'withdrawn' : 'abandoned_branch']),
    );
    for (const stored of windowsOf(session.events)) {
      const window = calls === 'text' ? asWritten(stored) : stored;
      const { messages, leftOut } = trainingChatOf(window, maskFailedCalls);
      const tools = toolsOf(window.toolLists, window.events);
      for (const [seq, reason] of leftOut) fates.set(seq, reason);
      if (perTurn || format === 'kto') yield* this.byTurn(messages, tools, fates);
      else yield* this.whole(messages, tools, fates);
    }
    const { dropped } = this.report;
    for (const fate of fates.values()) {
      if (fate) tally(dropped.responses, fate);
      else this.report.targets++;
    }
    const active = own.filter(({ is_active }) => is_active);
    for (const { n_images } of active) tally(dropped.parts, 'image', n_images ?? 0);
    for (const { calls } of stepsOf(active))
      tally(dropped.parts, 'missing_result', calls.filter(({ result }) => !result).length);
  }

  private *whole(all: ChatMessage[], tools: OfferedTools, fates: Fates): Generator<Example> {
    const messages = answered(all);
    const isAnswer = (message: ChatMessage) =>
      isTurn(message) && !message.mask && !message.wantsTools && !message.calls.length;
    const uncut = messages.findLastIndex(isAnswer);
    const end = messages.slice(0, this.fitting(messages.slice(0, uncut + 1), tools)).findLastIndex(isAnswer);
    for (const turn of all.filter(isTurn)) if (turn.mask !== 'carried') fates.set(turn.seq, turn.mask ?? 'no_result');
    for (const [index, turn] of messages.entries()) {
      if (!isTurn(turn) || turn.mask) continue;
      fates.set(turn.seq, index > uncut ? 'after_last_answer' : index > end ? 'too_long' : null);
    }
    if (end < 0) return;
    const targets = new Set(messages.slice(0, end + 1).filter((message) => isTurn(message) && !message.mask));
    yield { history: messages.slice(0, end), last: messages[end] as AssistantTurn, targets, tools };
  }

  private *byTurn(messages: ChatMessage[], tools: OfferedTools, fates: Fates): Generator<Example> {
    const fitting = this.fitting(messages, tools);
    const final = messages.slice(0, fitting).findLast((message) => isTurn(message) && !message.mask);
    for (const [index, last] of messages.entries()) {
      if (!isTurn(last) || last.mask === 'carried') continue;
      const isWanted = this.settings.perTurn || last === final;
      const fate = last.mask ?? (index >= fitting ? 'too_long' : isWanted ? null : 'not_last');
      fates.set(last.seq, fate);
      if (!fate) yield { history: answered(messages.slice(0, index)), last, targets: new Set([last]), tools };
    }
  }

  private fitting(messages: ChatMessage[], tools: OfferedTools): number {
    return this.budget?.fitting(messages, tools) ?? messages.length;
  }
}

/** Null for a target. */
type Fates = Map<number, ResponseReason | null>;
