// The kept sessions as a tracetab dataset.

import { mkdir, rm } from 'node:fs/promises';
import { DatasetWriter } from '../../dataset/writer.js';
import { literal } from '../../duckdb/text.js';
import { TABLE_NAMES, type TableName } from '../../schema/tables.js';
import type { Exporter } from '../exporter.js';
import type { ExportWriter } from '../output/writer.js';

export async function writeTables(exporter: Exporter, writer: ExportWriter): Promise<void> {
  const manifest = { ...exporter.source.manifest, is_archive: false, is_selection: true, inputs_digest: undefined };
  const { redact, secrets = [], thinking, threads, signal } = exporter.settings;
  // One thread gives the same row groups every time.
  await exporter.run('SET threads = 1');
  for (const split of writer.names.splits) {
    const chosen = `(FROM kept ${split ? `WHERE split = ${literal(split)}` : ''})`;
    const folder = await writer.folder(split);
    const { compression } = manifest.options;
    const scratch = exporter.scratch('tables');
    const dataset = new DatasetWriter({ folder, scratch }, compression);
    const plain = redact ? new DatasetWriter({ folder: scratch, scratch }, compression) : dataset;
    const queries = queriesFor(chosen);
    const keptContent = thinking === false ? withoutThinking : undefined;
    if (keptContent && !redact) queries.content = keptContent(queries.content);
    await mkdir(scratch);
    for (const table of TABLE_NAMES) await plain.write(table, `(${queries[table]})`, exporter);
    if (redact) {
      const { redactDataset } = await import('../../dataset/redacted-copy.js');
      const options = { secrets: [...secrets], threads, signal, keptContent };
      await dataset.finish(await redactDataset({ paths: plain.paths, manifest }, dataset, options));
    } else await dataset.finish(manifest);
    await rm(scratch, { recursive: true });
    const [{ count = 0 } = {}] = await exporter.run<{ count: number }>(`SELECT count(*) AS count FROM ${chosen}`);
    Object.assign(writer.ledger.fileOf(split), { sessions: count, examples: count });
  }
}

const withoutThinking = (content: string) => `
  SELECT * REPLACE (NULL::VARCHAR AS thinking) ${content}
  WHERE coalesce(content_text, tool_input, details) IS NOT NULL OR coalesce(n_images, n_attachments) IS NOT NULL`;

function queriesFor(chosen: string): Record<TableName, string> {
  const of = (table: TableName) => `FROM ${table} SEMI JOIN ${chosen} USING (session_id)`;
  return {
    sessions: of('sessions'),
    events: `${of('events')} ORDER BY session_id, seq`,
    content: of('content'),
    files: `
      SELECT files.* REPLACE (n AS n_sessions)
      FROM files JOIN (SELECT source_dataset, source_file, count(*) AS n ${of('sessions')} GROUP BY ALL) s
        ON s.source_file = files.source_file AND s.source_dataset IS NOT DISTINCT FROM files.source_dataset
      ORDER BY files.source_dataset NULLS FIRST, files.source_file`,
  };
}
