import { isDataset } from '../../dataset/find.js';
import { exportData } from '../../export/export.js';
import { checkedSettings, type ExportOptions } from '../../export/options.js';
import { OutputNames } from '../../export/output/names.js';
import type { ExportReport } from '../../export/report.js';
import { counted, duration, grouped } from '../../numbers.js';
import { readSecretsFile } from '../../redact/own-secrets.js';
import { withData } from '../data.js';
import type { ReadFlags } from '../flags.js';
import { invocation } from '../invocation.js';
import { jsonOf } from '../json.js';
import { tellLabelled } from '../notes.js';
import { errorColors, oneLine, print, tell } from '../terminal.js';

type Flags = ReadFlags & ExportOptions & { output: string; json?: boolean; secretsFile?: string };

export async function run(paths: string[], flags: Flags): Promise<void> {
  const { output, json, secretsFile } = flags;
  const secrets = await readSecretsFile(secretsFile);
  // Mistakes are told before any logs are converted.
  const settings = checkedSettings({ ...flags, secrets, signal: invocation.signal });
  const layout = new OutputNames(output, settings);
  // These two limit the export as well, so a dataset takes them too.
  const readFlags = paths.some(isDataset) ? { ...flags, threads: undefined, memory: undefined } : flags;
  const started = performance.now();
  await withData(paths, readFlags, async (data) => {
    const report = await exportData(data, output, settings);
    if (json) await print(`${jsonOf(report)}\n`);
    else summarize(report, settings, layout, performance.now() - started);
  });
}

function summarize(report: ExportReport, settings: ExportOptions, layout: OutputNames, elapsedMs: number): void {
  const { format, files, dropped, unmasked } = report;
  const shown = (path: string) => oneLine(layout.pathOf(path));
  const note = (label: string, text: string) => text && tellLabelled(`  ${label}`, text);
  const reasons = (counts: Record<string, number>) =>
    Object.entries(counts)
      .sort(([, a], [, b]) => b - a)
      .map(([reason, count]) => `${grouped(count)} ${reason.replaceAll('_', ' ')}`)
      .join(', ');

  const from = `${grouped(report.sessionsOut)} of ${counted(report.sessionsIn, 'session')}`;
  const what = layout.hasRows
    ? `${counted(report.examples, `${format} example`)} from ${from}`
    : `${from} as ${format}`;
  tell(`Wrote ${what} in ${duration(elapsedMs)}`);
  for (const { path, sessions, examples } of files) {
    const size = `: ${layout.hasRows ? `${counted(examples, 'example')} from ` : ''}${counted(sessions, 'session')}`;
    tell(`  ${errorColors.cyan(shown(path))}${files.length > 1 ? size : ''}`);
  }
  note('Sessions dropped:', reasons(dropped.sessions));
  note('Responses kept:', report.targets ? grouped(report.targets) : '');
  note('Responses dropped or masked:', reasons(dropped.responses));
  note('Parts dropped:', reasons(dropped.parts));
  const hidden = settings.redact ? 'Secrets and personal data hidden:' : 'Secrets hidden:';
  note(hidden, report.redactedEvents ? `in ${counted(report.redactedEvents, 'event')}` : '');
  note('Report:', [layout.beside('report.json'), ...report.sideFiles].map(shown).join(', '));

  const warn = (text: string) => tellLabelled('note:', text, errorColors.yellow);
  if (unmasked.repeated + unmasked.other) {
    const counts = `${counted(unmasked.repeated, 'repeated response')} and ${grouped(unmasked.other)} that failed or were cut short`;
    const remedy =
      format === 'trl' ? 'Use --per-turn, or the targets column.' : 'Use --per-turn, and train with mask_history.';
    warn(`${format} cannot mask context, so a trainer also learns ${counts}. ${remedy}`);
  }
  if (dropped.sessions.no_answer || (dropped.responses.after_last_answer ?? 0) > report.targets / 4)
    warn('a whole conversation is trimmed to its last response without calls. --per-turn keeps those after it.');
  for (const { path, examples } of files) if (!examples) warn(`${shown(path)} is empty.`);
}
