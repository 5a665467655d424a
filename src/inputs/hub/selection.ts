// Which of a repository's files a conversion takes. Formats are told by content, so names only rule things out.
import { posix } from 'node:path';
import { AGENTS } from '../../agents/registry.js';
import type { Entry } from '../../hub/api.js';
import { HubFailure } from '../../hub/failure.js';
import { plainName } from '../../read/compressed-names.js';
import type { Filter } from '../filter.js';

// A test holds these against what decoders ask for in the samples.
const SIDECARS = AGENTS.flatMap(({ sidecars }) => sidecars ?? []);
const SIBLINGS = AGENTS.flatMap(({ siblings }) => siblings ?? []);
const LOG_PATHS = AGENTS.flatMap(({ logPaths }) => logPaths ?? []);

const isSibling = (path: string) => SIBLINGS.some((name) => name.test(posix.basename(plainName(path))));

const NEVER_LOGS =
  /\.(?:gitattributes|gitignore|md|html?|pdf|ya?ml|toml|py|ipynb|sh|diff|patch|cast|png|jpe?g|gif|webp|svg|mp[34]|mov|webm|wav|safetensors|gguf|pth?|ckpt|np[yz]|pkl)$/i;

export function isSidecar(path: string): boolean {
  return SIDECARS.some((pattern) => pattern.test(plainName(path)));
}

/** Gives, for each of these paths that lies in a session's own folder, that folder. */
export function sessionFolders(paths: readonly string[]): (path: string) => string | undefined {
  const folderOf = (path: string) => posix.dirname(path.replace(/(^|\/)subagents\/[^/]+\//, '$1'));
  const folders = new Set(paths.filter((path) => isSibling(path)).map(folderOf));
  return (path) => (folders.has(folderOf(path)) ? folderOf(path) : undefined);
}

export function cannotBeLog(path: string): boolean {
  return NEVER_LOGS.test(path) && !isSidecar(path) && !LOG_PATHS.some((pattern) => pattern.test(path));
}

export const HOLDS_TABLES = 'it holds converted tables, not logs. Query it by itself, with sql, stats or inspect';

/** Whether these are the files of a dataset that was pushed, with no logs beside them. */
export function holdsTables(entries: readonly Entry[], folder = ''): boolean {
  const manifest = posix.join(folder, 'tracetab.json');
  return entries.some(({ path }) => path === manifest) && !entries.some(({ path }) => path.includes('.jsonl'));
}

/** The entries under `paths` that pass the filter. As on disk, a log brings along the sidecars beside and above it. */
export function select(entries: readonly Entry[], paths: readonly string[], filter: Filter): Entry[] {
  const isUnder = (entry: Entry, path: string) => !path || `${entry.path}/`.startsWith(`${path}/`);
  const absent = paths.find((path) => path && !entries.some((entry) => isUnder(entry, path)));
  if (absent) throw new HubFailure('INPUT_NOT_FOUND', `the dataset has no file or folder named ${absent}`);

  const allowed = entries.filter(({ path }) => !filter.isExcluded(path));
  const asked = new Set(
    allowed.filter((entry) => paths.some((path) => isUnder(entry, path)) && filter.isIncluded(entry.path)),
  );
  const folders = new Set<string>();
  for (const { path } of asked) {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  }
  const sessionOf = sessionFolders([...asked].map(({ path }) => path));
  const comesAlong = (path: string) =>
    isSidecar(path) ? folders.has(posix.dirname(path)) : isSibling(path) && sessionOf(path) !== undefined;
  return allowed.filter((entry) => asked.has(entry) || comesAlong(entry.path));
}
