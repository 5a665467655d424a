// An export on the Hub. The report beside it says which files it is made of.
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { list, num, obj, objects, str } from '../decode/values.js';
import { startEngine } from '../duckdb/engine.js';
import { readParquet } from '../duckdb/parquet.js';
import { literal } from '../duckdb/text.js';
import { messageOf, TracetabError } from '../errors.js';
import { cardFeatures, type Features, splitNames } from '../export/output/features.js';
import type { Upload } from '../hub/commit.js';
import { isContained } from '../hub/name.js';
import type { InputSource } from '../inputs/input.js';
import { isObject, tryParse } from '../read/json.js';
import { type ScanOptions, type ScanReport, scanFiles } from '../scan/scan.js';
import { hubSources, plain, table } from './card.js';
import { DOCUMENT, documentConfigs, placesOf } from './documents.js';
import { fileUpload, type Publication } from './publication.js';

export interface Export {
  format: string;
  /** Each split's file or folder: where it is, and its path in the repository. */
  parts: { split: string; source: string; path: string; sessions: number; examples: number }[];
  /** LLaMA-Factory's description of the files. */
  datasetInfo: string | null;
  features: Features | null;
  sources: InputSource[];
}

/** Null if `output` is not an export's. */
export async function findExport(output: string): Promise<Export | null> {
  const [parent, name] = [dirname(resolve(output)), basename(resolve(output))];
  const report = obj(tryParse(await readFile(join(parent, `${name}.report.json`), 'utf8').catch(() => '')));
  const splitName = splitNames(objects(report.files).map((file) => file.split));
  const parts = objects(report.files).map((file) => {
    const path = `${file.path}`;
    const isInFolder = path.startsWith(`${name}/`) || (path === name && !/\.(?:jsonl|parquet)$/i.test(path));
    return {
      split: splitName(str(file.split) ?? 'train'),
      source: isContained(path) ? join(parent, path) : '',
      path: isInFolder ? path.slice(name.length + 1) : path,
      sessions: num(file.sessions) ?? 0,
      examples: num(file.examples) ?? 0,
    };
  });
  const format = str(report.format);
  if (!format || !parts.length || parts.some(({ source }) => !source)) return null;
  const datasetInfo = `${name}/dataset_info.json`;
  return {
    format,
    parts: parts.filter(({ examples }) => examples),
    datasetInfo: list(report.sideFiles).includes(datasetInfo) ? join(parent, datasetInfo) : null,
    features: isObject(report.features) ? (report.features as Features) : null,
    sources: hubSources(objects(report.sources) as unknown as InputSource[]),
  };
}

export async function exportPublication(exported: Export): Promise<Publication> {
  const { format, parts, datasetInfo, features, sources } = exported;
  const files: Upload[] = datasetInfo ? [await fileUpload('dataset_info.json', datasetInfo)] : [];
  for (const { path, source } of parts) {
    const names = await readdir(source).catch(() => null);
    if (!names) files.push(await fileUpload(path, source));
    for (const [name, place] of await placesOf(source, names?.filter((each) => DOCUMENT.test(each)).sort() ?? []))
      files.push(await fileUpload(posix.join(path, place), join(source, name)));
  }
  const counts = parts.map(({ split, examples, sessions }) => [plain(split), `${examples}`, `${sessions}`]);
  const usage = (id: string) =>
    `\n\n## Use\n\n\`\`\`python\nfrom datasets import load_dataset\n\ndataset = load_dataset("${id}")\n\`\`\``;
  return {
    title: `Push a ${format} export with tracetab`,
    files,
    configs: documentConfigs(format, parts) ?? [
      {
        name: 'default',
        splits: Object.fromEntries(parts.map(({ split, path }) => [split, [path]])),
        ...(features && { features: cardFeatures(features) }),
      },
    ],
    sources,
    describe: (id) =>
      `Coding-agent sessions in the ${plain(format)} format, exported by tracetab.\n\n` +
      table(['Split', 'Examples', 'Sessions'], counts) +
      usage(id),
    scan: (options) =>
      scanExport(
        files.flatMap((file) => ('source' in file ? file.source : [])),
        options,
      ),
  };
}

async function scanExport(paths: string[], options: ScanOptions): Promise<ScanReport[]> {
  const isParquet = (path: string) => /\.parquet$/i.test(path);
  const reports = [
    await scanFiles(
      paths.filter((path) => !isParquet(path)),
      options,
    ),
  ];
  for (const path of paths.filter(isParquet)) reports.push(await scanParquet(path, options));
  return reports;
}

/** Scans the rows as JSON lines, so that a place's line is its row. */
async function scanParquet(path: string, options: ScanOptions): Promise<ScanReport> {
  const folder = await mkdtemp(join(tmpdir(), 'tracetab-'));
  const engine = await startEngine({ temp_directory: join(folder, 'spill') });
  try {
    const lines = join(folder, 'rows.jsonl');
    await engine.connection
      .run(`COPY (FROM ${readParquet(path)}) TO ${literal(lines)} (FORMAT json)`)
      .catch((error) => {
        throw new TracetabError('BAD_INPUT', `Cannot read ${path}: ${messageOf(error).split('\n')[0]}`, {
          cause: error,
        });
      });
    const report = await scanFiles([lines], options);
    return { ...report, places: report.places.map((place) => ({ ...place, file: basename(path) })) };
  } finally {
    engine.close();
    await rm(folder, { recursive: true, force: true });
  }
}
