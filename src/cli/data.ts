// The `<data>` argument: a dataset, or logs that are converted on the fly.

import { type OpenData, openDataset } from '../convert/open.js';
import { openInputs } from '../convert/open-hub.js';
import { isDataset } from '../dataset/find.js';
import { badOption } from '../errors.js';
import type { ReadFlags } from './flags.js';
import { invocation } from './invocation.js';
import { notify, withProgress } from './progress.js';
import { reportProblems } from './summary.js';

const FILTER_FLAGS = ['include', 'exclude', 'subset', 'since', 'until', 'agent'] as const;
const READ_FLAGS = ['local', ...FILTER_FLAGS, 'decoder', 'map', 'prices', 'strict', 'threads', 'memory'] as const;

export async function withData(
  paths: string[],
  flags: ReadFlags,
  use: (data: OpenData) => Promise<void>,
): Promise<void> {
  const data = await open(paths, flags);
  invocation.origin = data;
  try {
    await use(data);
  } finally {
    await data.close();
  }
}

async function open(paths: string[], flags: ReadFlags): Promise<OpenData> {
  const dataset = paths.find(isDataset);
  if (dataset !== undefined) {
    if (paths.length > 1) throw badOption(`${dataset} is a dataset, and must be the only input.`);
    const flag = READ_FLAGS.find((name) => flags[name] !== undefined);
    if (!flag) return openDataset(dataset);
    const isFilter = FILTER_FLAGS.some((name) => name === flag);
    const advice = isFilter ? 'Filter it with SQL.' : 'Leave the flag out, or name the logs.';
    throw badOption(`--${flag} applies when logs are read, and ${dataset} is already converted. ${advice}`);
  }
  const options = Object.fromEntries(READ_FLAGS.map((name) => [name, flags[name]]));
  const data = await withProgress((onProgress) =>
    openInputs(paths, { ...options, cache: flags.cache, onNotice: notify, onProgress, signal: invocation.signal }),
  );
  if (data.report) reportProblems(data.report);
  return data;
}
