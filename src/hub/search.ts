import { badOption, invalidValue } from '../errors.js';
import { datasetsTagged, type HubDataset } from './api.js';
import type { HubOptions } from './environment.js';
import { concerning } from './failure.js';

export interface SearchOptions extends HubOptions {
  /** Datasets that have any of these tags. The default is `format:agent-traces`. */
  tag?: string | readonly string[] | undefined;
  /** Keep this many, the most downloaded. */
  limit?: number | undefined;
}

const DEFAULT_TAG = 'format:agent-traces';
const PAGE_SIZE = 500;

/** Datasets on the Hub by tag, the most downloaded first. */
export async function searchHub(options: SearchOptions = {}): Promise<HubDataset[]> {
  const { tag = DEFAULT_TAG, limit = Number.POSITIVE_INFINITY } = options;
  const tags = new Set([tag].flat());
  if (!(limit >= 1 && Math.floor(limit) === limit)) throw invalidValue('limit', limit, 'a whole number from 1');
  // The Hub takes an empty filter to mean every dataset.
  if ([...tags].some((name) => !name.trim())) throw badOption('A tag cannot be empty.');

  const { withHub } = await import('./client.js');
  const found = new Map<string, HubDataset>();
  await withHub(options, async (hub) => {
    for (const name of tags) {
      let count = 0;
      for await (const dataset of datasetsTagged(hub, name, Math.min(limit, PAGE_SIZE))) {
        found.set(dataset.id, dataset);
        if (++count === limit) break;
      }
    }
  }).catch(concerning('Cannot search the Hub'));
  return [...found.values()]
    .sort((a, b) => (b.downloads ?? 0) - (a.downloads ?? 0) || (a.id < b.id ? -1 : 1))
    .slice(0, limit);
}
