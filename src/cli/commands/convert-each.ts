// `convert --output-dir`: a dataset for each input.
import { type JobResult, jobsOf, runJob } from '../../convert/each.js';
import type { ConvertOptions } from '../../convert/options.js';
import { counted, duration } from '../../numbers.js';
import { jsonOf } from '../json.js';
import { withProgress } from '../progress.js';
import { EXIT } from '../status.js';
import { reportProblems } from '../summary.js';
import { errorColors, oneLine, print, tell } from '../terminal.js';

export async function convertEach(inputs: string[], parent: string, options: ConvertOptions & { json?: boolean }) {
  const started = performance.now();
  const jobs = await jobsOf(inputs, parent);
  const results: JobResult[] = [];
  for (const job of jobs) {
    const result = await withProgress((onProgress) => runJob(job, { ...options, onProgress }));
    const step = errorColors.dim(`[${results.push(result)}/${jobs.length}]`);
    if ('failure' in result)
      tell(`${step} ${errorColors.red('failed:')} ${oneLine(`${job.id}: ${result.failure.message}.`)}`);
    else {
      const { sessions, written } = result.report;
      tell(
        `${step} ${oneLine(`${job.id}: ${counted(sessions, 'session')}${written ? '' : ', unchanged,'} in ${job.output}`)}`,
      );
      reportProblems(result.report);
    }
  }

  const datasets = results.flatMap((result) =>
    'report' in result ? { id: result.id, output: result.output, ...result.report } : [],
  );
  const failedRepositories = results.flatMap((result) => ('failure' in result ? result.failure : []));
  if (failedRepositories.length) process.exitCode = datasets.length ? EXIT.partial : EXIT.failed;
  if (options.json) return print(`${jsonOf({ datasets, failedRepositories })}\n`);
  tell(`${counted(datasets.length, 'dataset')} in ${oneLine(parent)} (${duration(performance.now() - started)})`);
  if (failedRepositories.length) tell(`${failedRepositories.length} failed. Run the same command to try those again.`);
}
