// Decides each file's standing when datasets are combined and no log is read: in a merge, or a redacted update.
import type { DuckDBConnection } from '@duckdb/node-api';
import { type FileRow, isOutdated, readFileRows } from '../../dataset/file-rows.js';
import type { StoredDataset } from '../../dataset/manifest.js';
import { compare } from '../../inputs/discover.js';
import type { Conversion } from '../shared/protocol.js';
import { isPlaceholder, joinParts } from './file-parts.js';
import { type CarriedFile, gaveSessions, idOfRow } from './staged-files.js';
import { unreadableAmong } from './unreadable.js';

const WORTH = ['failed', 'skipped', 'sidecar', 'duplicate', 'converted'];

async function filesOf(connection: DuckDBConnection, dataset: StoredDataset, base: number): Promise<CarriedFile[]> {
  const fileRows = await readFileRows(connection, dataset);
  return fileRows.map((row) => ({ base, row, standing: 'current', isOutdated: isOutdated(row, dataset) }));
}

/**
 * Of several rows for one file, the best is one that gave sessions, and then the largest. Any row that differs from it
 * counts as an earlier state of the file.
 */
export async function filesOfMerge(connection: DuckDBConnection, { bases }: Conversion): Promise<CarriedFile[]> {
  let files: CarriedFile[] = [];
  for (const [base, dataset] of bases.entries()) files = files.concat(await filesOf(connection, dataset, base));
  const joined = joinParts(files.map(({ row }) => row));
  files = files.map((file) => ({ ...file, row: joined.get(file.row) ?? file.row, wasPart: joined.has(file.row) }));
  const read = new Set(files.flatMap(({ row }) => (isPlaceholder(row) ? [] : idOfRow(row))));
  files = files.filter(({ row }) => !(isPlaceholder(row) && read.has(idOfRow(row))));
  const worth = ({ row }: CarriedFile) => WORTH.indexOf(row.status ?? '');
  files.sort(
    (a, b) =>
      worth(a) - worth(b) ||
      (a.row.bytes ?? 0) - (b.row.bytes ?? 0) ||
      Number(!a.row.part) - Number(!b.row.part) ||
      Number(b.isOutdated) - Number(a.isOutdated) ||
      compare(`${a.row.etag}`, `${b.row.etag}`),
  );
  const best = new Map(files.map(({ row }) => [idOfRow(row), row]));
  const isAlike = (a: FileRow, b = a) =>
    a === b || (a.read_by === b.read_by && (a.checksum ? a.checksum === b.checksum : a.etag && a.etag === b.etag));
  return files.map((file) =>
    isAlike(file.row, best.get(idOfRow(file.row))) ? file : { ...file, standing: 'changed' },
  );
}

/** For an update whose inputs have been converted already. The newer dataset says what the files hold now. */
export async function filesOfSuccession(
  connection: DuckDBConnection,
  { bases, update }: Conversion,
): Promise<CarriedFile[]> {
  const [older, newer] = bases as [StoredDataset, StoredDataset];
  const [before, after] = [await filesOf(connection, older, 0), await filesOf(connection, newer, 1)];
  const now = new Map(after.map(({ row }) => [idOfRow(row), row]));
  const isUnreadable = unreadableAmong(now.values(), update?.unlisted ?? []);
  const earlier = before.map((file): CarriedFile => {
    const { row } = file;
    const successor = now.get(idOfRow(row));
    const isOutdated = file.isOutdated || update?.hasNewSecrets === true;
    if (
      successor &&
      (gaveSessions(successor) || !gaveSessions(row) || (update?.prune && successor.status !== 'failed'))
    )
      return { ...file, isOutdated, standing: row.source_dataset ? 'replaced' : 'changed' };
    now.delete(idOfRow(row));
    return { ...file, isOutdated, standing: isUnreadable(row) && !update?.isTrial ? 'unreadable' : 'gone' };
  });
  return [...earlier, ...after.filter(({ row }) => now.has(idOfRow(row)))];
}
