import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import { copyToParquet } from '../../duckdb/parquet.js';
import { systemCode, TracetabError } from '../../errors.js';
import { isObject, type JsonObject, tryParse } from '../../read/json.js';
import type { Exporter } from '../exporter.js';
import type { Ledger } from '../ledger.js';
import { keyIds } from '../load/redacted.js';
import type { ExportReport } from '../report.js';
import type { FinishedRow } from '../rows/rows.js';
import { stringify } from '../shapes/json.js';
import { datasetInfo } from '../shapes/sharegpt.js';
import { cardFeatures, splitNames } from './features.js';
import type { Shape } from './lines.js';
import { Lines, readLines, withLines } from './lines.js';
import type { OutputNames } from './names.js';
import { type Stage, staged } from './replace.js';
import { Specimens } from './specimens.js';

/** DuckDB needs many times a list's size to parse it and to write it, so rows of ids get small row groups and more room. */
const TOKENS = { groupBytes: 4e6, memory: 400e6, perByteOfRow: 64 };

/** Ends the name of the scratch file that has a line for each row of a file. */
const PROVENANCE = '.provenance';
const UNTYPED =
  'datasets guesses types from the start of the first split, and later rows have more. Give load_dataset the features in the report.';

/** Takes the rows and documents of an export, and writes them to the staging folder. */
export class ExportWriter {
  /** The open files, by their names in the output. */
  private readonly open = new Map<string, Lines>();
  private readonly report: ExportReport;
  private readonly specimens: ReadonlyMap<string, Specimens>;

  constructor(
    private readonly exporter: Exporter,
    readonly ledger: Ledger,
    readonly names: OutputNames,
    private readonly stage: Stage,
  ) {
    this.report = exporter.report;
    // Rows of tokens are all of one type.
    const isTypedByRows = names.extension !== '.parquet' && exporter.settings.format !== 'tokens';
    this.specimens = new Map(isTypedByRows ? this.report.files.map(({ path }) => [path, new Specimens()]) : []);
  }

  /** Makes the folder of a split. */
  async folder(split: string | null): Promise<string> {
    const folder = join(this.stage.folder, this.names.data(split));
    await mkdir(folder, { recursive: true });
    return folder;
  }

  async addLine(split: string | null, line: string): Promise<void> {
    await (await this.lines(this.names.data(split))).write(line);
  }

  async addRow({ split, row, provenance }: FinishedRow): Promise<void> {
    const { path, examples } = this.ledger.fileOf(split);
    const line = stringify(row);
    await this.addLine(split, line);
    this.specimens.get(path)?.note(row, examples, Buffer.byteLength(line) + 1);
    if (provenance) await (await this.lines(`${path}${PROVENANCE}`)).write(this.cleaned(stringify(provenance)));
  }

  /** Completes the files of rows. Parquet needs their `shape`. */
  async finishRows(shape: Shape): Promise<void> {
    for (const { path, examples } of this.report.files) {
      // `datasets` fails on a split without rows.
      if (!examples) continue;
      const lines = await this.lines(path);
      await lines.flush();
      if (this.names.extension === '.parquet') await this.toParquet(path, shape, lines.longest);
      else await this.putSpecimensFirst(path);
      await this.numberProvenance(path);
    }
  }

  /** Says what types the rows of JSONL files have. A folder holds that itself, where `datasets` finds it. */
  async declareTypes(): Promise<void> {
    const { names, report } = this;
    if (!report.features) return;
    const files = report.files.filter(({ examples }) => examples);
    if (names.extension) {
      const [first, ...others] = files.flatMap(({ path }) => this.specimens.get(path) ?? []);
      if (first?.covers(others) === false) report.warnings.push(UNTYPED);
      return;
    }
    const nameOf = splitNames(names.splits);
    const data_files = files.map(({ path, split }) => ({ split: nameOf(split ?? 'train'), path: basename(path) }));
    const card = { configs: [{ config_name: 'default', data_files, features: cardFeatures(report.features) }] };
    // JSON is YAML too.
    await writeFile(await staged(this.stage, names.card), `${JSON.stringify(card, null, 2)}\n`);
    report.sideFiles.push(names.card);
  }

  private async toParquet(path: string, shape: Shape, longest: number): Promise<void> {
    const rows = `FROM ${readLines(this.scratchFor(path), shape, longest)}`;
    const { settings } = this.exporter;
    const isTokens = settings.format === 'tokens';
    if (isTokens && settings.memory === undefined)
      await this.exporter.run(`SET memory_limit = '${TOKENS.memory + TOKENS.perByteOfRow * longest}B'`);
    const copy = copyToParquet(rows, await staged(this.stage, path), 'zstd', isTokens ? TOKENS.groupBytes : undefined);
    // One thread gives the same row groups every time.
    await this.exporter.run(`SET threads = 1; ${copy}`);
    await rm(this.scratchFor(path));
  }

  private async putSpecimensFirst(path: string): Promise<void> {
    const specimens = this.specimens.get(path);
    if (!specimens?.isLate) return;
    const file = await staged(this.stage, path);
    await this.open.get(path)?.close();
    this.open.delete(path);
    await withLines(`${file}.ordered`, async (lines) => {
      for await (const line of specimens.inOrder(file)) await lines.write(line);
    });
    await rename(`${file}.ordered`, file);
  }

  private async numberProvenance(path: string): Promise<void> {
    const unnumbered = this.open.get(`${path}${PROVENANCE}`);
    if (!unnumbered) return;
    await unnumbered.flush();
    const side = await this.sideFile('provenance.jsonl');
    const file = this.cleaned(JSON.stringify(path));
    let line = 0;
    for await (const json of (this.specimens.get(path) ?? new Specimens()).inOrder(
      this.scratchFor(`${path}${PROVENANCE}`),
    ))
      await side.write(`{"file":${file},"line":${++line},${json.slice(1)}`);
  }

  private sideFile(kind: 'dropped.jsonl' | 'provenance.jsonl'): Promise<Lines> {
    const path = this.names.beside(kind);
    if (!this.open.has(path)) this.report.sideFiles.push(path);
    return this.lines(path);
  }

  /** LLaMA-Factory keeps one such file for a whole folder, so other entries in it stay. */
  async readDatasetInfo(): Promise<JsonObject> {
    const { names } = this;
    const target = names.pathOf(names.datasetInfo);
    const info = tryParse(
      await readFile(target, 'utf8').catch((e) => (systemCode(e) === 'ENOENT' ? '{}' : Promise.reject(e))),
    );
    if (!isObject(info))
      throw new TracetabError(
        'OUTPUT_EXISTS',
        `${target} is not a JSON object. Repair or move it, or choose another output.`,
      );
    return info;
  }

  async writeDatasetInfo(info: JsonObject): Promise<void> {
    const { names, report } = this;
    const stem = names.extension ? basename(names.name, extname(names.name)) : names.name;
    const entries = report.files
      .filter(({ examples }) => examples)
      .map(({ path, split }) => [split ? `${stem}_${split}` : stem, datasetInfo(basename(path))]);
    const text = JSON.stringify({ ...info, ...Object.fromEntries(entries) }, null, 2);
    await writeFile(await staged(this.stage, names.datasetInfo), `${text}\n`);
    report.sideFiles.push(names.datasetInfo);
  }

  /** Writes the report, with the options that led to it and the Hub sources, which `push` credits. */
  async finish(options: object): Promise<void> {
    // Sessions that the user's own choice left out are not named.
    const dropped = this.exporter.each("FROM dropped WHERE reason <> 'not_sampled' ORDER BY reason, session_id");
    for await (const row of dropped) {
      keyIds(row, this.exporter.keyedSuffixes);
      await (await this.sideFile('dropped.jsonl')).write(this.cleaned(JSON.stringify(row)));
    }
    for (const lines of this.open.values()) await lines.flush();
    const sources = this.exporter.source.manifest.sources.filter(({ dataset }) => dataset);
    const origin = JSON.parse(this.cleaned(JSON.stringify({ model: this.report.model, options, sources })));
    const text = JSON.stringify({ ...this.report, ...origin }, null, 2);
    await writeFile(this.stage.report, `${text}\n`);
  }

  async close(): Promise<void> {
    await Promise.all([...this.open.values()].map((lines) => lines.close()));
  }

  private cleaned(json: string): string {
    return this.exporter.redactor?.json(json) ?? json;
  }

  private scratchFor(path: string): string {
    return this.exporter.scratch(`rows-${basename(path)}`);
  }

  private async lines(path: string): Promise<Lines> {
    let lines = this.open.get(path);
    if (!lines) {
      const isScratch = /\.parquet$/i.test(path) || path.endsWith(PROVENANCE);
      lines = await Lines.create(isScratch ? this.scratchFor(path) : await staged(this.stage, path));
      this.open.set(path, lines);
    }
    return lines;
  }
}
