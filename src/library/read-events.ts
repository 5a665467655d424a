import { setImmediate } from 'node:timers/promises';
import { AGENTS } from '../agents/registry.js';
import { defineAgent } from '../decode/agent.js';
import { Catalog } from '../decode/catalog.js';
import type { Event } from '../decode/event.js';
import { FileDecoder } from '../decode/file-decoder.js';
import type { Session, Sink } from '../decode/session.js';
import { NO_USAGE } from '../decode/usage.js';
import { TracetabError, throwIfAborted } from '../errors.js';
import { DamagedData, Unusable } from '../read/expansion.js';
import { CHUNK, CHUNKS, OPTIONS } from './arguments.js';
import { check } from './check.js';
import type { ReadEventsOptions } from './options.js';

/** An event with its content. Fields mean what the columns of the same names do, as far as one stream can tell. */
export interface TraceEvent extends Omit<Event, 'timestamp' | 'ordinal' | 'running_total'> {
  session_id: string;
  agent: string;
  timestamp: Date | null;
  turn: number;
  is_error: boolean | null;
  is_replay: boolean;
}

type Chunk = Uint8Array | string;

/** Small enough to decode between two turns of the event loop. */
const PIECE_BYTES = 256 * 1024;

/**
 * Decodes one stream of log bytes, plain or compressed, without DuckDB. Each session's events come in `seq` order.
 * What takes other files is left undone: copies across files are not found, and costs are not estimated.
 */
export async function* readEvents(
  input: Chunk | Iterable<Chunk> | AsyncIterable<Chunk>,
  options: ReadEventsOptions = {},
): AsyncGenerator<TraceEvent, void> {
  check('input', input, CHUNKS);
  check('options', options, OPTIONS.readEvents);
  const { name = 'stream', strict, decoder: custom = [], onBadLine, signal } = options;
  const sink = new OrderingSink();
  const catalog = new Catalog([...[custom].flat().map((definition) => defineAgent(definition)), ...AGENTS]);
  const decoder = new FileDecoder({ name, dataset: null, catalog }, sink, (bad) => {
    if (strict) throw new TracetabError('BAD_INPUT', `${name}:${bad.line}: ${bad.problem}.`);
    onBadLine?.(bad);
  });
  try {
    for await (const _ of decoder.decode(pieces(input, signal))) {
      for (const event of sink.ready.splice(0)) {
        throwIfAborted(signal);
        yield event;
      }
      await setImmediate();
    }
  } catch (error) {
    throw error instanceof DamagedData || error instanceof Unusable
      ? new TracetabError('BAD_INPUT', `${name}: ${error.message}.`)
      : error;
  }
  const { status, reason } = decoder.report();
  if (status === 'failed') throw new TracetabError('BAD_INPUT', `${name}: ${reason}.`);
  if (status === 'skipped') throw new TracetabError('NO_SESSIONS', `No session found in ${name}: ${reason}.`);
}

async function* pieces(input: Parameters<typeof readEvents>[0], signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  throwIfAborted(signal);
  for await (const chunk of typeof input === 'string' || input instanceof Uint8Array ? [input] : input) {
    throwIfAborted(signal);
    check('chunk of input', chunk, CHUNK);
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
  }
}

interface Line {
  id: string;
  next: number;
  turn: number;
  early: Map<number, Event>;
}

/** A decoder finishes a response after its calls, so events wait here for those before them. */
class OrderingSink implements Sink {
  readonly ready: TraceEvent[] = [];
  private readonly lines = new WeakMap<Session, Line>();

  event(session: Session, event: Event): void {
    const line = this.lines.get(session) ?? { id: session.id, next: 0, turn: 0, early: new Map() };
    this.lines.set(session, line);
    line.early.set(event.seq, { ...event });
    for (; line.early.has(line.next); line.early.delete(line.next++)) {
      this.ready.push(finished(line.early.get(line.next) as Event, session, line));
    }
  }

  session(): void {}
}

function finished({ ordinal, running_total, ...event }: Event, { traits }: Session, line: Line): TraceEvent {
  const is_replay = event.is_inherited && !traits.copiesAreFaithful;
  const isKnown = event.type === 'tool_result' && (event.outcome === 'ok' || event.outcome === 'error');
  if (event.type === 'user_message' && !is_replay) line.turn++;
  const whole: Record<string, unknown> = {
    session_id: line.id,
    agent: traits.agent,
    ...event,
    ...(is_replay ? NO_USAGE : null),
    timestamp: event.timestamp === null ? null : new Date(event.timestamp),
    turn: line.turn,
    is_error: isKnown ? event.outcome === 'error' : null,
    is_replay,
  };
  for (const [key, value] of Object.entries(whole)) if (typeof value === 'string') whole[key] = value.toWellFormed();
  return whole as unknown as TraceEvent;
}
