// A dataset on the Hub. Its layout is that of a dataset's folder, so a download of it opens as one.

import { partName } from '../columns/parquet/parts.js';
import type { OpenData } from '../convert/open.js';
import { combinedSources, MANIFEST, type Manifest } from '../dataset/manifest.js';
import { portableViews } from '../duckdb/views.js';
import type { Upload } from '../hub/commit.js';
import { type ScanReport, scanDataset } from '../scan/scan.js';
import { TABLE_NAMES, TABLE_ROWS, TABLES, type TableName } from '../schema/tables.js';
import { hubSources, plain, table } from './card.js';
import { type Config, fileUpload, type Publication, textUpload } from './publication.js';

export interface Split {
  name: string;
  /** Its folder in the repository, with a slash; empty for the root. */
  prefix: string;
  data: OpenData;
}

export async function tablesPublication(splits: readonly Split[], signal?: AbortSignal): Promise<Publication> {
  const files: Upload[] = [];
  const configs: Config[] = [];
  const rows = new Map<TableName, number>();
  for (const name of TABLE_NAMES) {
    const config: Config = { name, splits: {} };
    for (const { name: split, prefix, data } of splits) {
      const parts = await partsOf(data.paths[name], `${prefix}${name}.parquet`);
      const [counted] = await data.database.rows<{ n: number }>(`SELECT count(*) AS n FROM ${name}`, { signal });
      files.push(...parts);
      rows.set(name, (rows.get(name) ?? 0) + (counted?.n ?? 0));
      // `datasets` refuses a split without rows.
      if (counted?.n) config.splits[split] = parts.map(({ path }) => path);
    }
    if (rows.get(name)) configs.push(config);
  }
  const agents = new Set<string>();
  for (const { prefix, data } of splits) {
    const manifest = `${JSON.stringify(publicManifest(data.manifest), null, 2)}\n`;
    files.push(textUpload(`${prefix}views.sql`, await portableViews()), textUpload(prefix + MANIFEST, manifest));
    const found = await data.database.rows<{ agent: string }>('SELECT DISTINCT agent FROM sessions', { signal });
    for (const { agent } of found) agents.add(agent);
  }
  return {
    title: `Push ${rows.get('sessions')} sessions with tracetab`,
    files,
    configs,
    sources: hubSources(combinedSources(splits.flatMap(({ data }) => data.manifest.sources))),
    describe: (id) => describe(id, splits[0] as Split, rows, [...agents].sort()),
    async scan(options) {
      const reports: ScanReport[] = [];
      for (const { data } of splits)
        reports.push(await scanDataset({ ...data, manifest: publicManifest(data.manifest) }, options));
      return reports;
    },
  };
}

/** The files go as they are: their row groups are bounded in bytes, well under what the Hub's viewer reads at once. */
function partsOf(sources: readonly string[], folder: string): Promise<Upload[]> {
  return Promise.all(sources.map((source, n) => fileUpload(`${folder}/${partName(n)}`, source)));
}

function publicManifest(manifest: Manifest): Manifest {
  const files = [...TABLE_NAMES.map((name) => `${name}.parquet`), 'views.sql'].sort();
  const safeguards = { is_archive: false, is_private: false, inputs_digest: undefined };
  return { ...manifest, ...safeguards, sources: hubSources(manifest.sources), files };
}

function describe(id: string, { name: split, prefix }: Split, rows: Map<TableName, number>, agents: string[]): string {
  const tables = TABLE_NAMES.filter((name) => rows.get(name));
  const schemaOf = (name: TableName) => {
    const columns = Object.entries(TABLES[name]).map(([column, [type, meaning]]) => [
      `\`${column}\``,
      `\`${type}\``,
      meaning.replaceAll('|', '\\|'),
    ]);
    return `### ${name}\n\n${table(['Column', 'Type', 'Meaning'], columns)}`;
  };
  return `Coding-agent sessions (${plain(agents.join(', '))}), converted to tables by tracetab. \`events\` and \`content\` join on
\`session_id\` and \`seq\`. Each model response is counted once, so token and cost columns can be summed as they are.

${table(
  ['Config', 'Rows', 'Holds'],
  tables.map((name) => [`\`${name}\``, `${rows.get(name)}`, TABLE_ROWS[name]]),
)}

## Use

\`\`\`sh
tracetab sql hf://datasets/${id}${prefix && `/${prefix}`} "SELECT model, n_responses, output_tokens, cost FROM token_stats"
\`\`\`

\`\`\`sql
-- DuckDB
SELECT agent, count(*) AS sessions, sum(output_tokens) AS output_tokens
FROM 'hf://datasets/${id}/${prefix}sessions.parquet/*.parquet' GROUP BY agent;
\`\`\`

\`\`\`python
from datasets import load_dataset

events = load_dataset("${id}", "events", split="${split}")
\`\`\`

## Schema

${tables.map(schemaOf).join('\n\n')}`;
}
