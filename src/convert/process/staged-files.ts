// Stages the `files` table: a row for each file that was read now, or is carried over from an earlier dataset.

import { posix } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import type { FileRow } from '../../dataset/file-rows.js';
import { TableLoader } from '../../duckdb/table-loader.js';
import type { InputFile } from '../../inputs/input.js';
import { layoutOf } from '../../schema/column.js';
import { FILES } from '../../schema/tables.js';
import { VERSION } from '../../version.js';
import type { Conversion } from '../shared/protocol.js';
import { type Dependency, sidecarPath } from '../shared/sidecars.js';
import { reportColumns } from './file-parts.js';
import type { FileQueue } from './file-queue.js';

const STAGED_FILES = { file_key: 'INTEGER', ...layoutOf(FILES) } as const;
const CARRIED_FILES = {
  base: 'INTEGER',
  file_key: 'INTEGER',
  standing: 'VARCHAR',
  is_outdated: 'BOOLEAN',
  was_part: 'BOOLEAN',
} as const;

/**
 * What has become of a file since a dataset read it:
 * - `current`: nothing.
 * - `unreadable`: that cannot be told at the moment.
 * - `gone`: it is not among the inputs, or is no log any more.
 * - `changed`: its name holds something else, which may or may not include its sessions.
 * - `replaced`: a new reading has all that it held, so its sessions are not carried over.
 */
export type FileStanding = 'current' | 'unreadable' | 'gone' | 'changed' | 'replaced';

/** A row of the `files` table of `Conversion.bases[base]`. That file's sessions go into the new dataset. */
export interface CarriedFile {
  base: number;
  row: FileRow;
  standing: FileStanding;
  /** It was read by another version of tracetab, or redacted with other secrets. */
  isOutdated: boolean;
  /** The base had only a part of it, though `row` may be that of all parts together. */
  wasPart?: boolean;
}

/** Identifies a file across conversions. */
export function fileId(dataset: string | null, name: string | null): string {
  return `${dataset ?? ''}\n${name}`;
}

export function idOfFile({ dataset, name }: InputFile): string {
  return fileId(dataset, name);
}

export function idOfRow(row: FileRow): string {
  return fileId(row.source_dataset, row.source_file);
}

/** `source_file` is set if the sidecar is an input whose name does not follow from the log's. */
type RecordedDependency = Dependency & { source_file?: string };

export function dependenciesOf(row: FileRow): RecordedDependency[] {
  return row.sidecars ? JSON.parse(row.sidecars) : [];
}

export function idOfDependency(row: FileRow, { path, source_file }: RecordedDependency): string {
  return fileId(row.source_dataset, source_file ?? nameBeside(row.source_file ?? '', path));
}

function nameBeside(name: string, path: string): string {
  return posix.join(posix.dirname(name), path).replace(/^\.\/$/, '');
}

export function gaveSessions({ status }: FileRow): boolean {
  return status === 'converted' || status === 'duplicate';
}

/** The ids of the sidecars that these rows' logs read. */
export function sidecarsUsedBy(rows: readonly FileRow[]): Set<string> {
  const usedBy = (row: FileRow) =>
    dependenciesOf(row).flatMap((dependency) => (dependency.digest ? idOfDependency(row, dependency) : []));
  return new Set(rows.filter(gaveSessions).flatMap(usedBy));
}

/** Makes `staged_files`, and `carried_files`, which says whose sessions each base contributes. */
export async function stageFiles(
  connection: DuckDBConnection,
  queue: FileQueue,
  carried: readonly CarriedFile[],
  dropped: ReadonlySet<number>,
  { elsewhere = [], update }: Conversion,
): Promise<void> {
  const rows = new Map<string, FileRow & { file_key: number }>();
  const names = new Map([...queue.files, ...elsewhere].map(({ path, name }) => [path, name]));
  const named = (file: InputFile, dependency: Dependency): RecordedDependency => {
    const source_file = dependency.digest && names.get(sidecarPath(file, dependency.path));
    return source_file && source_file !== nameBeside(file.name, dependency.path)
      ? { ...dependency, source_file }
      : dependency;
  };
  for (const [key, { report, bytesRead, checksum, dependencies, part }] of queue.results) {
    const file = queue.files[key] as InputFile;
    if (!report || dropped.has(key)) continue;
    const sidecars = dependencies.map((dependency) => named(file, dependency));
    rows.set(idOfFile(file), {
      file_key: key,
      source_dataset: file.dataset,
      source_revision: file.revision,
      source_file: file.name,
      bytes: file.bytes ?? (file.rejection ? null : bytesRead),
      etag: file.etag,
      ...reportColumns(report),
      n_sessions: null,
      n_duplicates: null,
      duplicate_of: null,
      n_unknown: null,
      sidecars: sidecars.length ? JSON.stringify(sidecars).toWellFormed() : null,
      checksum: report.status === 'converted' ? checksum : null,
      read_by: VERSION,
      part: part ? JSON.stringify(part) : null,
    });
  }

  const carriedFiles = await TableLoader.create(connection, 'carried_files', CARRIED_FILES);
  let nextKey = queue.files.length;
  for (const { base, row, standing, isOutdated, wasPart = row.part !== null } of carried) {
    const file_key = rows.get(idOfRow(row))?.file_key ?? nextKey++;
    const givesWay = (standing === 'changed' || standing === 'replaced') && rows.has(idOfRow(row));
    if (!givesWay) rows.set(idOfRow(row), { ...row, file_key });
    carriedFiles.addRow({ base, file_key, standing, is_outdated: isOutdated, was_part: wasPart });
  }
  carriedFiles.close();

  const pruned = new Set(
    carried.flatMap(({ row, standing }) => (update?.prune && standing === 'gone' ? idOfRow(row) : [])),
  );
  const usedIds = sidecarsUsedBy([...rows].flatMap(([id, row]) => (pruned.has(id) ? [] : row)));
  const files = await TableLoader.create(connection, 'staged_files', STAGED_FILES);
  for (const [id, row] of rows) {
    if (row.status === 'skipped' && usedIds.has(id)) files.addRow({ ...row, status: 'sidecar', reason: null });
    else files.addRow(row);
  }
  files.close();
}
