import { isClosedDataset } from '../dataset/access.js';
import { findDataset } from '../dataset/find.js';
import type { StoredDataset } from '../dataset/manifest.js';
import type { OutputSource } from '../dataset/output.js';
import type { Database } from '../duckdb/database.js';
import { damagedDataset, messageOf } from '../errors.js';
import { temporaryFolder } from '../temporary.js';
import { convert } from './convert.js';
import type { ReadOptions } from './options.js';
import type { ConversionReport } from './shared/report.js';

export interface OpenData extends StoredDataset, OutputSource {
  database: Database;
  /** Null unless it was converted just now. */
  report: ConversionReport | null;
  close(): Promise<void>;
}

export async function openDataset(folder: string): Promise<OpenData> {
  const { release, ...dataset } = await findDataset(folder);
  const { Database } = await import('../duckdb/database.js');
  const database = await Database.open(dataset.paths).catch((error) => {
    release();
    throw damagedDataset(folder, withTableNames(messageOf(error).split('\n')[0] as string, dataset), error);
  });
  return {
    ...dataset,
    database,
    report: null,
    isPrivateTo: (output) => isClosedDataset(dataset, output),
    close: () => database.close().finally(release),
  };
}

function withTableNames(message: string, { paths }: StoredDataset): string {
  const tables = Object.entries(paths);
  return message.replace(
    /\/proc\/\d+\/fd\/\d+/g,
    (path) => `${tables.find(([, parts]) => parts.includes(path))?.[0]}.parquet`,
  );
}

export function openLogs(inputs: string | readonly string[], options: ReadOptions): Promise<OpenData> {
  return openTemporary((folder) => convert(inputs, folder, options));
}

/**
 * Opens the dataset that `write` makes in a temporary folder, which lasts until it is closed or the process exits.
 * If there is nothing to convert, `write` may return the path of a finished dataset instead.
 */
export async function openTemporary(write: (folder: string) => Promise<ConversionReport | string>): Promise<OpenData> {
  const { path: folder, remove } = await temporaryFolder();
  try {
    const report = await write(folder);
    if (typeof report === 'string') return await remove().then(() => openDataset(report));
    const data = await openDataset(folder);
    const isPrivateTo = async () => data.manifest.is_private === true;
    return { ...data, report, isPrivateTo, close: () => data.close().then(remove) };
  } catch (error) {
    await remove();
    throw error;
  }
}
