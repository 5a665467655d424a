import { merge } from '../../convert/merge.js';
import type { MergeOptions } from '../../convert/options.js';
import { invocation } from '../invocation.js';
import { jsonOf } from '../json.js';
import { withProgress } from '../progress.js';
import { reportProblems, summarize } from '../summary.js';
import { print } from '../terminal.js';

export async function run(datasets: string[], flags: MergeOptions & { output: string; json?: boolean }): Promise<void> {
  const { output } = flags;
  const started = performance.now();
  const report = await withProgress((onProgress) =>
    merge(datasets, output, { ...flags, onProgress, signal: invocation.signal }),
  );
  reportProblems(report);
  if (flags.json) return print(`${jsonOf({ output, ...report })}\n`);
  summarize(report, output, performance.now() - started);
}
