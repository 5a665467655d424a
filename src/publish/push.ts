import { type OpenData, openDataset } from '../convert/open.js';
import { isDataset } from '../dataset/find.js';
import { TracetabError } from '../errors.js';
import { exists } from '../inputs/discover.js';
import type { PushOptions, PushReport } from './options.js';
import type { Split } from './tables.js';

/** Publishes a dataset's folder, or the output of an export, as the Hub dataset `id`. */
export async function pushToHub(folder: string, id: string, options: PushOptions = {}): Promise<PushReport> {
  if (isDataset(folder)) return pushFolders([{ split: 'train', source: folder, path: '' }], id, options);
  const { exportPublication, findExport } = await import('./exported.js');
  const found = await findExport(folder);
  if (!found) {
    if (!(await exists(folder))) throw new TracetabError('INPUT_NOT_FOUND', `${folder}: no such file or folder.`);
    const problem = `${folder} is not a tracetab dataset, nor an export with its report beside it`;
    throw new TracetabError('BAD_DATASET', `${problem}. Convert or export the logs first.`);
  }
  if (!found.parts.length) throw new TracetabError('NO_SESSIONS', `${folder} is an empty export.`);
  if (found.format === 'tables') return pushFolders(found.parts, id, options);
  return (await import('./publish.js')).publish(await exportPublication(found), id, options);
}

export function pushTables(data: OpenData, id: string, options: PushOptions): Promise<PushReport> {
  return pushSplits([{ name: 'train', prefix: '', data }], id, options);
}

async function pushFolders(
  folders: { split: string; source: string; path: string }[],
  id: string,
  options: PushOptions,
) {
  const splits: Split[] = [];
  try {
    for (const { split, source, path } of folders) {
      splits.push({ name: split, prefix: path && `${path}/`, data: await openDataset(source) });
    }
    return await pushSplits(splits, id, options);
  } finally {
    await Promise.all(splits.map(({ data }) => data.close()));
  }
}

async function pushSplits(splits: Split[], id: string, options: PushOptions): Promise<PushReport> {
  const [{ publish }, { tablesPublication }] = await Promise.all([import('./publish.js'), import('./tables.js')]);
  return publish(await tablesPublication(splits, options.signal), id, options);
}
