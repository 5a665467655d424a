import { type SearchOptions, searchHub } from '../../hub/search.js';
import type { ResultFlags } from '../flags.js';
import { invocation } from '../invocation.js';
import { notify } from '../progress.js';
import { deliver } from '../results.js';
import { print, tell } from '../terminal.js';

const COLUMNS = ['id', 'downloads', 'likes', 'updated', 'license', 'gated'] as const;

export async function run(flags: SearchOptions & ResultFlags & { ids?: boolean }): Promise<void> {
  const datasets = await searchHub({ ...flags, onNotice: notify, signal: invocation.signal });
  if (flags.ids) await print(datasets.map(({ id }) => `${id}\n`).join(''));
  else
    await deliver([{ names: [...COLUMNS], rows: datasets.map((found) => COLUMNS.map((name) => found[name])) }], flags);
  if (!datasets.length) tell('No dataset has that tag. Authors also use agent-traces, pi-share-hf and cc-share-hf.');
}
