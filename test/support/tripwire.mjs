// Loaded into a process with --import, this brings a fault about at an exact moment. TRIPWIRE holds `{ at, act, path }`.
// A moment is `start`, `reading` or `resolving` in a conversion, the number of a change to the disk, or a file's move.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename } from 'node:path';

const { at, act, path } = JSON.parse(process.env.TRIPWIRE);
let converter;

const ACTS = {
  kill: () => process.kill(process.pid, 'SIGKILL'),
  interrupt: () => process.kill(process.pid, 'SIGINT'),
  'interrupt twice': () => process.once('SIGINT', () => setImmediate(ACTS.interrupt)) && ACTS.interrupt(),
  'kill the converter': () => converter.kill('SIGKILL'),
  hold: () => fs.writeSync(1, 'held\n'),
  remove: () => fs.rmSync(path),
  grow: () => fs.appendFileSync(path, fs.readFileSync(`${path}.more`)),
};

let hasTripped = false;
function reach(moment) {
  if (hasTripped || moment !== at) return;
  hasTripped = true;
  ACTS[act]();
}

let changes = 0;
for (const name of ['mkdir', 'rename', 'rm', 'rmdir']) {
  const change = fs.promises[name];
  fs.promises[name] = (...args) => {
    reach(++changes);
    if (name === 'rename') reach(`move ${basename(args[1])}`);
    return change(...args);
  };
}

const { fork } = childProcess;
childProcess.fork = (...args) => {
  converter = fork(...args);
  fs.writeSync(1, `converter ${converter.pid}\n`);
  reach('start');
  const emit = converter.emit.bind(converter);
  converter.emit = (event, message, ...rest) => {
    if (event !== 'message') return emit(event, message, ...rest);
    reach(message.progress?.stage);
    // Nothing more is heard of it, so that it cannot win a race against the fault by finishing.
    return (hasTripped && at !== 'start') || emit(event, message, ...rest);
  };
  return converter;
};
syncBuiltinESMExports();
