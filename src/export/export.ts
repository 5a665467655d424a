// Where an export's rows can go: to files, to a program, or nowhere.
import { join, resolve } from 'node:path';
import type { OpenData } from '../convert/open.js';
import { tablePaths } from '../dataset/manifest.js';
import type { Filters } from '../duckdb/filters.js';
import { badOption, TracetabError } from '../errors.js';
import { temporaryFolder } from '../temporary.js';
import { VERSION } from '../version.js';
import { writeDocuments } from './documents.js';
import { ExportJob } from './job.js';
import { checkedSettings, type ExportFormat, type ExportOptions, type ExportSettings, hasRows } from './options.js';
import { OutputNames } from './output/names.js';
import { replaceExport } from './output/replace.js';
import { ExportWriter } from './output/writer.js';
import type { ExportReport } from './report.js';
import type { FinishedRow } from './rows/rows.js';
import { atif } from './shapes/atif.js';
import { stringify } from './shapes/json.js';
import { sts } from './shapes/sts.js';
import { writeTables } from './shapes/tables.js';

/** Stands for the output where there is none. */
export const NO_OUTPUT = 'export';

export async function exportData(source: OpenData, output: string, options: ExportOptions): Promise<ExportReport> {
  const settings = checkedSettings(options);
  const names = new OutputNames(output, settings);
  return settings.dryRun ? dryRun(source, names, settings) : writeExport(source, names, settings);
}

/** A row as a file would hold it. */
export type ExampleRow = Record<string, unknown>;

export async function* streamExamples(source: OpenData, options: ExportOptions): AsyncGenerator<ExampleRow, void> {
  const settings = checkedSettings(options);
  if (!hasRows(settings.format)) throw badOption(`${settings.format} has no examples. Write it with export().`);
  for await (const { row, split } of unwritten(source, new OutputNames(NO_OUTPUT, settings), settings))
    yield { ...JSON.parse(stringify(row)), ...(split && { split }) };
}

async function dryRun(source: OpenData, names: OutputNames, settings: ExportSettings): Promise<ExportReport> {
  if (names.hasRows) {
    const rows = unwritten(source, names, settings);
    for (;;) {
      const { done, value } = await rows.next();
      if (done) return value;
    }
  }
  const scratch = await temporaryFolder();
  const elsewhere = new OutputNames(join(scratch.path, names.name), settings);
  return { ...(await writeExport(source, elsewhere, settings).finally(scratch.remove)), sideFiles: [] };
}

async function* unwritten(
  source: OpenData,
  names: OutputNames,
  settings: ExportSettings,
): AsyncGenerator<FinishedRow, ExportReport> {
  const scratch = await temporaryFolder();
  let job: ExportJob | undefined;
  try {
    job = await ExportJob.open(source, settings, names, scratch.path);
    await job.select();
    yield* job.rows();
    return await job.account();
  } catch (error) {
    throw job?.explained(error) ?? error;
  } finally {
    await job?.close();
    await scratch.remove();
  }
}

function writeExport(source: OpenData, names: OutputNames, settings: ExportSettings): Promise<ExportReport> {
  refuseOwnInput(source, names, settings.format);
  return replaceExport(names, settings, source, async (stage) => {
    const job = await ExportJob.open(source, settings, names, stage.scratch);
    const writer = new ExportWriter(job.exporter, job.ledger, names, stage);
    try {
      await job.select();
      await write(job, writer);
      const report = await job.account();
      await writer.finish(recorded(settings));
      job.exporter.throwIfStopped();
      return report;
    } catch (error) {
      throw job.explained(error);
    } finally {
      await Promise.all([writer.close(), job.close()]);
    }
  });
}

async function write(job: ExportJob, writer: ExportWriter): Promise<void> {
  const { exporter } = job;
  const { format } = exporter.settings;
  if (format === 'tables') return writeTables(exporter, writer);
  if (format === 'atif' || format === 'sts') return writeDocuments(exporter, writer, { atif, sts }[format]);
  const info = format === 'sharegpt' ? await writer.readDatasetInfo() : null;
  for await (const row of job.rows()) await writer.addRow(row);
  await writer.finishRows(job.shape);
  await writer.declareTypes();
  if (info) await writer.writeDatasetInfo(info);
}

function refuseOwnInput({ folder }: OpenData, names: OutputNames, format: ExportFormat): void {
  const inputs = format === 'tables' ? [resolve(folder)] : Object.values(tablePaths(resolve(folder)));
  const clash = names.splits
    .map((split) => names.pathOf(names.data(split)))
    .find((path) => inputs.includes(resolve(path)));
  if (clash) throw new TracetabError('OUTPUT_EXISTS', `${clash} is the input. Choose another output.`);
}

/** The options that decide the rows. The user's secrets are never among them. */
const RECORDED = [
  'where',
  'since',
  'until',
  'agent',
  'sessions',
  'reward',
  'pairBy',
  'columns',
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
  'maxResultChars',
  'dropContext',
  'tools',
  'system',
  'tokenizer',
  'chatTemplate',
] as const;

function recorded(settings: ExportSettings & Filters): object {
  return { tracetabVersion: VERSION, ...Object.fromEntries(RECORDED.map((name) => [name, settings[name]])) };
}
