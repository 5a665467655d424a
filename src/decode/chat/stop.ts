import type { Conversation } from '../conversation.js';
import type { Stamp } from '../session.js';

/**
 * For logs in which Esc leaves only cancelled results or a cut response. It may leave several, and they are one
 * interruption, which is added once the turn is seen to have ended.
 */
export class Stop {
  private stamp: Stamp | null = null;

  constructor(private readonly chat: Conversation) {}

  /** The current record is such a sign. */
  note(): void {
    this.stamp ??= this.chat.session.stamp;
  }

  /** The model went on, so only a tool was stopped. */
  forget(): void {
    this.stamp = null;
  }

  /** Call it before a prompt, and at the end. */
  settle(): void {
    if (!this.stamp) return;
    const { session } = this.chat;
    const current = session.stamp;
    session.stamp = this.stamp;
    this.chat.interruption();
    session.stamp = current;
    this.stamp = null;
  }
}
