import { resolve } from 'node:path';
import type { OpenData } from '../convert/open.js';
import { resourcesOf } from '../convert/options.js';
import { tablePaths } from '../dataset/manifest.js';
import { Database } from '../duckdb/database.js';
import { TracetabError, throwIfAborted } from '../errors.js';
import { VERSION } from '../version.js';
import { TokenBudget } from './examples/token-budget.js';
import { Exporter } from './exporter.js';
import { learnFromSessions } from './load/redacted.js';
import {
  checkedSettings,
  type ExportFormat,
  type ExportOptions,
  type ExportSettings,
  hidesSecrets,
  redactorOptions,
} from './options.js';
import { OutputNames } from './output/names.js';
import { replaceExport } from './output/replace.js';
import { ExportWriter } from './output/writer.js';
import { type ExportReport, emptyReport, type SessionReason, tally } from './report.js';
import { Benchmark } from './select/benchmark.js';
import { select } from './select/selection.js';
import { atif } from './shapes/atif.js';
import { openai } from './shapes/openai.js';
import { SHOWN } from './shapes/session-format.js';
import { sharegpt } from './shapes/sharegpt.js';
import { sts } from './shapes/sts.js';
import { writeTables } from './shapes/tables.js';
import { kto, trl, trlPerTurn } from './shapes/trl.js';
import { writeDocuments, writeExamples, writePairs } from './write-formats.js';

export async function exportData(source: OpenData, output: string, options: ExportOptions): Promise<ExportReport> {
  const settings = checkedSettings(options);
  const { format, signal, tokenizer, maxTokens } = settings;
  const names = new OutputNames(output, settings);
  const { threads, memoryBytes } = resourcesOf({ threads: settings.threads, memory: settings.memory });
  const benchmarks = [settings.excludeOverlap ?? []].flat();
  source.database.throwIfClosed();
  if (!source.manifest.options.content && (format !== 'tables' || settings.dedup || benchmarks.length))
    throw new TracetabError(
      'BAD_DATASET',
      'This dataset was converted with --no-content. Convert the logs again with their text.',
    );

  refuseOwnInput(source, names, format);
  const budget = tokenizer && maxTokens ? await TokenBudget.load(tokenizer, maxTokens) : null;
  const benchmark = benchmarks.length ? await Benchmark.load(benchmarks, signal) : null;
  const redactor = hidesSecrets(settings)
    ? await (await import('../redact/redactor.js')).createRedactor(redactorOptions(settings))
    : null;

  return replaceExport(names, settings, source, async (stage) => {
    const limits = { threads, memory_limit: `${memoryBytes}B`, temp_directory: `${stage.scratch}/spill` };
    const exporter = new Exporter(source, await Database.open(source.paths, limits), settings, redactor, stage.scratch);
    const writer = new ExportWriter(exporter, names, stage, emptyReport(format));
    try {
      if (format === 'sharegpt') await writer.writeDatasetInfo();
      await select(exporter, benchmark, materialOf(format));
      if (redactor && format !== 'tables') await learnFromSessions(exporter);
      await write(exporter, writer, budget);
      await account(exporter, writer);
      await writer.finish(recorded(settings));
      throwIfAborted(signal);
      return writer.report;
    } catch (error) {
      if (!(error instanceof TracetabError && error.message.startsWith('Out of Memory'))) throw error;
      const problem = `The export needs more than the ${Math.round(memoryBytes / 2 ** 20)}MB that DuckDB may use`;
      throw new TracetabError('OUTPUT_FAILED', `${problem}. Raise that with --memory.`, { cause: error });
    } finally {
      await Promise.all([writer.close(), exporter.database.close()]);
    }
  });
}

function refuseOwnInput({ folder }: OpenData, names: OutputNames, format: ExportFormat): void {
  const inputs = format === 'tables' ? [resolve(folder)] : Object.values(tablePaths(resolve(folder)));
  const clash = names.splits
    .map((split) => names.pathOf(names.data(split)))
    .find((path) => inputs.includes(resolve(path)));
  if (clash) throw new TracetabError('OUTPUT_EXISTS', `${clash} is the input. Choose another output.`);
}

function materialOf(format: ExportFormat): string | null {
  if (format === 'tables') return null;
  if (format === 'atif' || format === 'sts') return `${SHOWN} AND type <> 'context'`;
  return "type = 'assistant_message' AND NOT is_replay";
}

function write(exporter: Exporter, writer: ExportWriter, budget: TokenBudget | null): Promise<void> {
  const { format, perTurn } = exporter.settings;
  if (format === 'tables') return writeTables(exporter, writer);
  if (format === 'dpo') return writePairs(exporter, writer, budget);
  if (format === 'atif' || format === 'sts') return writeDocuments(exporter, writer, { atif, sts }[format]);
  return writeExamples(exporter, writer, { trl: perTurn ? trlPerTurn : trl, openai, sharegpt, kto }[format], budget);
}

/** Completes the report, and names the sessions that were dropped other than by the user's own choice. */
async function account(exporter: Exporter, writer: ExportWriter): Promise<void> {
  const { report } = writer;
  report.redactedEvents = exporter.redactedEvents;
  await writer.flushDrops();
  const counts = await exporter.run<{ reason: SessionReason; count: number }>(`
    SELECT 'not_selected' AS reason, count(*) AS count FROM sessions ANTI JOIN picks USING (session_id)
    UNION ALL SELECT reason, count(*) FROM dropped GROUP BY reason
    ORDER BY count DESC, reason`);
  for (const { reason, count } of counts) tally(report.dropped.sessions, reason, count);
  for (const { sessions, examples } of report.files) {
    report.sessionsOut += sessions;
    report.examples += examples;
  }
  report.sessionsIn = counts.reduce((sum, { count }) => sum + count, report.sessionsOut);
  for await (const row of exporter.each("FROM dropped WHERE reason <> 'not_sampled' ORDER BY reason, session_id"))
    await writer.addSideRow('dropped.jsonl', row);
}

/** The options that decide the rows. The user's secrets are never among them. */
const RECORDED = [
  'where',
  'sessions',
  'label',
  'redact',
  'keepSecrets',
  'dedup',
  'excludeOverlap',
  'split',
  'groupBy',
  'seed',
  'sample',
  'perTurn',
  'calls',
  'thinking',
  'maskFailedCalls',
  'maxTokens',
  'tokenizer',
] as const;

function recorded(settings: ExportSettings): object {
  return { tracetabVersion: VERSION, ...Object.fromEntries(RECORDED.map((name) => [name, settings[name]])) };
}
