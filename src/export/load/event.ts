import type { EventType, Outcome, Role, StopReason } from '../../decode/event.js';
import type { Media } from '../../decode/media.js';

/** The columns of `content`. */
export interface Texts extends Media {
  content_text: string | null;
  thinking: string | null;
  tool_input: string | null;
  details: string | null;
}

export interface SessionEvent extends Texts {
  /** Negative in history that was borrowed from another session. */
  seq: number;
  prev_seq: number | null;
  cause_seq: number | null;
  replaces: readonly number[] | null;
  type: EventType;
  subtype: string | null;
  role: Role | null;
  stop_reason: StopReason | null;
  tool_call_id: string | null;
  tool_name: string | null;
  tool_kind: string | null;
  outcome: Outcome | null;
  /** A response that the harness wrote, and no model. */
  is_synthetic: boolean;
  /** A message of an unknown role, or a response that a bad line may have been a part of or come before. */
  is_at_gap: boolean;
  is_replay: boolean;
  is_active: boolean;
  /** Whether the rules of redaction found something in its text. */
  is_marked: boolean;
  /** The columns named in `SessionQuery.extra`. */
  extra: object | null;
}

export const isToolList = (event: SessionEvent) => event.type === 'context' && event.subtype === 'tools';
export const isSystemPrompt = (event: SessionEvent) => event.type === 'context' && event.subtype === 'system_prompt';
export const isStanding = (event: SessionEvent) => isToolList(event) || isSystemPrompt(event);
