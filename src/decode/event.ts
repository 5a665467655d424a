import type { Unread } from '../read/unread.js';
import { hasMedia } from './media.js';

export type EventType =
  | 'user_message'
  | 'assistant_message'
  | 'tool_call'
  | 'tool_result'
  | 'nested_call'
  | 'context'
  | 'command'
  | 'interruption'
  | 'compaction'
  | 'api_error'
  | 'usage'
  | 'meta'
  | 'unknown';

export type Role = 'user' | 'assistant' | 'tool' | 'system';
export type Author = 'human' | 'agent';
export type StopReason = 'end' | 'tool_use' | 'length' | 'aborted' | 'error';
/** A tier that is none of these keeps the log's name. */
export type ServiceTier = 'standard' | 'fast' | 'priority' | 'flex' | 'batch' | (string & {});
export type Outcome = 'ok' | 'error' | 'declined' | 'cancelled';
export type ToolKind = 'shell' | 'read' | 'edit' | 'search' | 'web' | 'agent' | 'plan' | 'mcp' | 'other';

/**
 * One event with its content, as a decoder knows it. Fields are named after the columns that they fill. Its text is
 * strings, unless its decoder chose to leave some `Unread`.
 */
export class Event<U extends Unread = never> {
  seq = 0;
  prev_seq: number | null = null;
  cause_seq: number | null = null;
  replaces: number[] | null = null;
  /** Epoch milliseconds. */
  timestamp: number | null = null;
  type: EventType = 'unknown';
  subtype: string | null = null;
  author: Author | null = null;
  role: Role | null = null;
  event_id: string | null = null;
  response_id: string | null = null;
  model: string | null = null;
  provider: string | null = null;
  service_tier: ServiceTier | null = null;
  inference_region: string | null = null;
  stop_reason: StopReason | null = null;
  tool_call_id: string | null = null;
  tool_name: string | null = null;
  tool_kind: ToolKind | null = null;
  outcome: Outcome | null = null;
  exit_code: number | null = null;
  duration_ms: number | null = null;
  input_tokens: number | null = null;
  cache_read_tokens: number | null = null;
  cache_write_tokens: number | null = null;
  cache_write_1h_tokens: number | null = null;
  output_tokens: number | null = null;
  reasoning_tokens: number | null = null;
  usage_is_partial: boolean | null = null;
  /** As the agent logged it. */
  cost: number | null = null;
  is_inherited = false;
  n_chars: number | null = null;
  source_line: number | null = null;
  /** The log's own count of records, which a fork may name as its starting point. */
  ordinal: number | null = null;
  /** The log's own sum of tokens so far. It tells one response from another where they have no ids. */
  running_total: number | null = null;
  follows_bad_line = false;

  content_text: string | U | null = null;
  thinking: string | U | null = null;
  tool_input: string | U | null = null;
  details: string | U | null = null;
  n_images: number | null = null;
  n_attachments: number | null = null;
}

export type EventFields<U extends Unread = never> = Partial<Omit<Event<U>, 'seq' | 'prev_seq' | 'type' | 'n_chars'>>;

export function hasContent(event: Event<Unread>): boolean {
  return (event.content_text ?? event.thinking ?? event.tool_input ?? event.details) !== null || hasMedia(event);
}
