import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import { Writable } from 'node:stream';
import { beginInvocation } from '../../dist/cli/invocation.js';
import { run } from '../../dist/cli/run.js';
import { ownSettings } from './environment';
import { tempFolder } from './files';

export const CLI = resolve('dist/cli/main.js');

/** An environment with an empty home folder, so that no test can reach this machine's logs, settings or tokens. */
function cleanEnv(env = {}) {
  return { PATH: process.env.PATH, TMPDIR: tempFolder(), ...ownSettings(tempFolder()), ...env };
}

/** Starts a program. `done` gives its exit code and output. */
export function start(command, args, { input = '', env = {}, cwd = tempFolder() } = {}) {
  const child = spawn(command, args, { cwd, env: cleanEnv(env) });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {});
  if (input !== null) child.stdin.end(input);
  const done = new Promise((resolve) => child.on('close', (code, signal) => resolve({ code, signal, ...output })));
  return { child, done };
}

/** Runs a command as a process of its own, for tests of signals, pipes and start-up. It costs a second more. */
export const spawnTracetab = (args, options?) => start(process.execPath, [CLI, ...args], options);

/** Permissions do not bind root, unless it gives up that power. Another user might be unable to read the checkout. */
export function spawnUnprivileged(args) {
  if (process.getuid?.() !== 0) return spawnTracetab(args);
  return start('setpriv', ['--bounding-set=-dac_override,-dac_read_search', process.execPath, CLI, ...args]);
}

let queue: Promise<unknown> = Promise.resolve();

/**
 * Runs a command in this process, in a new folder and a clean environment, and gives its exit code and output.
 * `screen` makes the output a terminal, as in `{ columns: 80 }`. Commands that are started together take turns.
 */
export function tracetab(args, options?) {
  const result = queue.then(() => runHere(args, options));
  queue = result.catch(() => {});
  return result;
}

export const stdoutOf = async (...args) => (await tracetab(args)).stdout;
export const jsonOf = async (...args) => JSON.parse(await stdoutOf(...args));

async function runHere(args, { env = {}, cwd = tempFolder(), screen = undefined } = {}) {
  const before = { env: { ...process.env }, cwd: process.cwd() };
  const [stdout, stderr] = [recorder(screen), recorder(screen)];
  enter(cwd, cleanEnv(env));
  try {
    const code = await run(args.map(String), { stdout, stderr });
    return { code, stdout: stdout.text(), stderr: stderr.text() };
  } finally {
    enter(before.cwd, before.env);
    // Or whatever is drawn next, even by another test file, would be coloured for this command's screen.
    beginInvocation({ stdout: recorder(), stderr: recorder() });
  }
}

function enter(cwd, env) {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}

function recorder(screen?) {
  const chunks = [];
  const stream = new Writable({
    write(chunk, _, done) {
      chunks.push(chunk);
      done();
    },
  });
  return Object.assign(stream, screen && { isTTY: true, ...screen }, { text: () => Buffer.concat(chunks).toString() });
}
