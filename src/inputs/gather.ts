import { badOption } from '../errors.js';
import type { HubOptions } from '../hub/environment.js';
import { failureOfAll } from '../hub/failure.js';
import { type HubName, isUrl, parseHubName } from '../hub/name.js';
import { compare, type DiscoverOptions, discover, exists, STDIN } from './discover.js';
import { type Filter, type FilterOptions, filterOf } from './filter.js';
import type { NamedRepository, RepositoryOptions } from './hub/repositories.js';
import type { Gathered, InputFile } from './input.js';

/** Which files the inputs stand for, and how to get them. */
export interface SourceOptions extends FilterOptions, HubOptions {
  /** Also read the installed agents' default folders. */
  local?: boolean | undefined;
  /** Read only these of the configs that a Hub dataset's card declares: `CONFIG` or `CONFIG/SPLIT`. */
  subset?: string | readonly string[] | undefined;
  /** False keeps downloads out of the Hub cache, and deletes each once it is decoded. */
  cache?: boolean | undefined;
}

type GatherOptions = SourceOptions & DiscoverOptions & RepositoryOptions;

/** Finds the files that the user's inputs stand for. */
export async function gather(inputs: readonly string[], options: GatherOptions): Promise<Gathered> {
  const filter = await filterOf(options);
  const { paths, repositories } = await sortInputs(inputs);
  if (options.local) paths.push(...(await (await import('./local.js')).localLogFolders()));
  if (!paths.length && !repositories.length) {
    const advice = 'Name files, folders, globs or Hub datasets, or use --local.';
    throw badOption(`No input was given. ${advice}`);
  }
  if (options.subset?.length && !repositories.length)
    throw badOption('--subset chooses among the configs of a Hub dataset. For local files use --include.');
  const local: Gathered = {
    sources: paths.map((path) => ({ name: path === STDIN ? 'standard input' : path, dataset: null, revision: null })),
    files: (await discover(paths, options)).filter((file) => passes(file, filter)),
  };
  if (!repositories.length) return local;

  const { gatherRepositories } = await import('./hub/repositories.js');
  const remote = await gatherRepositories(repositories, filter, options, paths.length > 0);
  if (!paths.length && !remote.sources.length) throw failureOfAll(remote.failures);
  const files = remote.files.sort((a, b) => compare(`${a.dataset}`, `${b.dataset}`) || compare(a.name, b.name));
  return { ...remote, sources: [...local.sources, ...remote.sources], files: [...local.files, ...files] };
}

/** Tells local inputs from the Hub's. A path that exists is a path, whatever else it could name. */
async function sortInputs(inputs: readonly string[]): Promise<{ paths: string[]; repositories: NamedRepository[] }> {
  const paths: string[] = [];
  const repositories = new Map<string, NamedRepository>();
  for (const input of inputs) {
    const name = (await exists(input)) ? null : parseHubName(input);
    if (name) addName(repositories, name, input);
    else paths.push(input);
  }
  return { paths, repositories: [...repositories.values()] };
}

function addName(repositories: Map<string, NamedRepository>, { id, revision, path }: HubName, input: string): void {
  // The Hub ignores case in names.
  const wanted = repositories.get(id.toLowerCase()) ?? { id, revision, paths: [], couldBePath: !isUrl(input) };
  if (wanted.revision !== revision) {
    const problem = `${id} is named at two revisions, ${wanted.revision} and ${revision}`;
    throw badOption(`${problem}. Convert each by itself, then merge them.`);
  }
  wanted.paths = [...new Set([...wanted.paths, path])].sort();
  repositories.set(id.toLowerCase(), wanted);
}

/** A local file's name begins with its input's, which a glob may give or leave out. */
function passes({ name, fd, rejection }: InputFile, { isIncluded, isExcluded }: Filter): boolean {
  const names = [name, name.slice(name.indexOf('/') + 1)];
  // A folder that cannot be listed may hold files that would be included.
  return fd !== undefined || ((rejection?.status === 'failed' || names.some(isIncluded)) && !names.some(isExcluded));
}
