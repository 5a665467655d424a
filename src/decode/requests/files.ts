// Request logs, whether they are one file or a folder with a file for each request.
import { posix } from 'node:path';
import { plainName } from '../../read/compressed-names.js';
import type { JsonObject } from '../../read/json.js';
import type { Open } from '../agent.js';
import { RequestChain } from './chain.js';
import type { Step } from './request.js';

export interface RequestLog {
  isRequest(record: JsonObject): boolean;
  read(record: JsonObject, line: number | null): Step;
  /** The name of a file that holds a single request. Its first group sorts such files by time. */
  fileName: RegExp;
}

/** A folder's earliest request reads all the others, so its session stays the same one as the run goes on. */
export function openRequestLog(format: RequestLog): Open {
  return (log) => {
    const { file } = log;
    const chain = new RequestChain(log);
    const own = plainName(posix.basename(log.name));
    const names = requestFiles(format.fileName.test(own) ? file.beside.list('.') : [], format.fileName);
    const holdsRequest = (name: string) => name === own || file.beside.sidecar(name).some(format.isRequest);
    const first = names.has(own) ? firstSound(names, holdsRequest) : undefined;
    if (first && first !== own) {
      file.explainSkip(`one request of a run that is read with ${first}; convert the whole folder`);
      return () => {};
    }
    let others = first ? [...names].filter((name) => name !== own) : [];
    return (record) => {
      if (!format.isRequest(record)) return log.unknown(record);
      file.attempt(file.line, () => chain.add(format.read(record, file.line)));
      for (const name of others)
        for (const request of file.beside.sidecar(name).filter(format.isRequest))
          file.attempt(file.line, () => chain.add(format.read(request, null)));
      others = [];
    };
  };
}

/** Every file of a folder asks this of the same listing. */
const sorted = new WeakMap<readonly string[], Map<RegExp, Set<string>>>();

/** The names of a folder's request files, the earliest first. */
function requestFiles(listing: readonly string[], fileName: RegExp): Set<string> {
  const known = sorted.get(listing) ?? new Map<RegExp, Set<string>>();
  sorted.set(listing, known);
  if (!known.has(fileName)) {
    const timed = listing.map((name) => ({ name, time: fileName.exec(name)?.[1] ?? '' })).filter(({ time }) => time);
    timed.sort((a, b) => (a.time < b.time ? -1 : a.time > b.time ? 1 : 0));
    known.set(fileName, new Set(timed.map(({ name }) => name)));
  }
  return known.get(fileName) as Set<string>;
}

/** A file that is empty or damaged cannot read the others. */
function firstSound(names: Iterable<string>, isSound: (name: string) => boolean): string | undefined {
  for (const name of names) if (isSound(name)) return name;
  return undefined;
}
