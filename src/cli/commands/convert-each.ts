// `convert --output-dir`: a dataset for each input.
import { convertPlanned, type PlannedResult, planDatasets } from '../../convert/each.js';
import type { ConvertOptions } from '../../convert/options.js';
import { counted, duration } from '../../numbers.js';
import { EXIT, invocation } from '../invocation.js';
import { jsonOf } from '../json.js';
import { withProgress } from '../progress.js';
import { reportProblems } from '../summary.js';
import { errorColors, oneLine, print, tell } from '../terminal.js';

export async function convertEach(inputs: string[], parent: string, options: ConvertOptions & { json?: boolean }) {
  const started = performance.now();
  const plans = await planDatasets(inputs, parent);
  const results: PlannedResult[] = [];
  for (const planned of plans) {
    const result = await withProgress((onProgress) => convertPlanned(planned, { ...options, onProgress }));
    const step = errorColors.dim(`[${results.push(result)}/${plans.length}]`);
    if ('failure' in result)
      tell(`${step} ${errorColors.red('failed:')} ${oneLine(`${planned.id}: ${result.failure.message}.`)}`);
    else {
      const { sessions, written } = result.report;
      tell(
        `${step} ${oneLine(`${planned.id}: ${counted(sessions, 'session')}${written ? '' : ', unchanged,'} in ${planned.output}`)}`,
      );
      reportProblems(result.report);
    }
  }

  const datasets = results.flatMap((result) =>
    'report' in result ? { id: result.id, output: result.output, ...result.report } : [],
  );
  const failedRepositories = results.flatMap((result) => ('failure' in result ? result.failure : []));
  if (failedRepositories.length) invocation.exitCode = datasets.length ? EXIT.partial : EXIT.failed;
  if (options.json) return print(`${jsonOf({ datasets, failedRepositories })}\n`);
  tell(`${counted(datasets.length, 'dataset')} in ${oneLine(parent)} (${duration(performance.now() - started)})`);
  if (failedRepositories.length) tell(`${failedRepositories.length} failed. Run the same command to try those again.`);
}
