// Saves an open dataset in another folder.

import { replaceFolder, type Workspace } from '../dataset/output.js';
import { DatasetWriter } from '../dataset/writer.js';
import { readParquet } from '../duckdb/parquet.js';
import { throwIfAborted } from '../errors.js';
import { TABLE_NAMES, TABLES } from '../schema/tables.js';
import { refuseLosingOnlyCopies } from './only-copies.js';
import type { OpenData } from './open.js';
import { compressionOf, type WriteOptions } from './options.js';

export async function saveDataset(data: OpenData, folder: string, options: WriteOptions): Promise<void> {
  const { database, manifest, paths } = data;
  const { overwrite = false, signal } = options;
  const compression = compressionOf(options);
  database.throwIfClosed();
  const write = async (space: Workspace) => {
    const writer = new DatasetWriter(space, compression);
    for (const table of TABLE_NAMES) {
      // views.sql needs the columns that were added after the dataset was written.
      const columns = await database.rows(`DESCRIBE FROM ${readParquet(paths[table])}`);
      if (compression === manifest.options.compression && columns.length === Object.keys(TABLES[table]).length)
        await writer.copy(table, paths[table]);
      else await writer.write(table, table, { run: (sql) => database.rows(sql, { signal }) });
    }
    throwIfAborted(signal);
    await writer.finish(manifest);
    await refuseLosingOnlyCopies(folder, space.scratch, {
      dataset: space.folder,
      options: { signal },
      canPrune: false,
    });
  };
  await replaceFolder(folder, overwrite, write, data);
}
