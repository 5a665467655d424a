import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import { copyToParquet } from '../../duckdb/parquet.js';
import { systemCode, TracetabError } from '../../errors.js';
import { isObject, tryParse } from '../../read/json.js';
import type { Exporter } from '../exporter.js';
import type { LoadedSession } from '../load/sessions.js';
import type { ExportedFile, ExportReport, SessionReason } from '../report.js';
import { datasetInfo } from '../shapes/sharegpt.js';
import type { Shape } from './lines.js';
import { Lines, readLines } from './lines.js';
import type { OutputNames } from './names.js';
import { type Stage, staged } from './replace.js';

/** Takes the rows and documents of an export, writes them to the staging folder, and counts them for the report. */
export class ExportWriter {
  /** The open files, by their names in the output. */
  private readonly open = new Map<string, Lines>();
  private lateDrops: [place: number, reason: SessionReason][] = [];

  constructor(
    private readonly exporter: Exporter,
    readonly names: OutputNames,
    private readonly stage: Stage,
    readonly report: ExportReport,
  ) {
    report.files = names.splits.map((split) => ({ path: names.data(split), split, sessions: 0, examples: 0 }));
  }

  fileOf(split: string | null): ExportedFile {
    return this.report.files.find((file) => file.split === split) as ExportedFile;
  }

  /** Makes the folder of a split. */
  async folder(split: string | null): Promise<string> {
    const folder = join(this.stage.folder, this.names.data(split));
    await mkdir(folder, { recursive: true });
    return folder;
  }

  async addRow(split: string | null, row: string, provenance?: object): Promise<void> {
    const file = this.fileOf(split);
    await (await this.lines(file.path)).write(row);
    file.examples++;
    if (provenance) await this.addSideRow('provenance.jsonl', { file: file.path, line: file.examples, ...provenance });
  }

  async addSideRow(kind: 'dropped.jsonl' | 'provenance.jsonl', row: object): Promise<void> {
    const path = this.names.beside(kind);
    if (!this.open.has(path)) this.report.sideFiles.push(path);
    await (await this.lines(path)).write(this.cleaned(JSON.stringify(row)));
  }

  /** Counts a session that was read as exported, or as dropped for `reason`. */
  async settle({ place, split }: Pick<LoadedSession, 'place' | 'split'>, reason: SessionReason | null): Promise<void> {
    if (!reason) this.fileOf(split).sessions++;
    else if (this.lateDrops.push([place, reason]) >= 2048) await this.flushDrops();
  }

  async flushDrops(): Promise<void> {
    const drops = this.lateDrops;
    this.lateDrops = [];
    if (!drops.length) return;
    await this.exporter.run(
      `INSERT INTO dropped BY NAME
       SELECT session_id, reason FROM (SELECT unnest($1) AS place, unnest($2) AS reason) JOIN queue USING (place)`,
      [drops.map(([place]) => place), drops.map(([, reason]) => reason)],
    );
  }

  /** Completes the files of rows, even those that got none. Parquet needs their `shape`. */
  async finishRows(shape: Shape): Promise<void> {
    for (const { path } of this.report.files) {
      const lines = await this.lines(path);
      await lines.flush();
      if (this.names.extension !== '.parquet') continue;
      const rows = `FROM ${readLines(this.exporter.scratch(`rows-${path}`), shape, lines.longest)}`;
      // One thread gives the same row groups every time.
      await this.exporter.run(`SET threads = 1; ${copyToParquet(rows, await staged(this.stage, path), 'zstd')}`);
      await rm(this.exporter.scratch(`rows-${path}`));
    }
  }

  /** LLaMA-Factory keeps one such file for a whole folder, so other entries in it stay. */
  async writeDatasetInfo(): Promise<void> {
    const { names, report } = this;
    const target = names.pathOf(names.datasetInfo);
    const info = tryParse(
      await readFile(target, 'utf8').catch((e) => (systemCode(e) === 'ENOENT' ? '{}' : Promise.reject(e))),
    );
    if (!isObject(info))
      throw new TracetabError(
        'OUTPUT_EXISTS',
        `${target} is not a JSON object. Repair or move it, or choose another output.`,
      );
    const stem = names.extension ? basename(names.name, extname(names.name)) : names.name;
    const entries = report.files.map(({ path, split }) => [
      split ? `${stem}_${split}` : stem,
      datasetInfo(basename(path)),
    ]);
    const text = JSON.stringify({ ...info, ...Object.fromEntries(entries) }, null, 2);
    await writeFile(await staged(this.stage, names.datasetInfo), `${text}\n`);
    report.sideFiles.push(names.datasetInfo);
  }

  /** Writes the report, with the options that led to it and the Hub sources, which `push` credits. */
  async finish(options: object): Promise<void> {
    for (const lines of this.open.values()) await lines.flush();
    const sources = this.exporter.source.manifest.sources.filter(({ dataset }) => dataset);
    const origin = JSON.parse(this.cleaned(JSON.stringify({ options, sources })));
    const text = JSON.stringify({ ...this.report, ...origin }, null, 2);
    await writeFile(this.stage.report, `${text}\n`);
  }

  async close(): Promise<void> {
    await Promise.all([...this.open.values()].map((lines) => lines.close()));
  }

  private cleaned(json: string): string {
    return this.exporter.redactor?.json(json) ?? json;
  }

  private async lines(path: string): Promise<Lines> {
    let lines = this.open.get(path);
    if (!lines) {
      const isParquet = /\.parquet$/i.test(path);
      lines = await Lines.create(isParquet ? this.exporter.scratch(`rows-${path}`) : await staged(this.stage, path));
      this.open.set(path, lines);
    }
    return lines;
  }
}
