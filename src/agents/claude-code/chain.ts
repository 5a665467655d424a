import type { Session } from '../../decode/session.js';

/** A prompt, command, compaction or response, with everything that trails it. */
export interface Step {
  first: number;
  last: number | null;
}

/**
 * Maps the log's tree of lines onto a chain of events. In the log, parallel results hang side by side off the lines of
 * their response, though the model saw them all. So a line's parent only selects a step, and the line joins its end.
 */
export class Chain {
  private readonly steps = new Map<unknown, Step>();
  private step: Step = { first: 0, last: null };
  /** The latest line, if the log has had it before. */
  private repeated: unknown;

  constructor(private readonly session: Session) {}

  stepOf(uuid: unknown): Step | undefined {
    return this.steps.get(uuid);
  }

  /** Null is a root. A line whose parent is missing goes on from the line before it. */
  follow(parent: unknown): void {
    const named = parent === this.repeated ? undefined : this.steps.get(parent);
    this.repeated = undefined;
    this.join(parent === null ? { first: this.session.length, last: null } : (named ?? this.step));
  }

  /**
   * Claude Code can write old lines again, and then hangs the next new one under the last of them. Nobody went back:
   * the conversation goes on from where it was.
   */
  repeat(uuid: unknown): void {
    this.repeated = uuid;
    this.join(this.step);
  }

  join(step: Step): void {
    this.step = step;
    this.session.head = step.last;
  }

  /** Makes the next event the start of a step. */
  begin(): Step {
    this.step.last = this.session.head;
    this.step = { first: this.session.length, last: this.session.head };
    return this.step;
  }

  /** Ends the line `uuid`, once its events have been added. */
  settle(uuid: string | null): void {
    this.step.last = this.session.head;
    if (uuid) this.steps.set(uuid, this.step);
  }
}
