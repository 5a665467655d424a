// Which of a repository's files a conversion takes. Formats are told by content, so names only rule things out.
import { posix } from 'node:path';
import type { Entry } from '../../hub/api.js';
import { HubFailure } from '../../hub/failure.js';
import { plainName } from '../../read/compressed-names.js';
import type { Filter } from '../filter.js';

// A test holds the next two lists against what decoders ask for in the samples.

/** Files that a decoder may read for a log elsewhere in the repository. */
const SIDECARS = [
  /(?:^|\/)(?:(?:result|state|meta|metadata)\.json|session_index\.jsonl|session-[^/]*\d{8}T\d{6}Z[^/]*\.json)$/,
  /\.meta\.json$|\.jsonl\.record$|-wal$/,
  /(?:^|\/)(?:message\/ses_[^/]+|part\/msg_[^/]+)\/[^/]+\.json$/,
];

/** Logs that share a session's folder, and whose decoders look at each other. */
const SIBLING_LOGS = /(?:^|\/)(?:wire|context(?:_\w+)?|session(?:\.v?\d+)*)\.jsonl$/;

const NEVER_LOGS =
  /\.(?:gitattributes|gitignore|md|html?|pdf|csv|ya?ml|toml|py|ipynb|sh|diff|patch|cast|png|jpe?g|gif|webp|svg|mp[34]|mov|webm|wav|safetensors|gguf|pth?|ckpt|np[yz]|pkl)$/i;

export function isSidecar(path: string): boolean {
  return SIDECARS.some((pattern) => pattern.test(plainName(path)));
}

/** Gives, for each of these paths that lies in a session's own folder, that folder. */
export function sessionFolders(paths: readonly string[]): (path: string) => string | undefined {
  const folderOf = (path: string) => posix.dirname(path.replace(/(^|\/)subagents\/[^/]+\//, '$1'));
  const folders = new Set(paths.filter((path) => SIBLING_LOGS.test(plainName(path))).map(folderOf));
  return (path) => (folders.has(folderOf(path)) ? folderOf(path) : undefined);
}

export function cannotBeLog(path: string): boolean {
  return NEVER_LOGS.test(path) && !isSidecar(path);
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
    isSidecar(path)
      ? folders.has(posix.dirname(path))
      : SIBLING_LOGS.test(plainName(path)) && sessionOf(path) !== undefined;
  return allowed.filter((entry) => asked.has(entry) || comesAlong(entry.path));
}
