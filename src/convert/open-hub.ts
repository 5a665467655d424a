// Opening what is on the Hub: logs to convert, or tables that were pushed there.
import { relative } from 'node:path/posix';
import { DATASET_FILES } from '../dataset/manifest.js';
import { TracetabError } from '../errors.js';
import { isSafe } from '../hub/api.js';
import { concerning } from '../hub/failure.js';
import { hubUri } from '../hub/name.js';
import { inParallel } from '../hub/parallel.js';
import { type SearchOptions, searchHub } from '../hub/search.js';
import { sortInputs } from '../inputs/gather.js';
import type { NamedRepository } from '../inputs/hub/repositories.js';
import { holdsTables } from '../inputs/hub/selection.js';
import type { FailedRepository } from '../inputs/input.js';
import { failureOf } from './each.js';
import { type OpenData, openDataset, openLogs } from './open.js';
import type { ReadOptions } from './options.js';

export interface HubSearchOptions extends SearchOptions, Omit<ReadOptions, 'local'> {
  /** Told of each dataset that is passed over because it cannot be read. By default `onNotice` is. */
  onFailure?: ((failure: FailedRepository) => void) | undefined;
}

const FOR_LOGS = ['local', 'since', 'until', 'agent', 'prices', 'include', 'exclude'] as const;

/** As `openLogs`, but a single repository may also hold a converted dataset. */
export async function openInputs(inputs: readonly string[], options: ReadOptions): Promise<OpenData> {
  try {
    return await openLogs(inputs, options);
  } catch (error) {
    if (!(inputs.length === 1 && error instanceof TracetabError && error.code === 'BAD_INPUT')) throw error;
    const [wanted] = (await sortInputs(inputs)).repositories;
    const folder = wanted && (await fetchTables(wanted, options).catch(concerning(wanted.id)));
    if (!folder) throw error;
    return openDataset(folder);
  }
}

export async function* openSearch(options: HubSearchOptions): AsyncGenerator<{ id: string; data: OpenData }> {
  const { onFailure = ({ id, message }) => options.onNotice?.(`${id}: ${message}.`) } = options;
  for (const { id } of await searchHub(options)) {
    const data = await openInputs([hubUri(id)], options).catch((error) => {
      onFailure(failureOf(id, error, options));
    });
    if (data) yield { id, data };
  }
}

/** The cache's folder with the dataset, or null if the repository holds none. */
async function fetchTables(wanted: NamedRepository, options: ReadOptions): Promise<string | null> {
  const [{ withHub }, { Snapshot }] = await Promise.all([import('../hub/client.js'), import('../hub/snapshot.js')]);
  const [folder = ''] = wanted.paths;
  return withHub(options, async (hub) => {
    const snapshot = await Snapshot.pin(hub, wanted);
    const entries = (await snapshot.list(hub)).filter(isSafe);
    if (!holdsTables(entries, folder)) return null;
    const option = options.cache === false ? 'no-cache' : FOR_LOGS.find((name) => options[name] !== undefined);
    if (option) {
      throw new TracetabError(
        'INVALID_OPTION',
        `--${option} applies when logs are read, and ${wanted.id} is already converted.`,
      );
    }
    const own = entries.filter(({ path }) =>
      DATASET_FILES.includes(relative(`/${folder}`, `/${path}`).replace(/\/.*/s, '')),
    );
    await inParallel(own, (entry) => snapshot.fetch(hub, entry));
    await snapshot.remember();
    return snapshot.pathOf(folder);
  });
}
