// Saves an open dataset in another folder.
import { constants } from 'node:fs';
import { copyFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { partName } from '../columns/parquet/parts.js';
import { tablePaths, writeManifest } from '../dataset/manifest.js';
import { replaceFolder, type Workspace } from '../dataset/output.js';
import { writeParquetFile } from '../dataset/table-files.js';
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
    const copies = tablePaths(space.folder);
    for (const table of TABLE_NAMES) {
      // views.sql needs the columns that were added after the dataset was written.
      const columns = await database.rows(`DESCRIBE FROM ${readParquet(paths[table])}`);
      if (compression === manifest.options.compression && columns.length === Object.keys(TABLES[table]).length)
        await copyTable(paths[table], copies[table]);
      else await writeParquetFile(database, table, copies[table], compression, signal);
    }
    throwIfAborted(signal);
    await writeManifest(space.folder, { ...manifest, options: { ...manifest.options, compression } });
    await refuseLosingOnlyCopies(folder, space.scratch, {
      dataset: space.folder,
      options: { signal },
      canPrune: false,
    });
  };
  await replaceFolder(folder, overwrite, write, data);
}

async function copyTable(parts: readonly string[], target: string): Promise<void> {
  if (parts.length > 1) await mkdir(target);
  for (const [index, part] of parts.entries())
    await copyFile(part, parts.length > 1 ? join(target, partName(index)) : target, constants.COPYFILE_FICLONE);
}
