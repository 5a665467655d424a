#!/usr/bin/env node
// Ties a command to the process: its arguments, streams, signals and exit code.
import { messageOf, systemCode } from '../errors.js';
import { EXIT } from './invocation.js';
import { run } from './run.js';
import { errorColors } from './terminal.js';

const interruption = new AbortController();

// A reader such as `head` that has seen enough is no failure.
process.stdout.on('error', (error) => {
  if (systemCode(error) !== 'EPIPE') {
    const problem = `cannot write the result: ${messageOf(error)}`;
    import('./notes.js').then(({ tellLabelled }) => tellLabelled('error:', problem, errorColors.red));
    process.exitCode = EXIT.failed;
  }
  interruption.abort();
});
process.stderr.on('error', () => {});

for (const [signal, code] of [
  ['SIGINT', 130],
  ['SIGTERM', 143],
  ['SIGHUP', 129],
] as const) {
  process.on(signal, () => {
    process.exitCode = code;
    interruption.abort();
    // npm passes on a Ctrl-C that has reached this process already. Only a later one is meant to cut the clean-up short.
    setTimeout(() => process.removeAllListeners(signal), 1000).unref();
  });
}

const exitCode = await run(process.argv.slice(2), process, interruption.signal);
process.exitCode ??= exitCode;
