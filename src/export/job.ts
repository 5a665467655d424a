// The steps of an export that do not depend on where its rows go.
import type { OpenData } from '../convert/open.js';
import { resourcesOf } from '../convert/options.js';
import { Database } from '../duckdb/database.js';
import { TracetabError, throwIfAborted } from '../errors.js';
import { Exporter } from './exporter.js';
import { Ledger } from './ledger.js';
import { learnFromSessions } from './load/redacted.js';
import type { ExportFormat, ExportSettings } from './options.js';
import { featuresOf } from './output/features.js';
import type { Shape } from './output/lines.js';
import type { OutputNames } from './output/names.js';
import type { ExportReport } from './report.js';
import { loadResources, type Resources } from './resources.js';
import { type FinishedRow, rowsOf, shapeOf } from './rows/rows.js';
import { pick } from './select/picks.js';
import { select } from './select/selection.js';
import { PROVENANCE } from './shapes/row-format.js';
import { SHOWN } from './shapes/session-format.js';

/** A completion holds the results and prompts between its responses, and TRL would cut a row at 1,024 tokens. */
const TRL_SETTINGS = 'assistant_only_loss=True, max_length=None';

export class ExportJob {
  /** The columns that `--columns` adds. */
  private columns: Shape = {};
  readonly ledger: Ledger;

  private constructor(
    readonly exporter: Exporter,
    private readonly names: OutputNames,
    private readonly resources: Resources,
  ) {
    this.ledger = new Ledger(exporter, names);
  }

  /** Close it when it is done. */
  static async open(source: OpenData, settings: ExportSettings, names: OutputNames, scratch: string) {
    const { format, dedup, excludeOverlap } = settings;
    source.database.throwIfClosed();
    if (!source.manifest.options.content && (format !== 'tables' || dedup || excludeOverlap?.length)) {
      const problem = 'This dataset was converted with --no-content. Convert the logs again with their text.';
      throw new TracetabError('BAD_DATASET', problem);
    }
    const { threads, memoryBytes } = resourcesOf(settings);
    const resources = await loadResources(settings);
    try {
      const limits = { threads, memory_limit: `${memoryBytes}B`, temp_directory: `${scratch}/spill` };
      const database = await Database.open(source.paths, limits);
      return new ExportJob(new Exporter(source, database, settings, resources.redactor, scratch), names, resources);
    } catch (error) {
      await resources.model?.close();
      throw error;
    }
  }

  /** Chooses the sessions, and readies their text. */
  async select(): Promise<void> {
    const { exporter } = this;
    const { settings, report } = exporter;
    const { benchmark, redactor, model } = this.resources;
    if (model) report.model = { ...model.description, adjusted: {}, rowsQuotingTokens: 0, error: null };
    this.columns = await pick(exporter, { ...shapeOf(settings), ...PROVENANCE });
    if (this.names.hasRows && this.names.extension !== '.parquet') report.features = featuresOf(this.shape);
    await select(exporter, benchmark, materialOf(settings.format));
    if (redactor && settings.format !== 'tables') await learnFromSessions(exporter);
  }

  /** The columns of its rows. Where a format allows no others, `--columns` go to the side file. */
  get shape(): Shape {
    const own = shapeOf(this.exporter.settings);
    return 'session_id' in own ? { ...own, ...this.columns } : own;
  }

  rows(): AsyncGenerator<FinishedRow> {
    return rowsOf(this.exporter, this.ledger, this.resources, this.columns);
  }

  /** Completes the report. */
  async account(): Promise<ExportReport> {
    const { settings, report } = this.exporter;
    const { model } = this.resources;
    await this.ledger.close(!model?.hasTemplate);
    const isForSft = settings.format === 'trl' || settings.format === 'tokens';
    if (isForSft) report.trainerSettings = (model?.hasTemplate && model.advice.settings) || TRL_SETTINGS;
    report.warnings.push(...(model?.advice.warnings ?? []));
    throwIfAborted(settings.signal);
    return report;
  }

  /** The error to give the user for one that a step threw. */
  explained(error: unknown): unknown {
    if (!(error instanceof TracetabError && error.message.startsWith('Out of Memory'))) return error;
    const { memoryBytes } = resourcesOf(this.exporter.settings);
    const problem = `The export needs more than the ${Math.round(memoryBytes / 2 ** 20)}MB that DuckDB may use`;
    return new TracetabError('OUTPUT_FAILED', `${problem}. Raise that with --memory.`, { cause: error });
  }

  async close(): Promise<void> {
    await Promise.all([this.exporter.database.close(), this.resources.model?.close()]);
  }
}

function materialOf(format: ExportFormat): string | null {
  if (format === 'tables') return null;
  if (format === 'atif' || format === 'sts') return `${SHOWN} AND type <> 'context'`;
  return "type = 'assistant_message' AND NOT is_replay";
}
