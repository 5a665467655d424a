import { posix } from 'node:path';
import type { Source } from '../../decode/legacy.js';
import { plainName } from '../../read/compressed-names.js';

const LOG_NAME = /^(session(?:\.\d+)?)(?:\.v(\d+))?\.jsonl(?:\.zstd)?$/;

/** An upgrade rewrites a log under a higher version and keeps the old file. Names the one that took this file's place. */
export function newerGeneration(source: Source): string | null {
  const [, stem, version = 0] = LOG_NAME.exec(posix.basename(plainName(source.name))) ?? [];
  if (!stem) return null;
  let newest = { name: null as string | null, version: Number(version) };
  for (const name of source.list('.')) {
    const match = LOG_NAME.exec(name);
    if (match?.[1] === stem && Number(match[2]) > newest.version) newest = { name, version: Number(match[2]) };
  }
  return newest.name;
}
