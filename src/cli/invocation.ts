// The command that is running: where it writes, what stops it, and how it has fared.
import type { OutputSource } from '../dataset/output.js';

export const EXIT = { failed: 1, usage: 2, partial: 3 } as const;

/** A terminal, a pipe or a file. */
export type Output = NodeJS.WritableStream & { isTTY?: boolean; columns?: number };

export interface Streams {
  stdout: Output;
  stderr: Output;
}

interface Invocation extends Streams {
  /** Aborted by Ctrl-C, or when nobody reads the output any more. */
  signal: AbortSignal;
  exitCode: number;
  /** The data that the command has opened. Every file that it writes is as private as that data. */
  origin: OutputSource;
}

function invocationWith({ stdout, stderr }: Streams, signal = new AbortController().signal): Invocation {
  return { stdout, stderr, signal, exitCode: 0, origin: { isPrivateTo: async () => false } };
}

export let invocation = invocationWith(process);

export function beginInvocation(streams: Streams, signal?: AbortSignal): void {
  invocation = invocationWith(streams, signal);
}
