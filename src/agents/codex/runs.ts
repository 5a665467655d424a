import type { Event } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { applyVerdict, exitedWith } from './output.js';

/** A call whose outcome a later record may still change. */
export interface Run {
  /** The events that it holds back. */
  readonly call: Event | null;
  readonly result: Event | null;
  /** Nothing more is expected of it. */
  readonly isOver: boolean;
  /** Whether it started the process with this session id. */
  started(process: string): boolean;
  /** Takes the exit that a poll reports. */
  noteExit(process: string, code: number): void;
}

/** A command that still ran when its call returned. */
export class Command implements Run {
  readonly call = null;
  isOver = false;

  constructor(
    readonly result: Event,
    private readonly process: string,
  ) {}

  started(process: string): boolean {
    return process === this.process;
  }

  noteExit(_process: string, code: number): void {
    applyVerdict(this.result, exitedWith(code));
    this.isOver = true;
  }
}

/** Codex itself keeps no more than 64 processes. */
const MAX_RUNS = 256;
/** Several context windows of text. A reader that wants events in order keeps all that follow a held one. */
const MAX_CHARS = 8e6;
const MAX_EVENTS = 20_000;

/** Holds runs back, within bounds: a server never ends. The end of a run that was let go counts on its poll. */
export class Runs {
  /** Oldest first, each with the size of the session when it began. */
  private readonly held = new Map<Run, { chars: number; events: number }>();

  constructor(private readonly session: Session) {}

  get all(): Run[] {
    return [...this.held.keys()];
  }

  add(run: Run): void {
    this.held.set(run, { chars: this.session.chars, events: this.session.length });
    const [oldest] = this.held.keys();
    if (oldest && this.held.size > MAX_RUNS) this.release(oldest);
  }

  /** Codex reuses the ids of processes that have ended. */
  starterOf(process: string): Run | undefined {
    return this.all.findLast((run) => run.started(process));
  }

  settle(): void {
    const { chars, length } = this.session;
    let heldChars = 0;
    for (const [run, start] of [...this.held].reverse()) {
      const isStale = heldChars + chars - start.chars > MAX_CHARS || length - start.events > MAX_EVENTS;
      if (run.isOver || isStale) this.release(run);
      else heldChars += (run.call?.tool_input?.length ?? 0) + (run.result?.content_text?.length ?? 0);
    }
  }

  private release(run: Run): void {
    this.held.delete(run);
    this.session.release(run.call);
    this.session.release(run.result);
  }
}
