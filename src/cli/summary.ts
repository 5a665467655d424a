// What a person is told after a conversion.

import type { ConversionReport, Problem } from '../convert/shared/report.js';
import { describeFailures } from '../hub/failure.js';
import { counted, duration, grouped, size } from '../numbers.js';
import { EXIT, invocation } from './invocation.js';
import { tellLabelled } from './notes.js';
import { errorColors, oneLine, tell } from './terminal.js';

const MAX_LISTED = 10;

/** Lists failed files and bad lines, and sets the exit code if a file failed. */
export function reportProblems({
  problems,
  failedRepositories,
}: Pick<ConversionReport, 'problems' | 'failedRepositories'>): void {
  const list = (label: string, noun: string, some: Problem[]) => {
    for (const { file, line, message } of some.slice(0, MAX_LISTED))
      tell(`${label} ${oneLine(`${file}${line ? `:${line}` : ''}: ${message}`)}`);
    if (some.length > MAX_LISTED) tell(`  and more ${noun}: "tracetab inspect" and the files table have them all`);
  };
  const failed = problems.filter(({ line }) => line === null);
  list(
    errorColors.yellow('bad line:'),
    'bad lines',
    problems.filter(({ line }) => line !== null),
  );
  list(errorColors.red('failed:'), 'failed files', failed);
  for (const line of describeFailures(failedRepositories)) tell(`${errorColors.red('failed:')} ${oneLine(line)}`);
  if (failed.length || failedRepositories.length) invocation.exitCode = EXIT.partial;
}

export function summarize(report: ConversionReport, output: string, elapsedMs: number): void {
  const { files, unpricedModels } = report;
  const holds = `${counted(report.sessions, 'session')} and ${counted(report.events, 'event')}`;
  if (!report.written) {
    tell(`Nothing has changed. ${oneLine(output)} holds ${holds}.`);
    return;
  }
  const read = report.read.files ? `read ${counted(report.read.files, 'file')}, ${size(report.read.bytes)}, ` : '';
  tell(`Wrote ${holds} to ${oneLine(output)} (${read}in ${duration(elapsedMs)})`);
  const note = (label: string, parts: [count: number, text: string][]) => {
    const shown = parts.filter(([count]) => count).map(([, text]) => text);
    if (shown.length) tellLabelled(`  ${label}`, shown.join(', '));
  };
  note('Counted once:', [
    [report.duplicates, counted(report.duplicates, 'duplicate session')],
    [report.replayedResponses, counted(report.replayedResponses, 'replayed response')],
  ]);
  note('Left out:', [
    [files.skipped, `${counted(files.skipped, 'file')} skipped`],
    [files.failed, `${grouped(files.failed)} failed`],
    [report.badLines, counted(report.badLines, 'bad line')],
  ]);
  note('Pruned:', [[report.pruned, `${counted(report.pruned, 'session')} that the inputs no longer hold in full`]]);
  note('Kept as unknown:', [[report.unknownRecords, counted(report.unknownRecords, 'record')]]);
  const more = unpricedModels.length > MAX_LISTED ? ` and ${unpricedModels.length - MAX_LISTED} more` : '';
  const models = oneLine(unpricedModels.slice(0, MAX_LISTED).join(', '));
  note('No price for:', [[unpricedModels.length, `${models}${more} (add them with --prices)`]]);
}
