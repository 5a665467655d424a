import { CommanderError } from 'commander';
import { messageOf, TracetabError } from '../errors.js';
import { beginInvocation, EXIT, invocation, type Streams } from './invocation.js';
import { createProgram } from './program.js';
import { errorColors, printable, tell } from './terminal.js';

/**
 * Runs one command, such as `['stats', 'tokens', 'traces']`, and gives its exit code. The working folder, the
 * environment and standard input are those of the process, so commands run one at a time.
 */
export async function run(args: readonly string[], streams: Streams, signal?: AbortSignal): Promise<number> {
  beginInvocation(streams, signal);
  try {
    await createProgram().parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode ? EXIT.usage : 0;
    if (!signal?.aborted) return reportFailure(error);
  }
  return invocation.exitCode;
}

async function reportFailure(error: unknown): Promise<number> {
  const { tellLabelled } = await import('./notes.js');
  const isExpected = error instanceof TracetabError;
  const text =
    isExpected || !(error instanceof Error) ? messageOf(error) : `${error.stack}\nPlease report this as a bug.`;
  // Later lines are laid out already: a list, or a query with a caret under the fault.
  const [headline = '', ...details] = printable(text).split('\n');
  tellLabelled('error:', headline, errorColors.red);
  for (const line of details) tell(line);
  return isExpected && error.code === 'INVALID_OPTION' ? EXIT.usage : EXIT.failed;
}
