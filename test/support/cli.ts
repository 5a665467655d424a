import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import { tempFolder } from './files';

export const CLI = resolve('dist/cli/main.js');

/** An environment with an empty home folder, so that no test can reach this machine's logs, settings or tokens. */
function cleanEnv(env = {}) {
  const home = tempFolder();
  return {
    PATH: process.env.PATH,
    HOME: home,
    USERPROFILE: home,
    TMPDIR: tempFolder(),
    HF_ENDPOINT: 'http://127.0.0.1:9',
    TRACETAB_REDACT_KEY: process.env.TRACETAB_REDACT_KEY,
    ...env,
  };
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

export const tracetab = (args, options?) => start(process.execPath, [CLI, ...args], options).done;
