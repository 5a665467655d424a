// From the names of repositories to their files. One that fails is set aside, and the others go on.

import { join } from 'node:path';
import { badOption, TracetabError } from '../../errors.js';
import { type Entry, hashOf, isSafe } from '../../hub/api.js';
import { type HubClient, withHub } from '../../hub/client.js';
import type { HubOptions } from '../../hub/environment.js';
import type { FailedRepository } from '../../hub/failure.js';
import { HubFailure } from '../../hub/failure.js';
import { CARD } from '../../hub/front-matter.js';
import { inParallel } from '../../hub/parallel.js';
import { Snapshot } from '../../hub/snapshot.js';
import type { Filter, FilterOptions } from '../filter.js';
import type { Gathered, InputFile, InputSource, PushedTables, Rejection } from '../input.js';
import { HubDownloader } from './downloader.js';
import { cannotBeLog, HOLDS_TABLES, holdsTables, select } from './selection.js';

export interface NamedRepository {
  id: string;
  revision: string;
  /** Folders and files in it. An empty one stands for all. */
  paths: string[];
  /** It was named as `a/b`, which could also be a mistyped path. Errors then mention both. */
  couldBePath: boolean;
}

/** The repositories that an update must list again, though their commit has not changed. */
export interface Relisted {
  always: readonly string[];
  ifAnythingIsNew: readonly string[];
}

export interface RepositoryOptions extends HubOptions, FilterOptions {
  subset?: string | readonly string[] | undefined;
  cache?: boolean | undefined;
  /** Keeps the card, which must be read, out of the cache. */
  isDryRun?: boolean;
  strict?: boolean | undefined;
  /** A folder that is removed after the conversion. */
  scratch: string;
  /** In an update, the sources of the dataset as it stands. */
  earlier: readonly InputSource[];
  relisted?: Relisted;
  /** A repository that holds a converted dataset is given as `tables`. Otherwise it is a failure. */
  acceptsTables?: boolean;
}

/** Looking up more repositories than this takes long enough to deserve a notice. */
const MANY = 10;

interface Pinned {
  wanted: NamedRepository;
  snapshot: Snapshot;
  source: InputSource;
  isSame: boolean;
}

/** `hasOtherInputs` says that the conversion also reads local files. */
export function gatherRepositories(
  repositories: readonly NamedRepository[],
  filter: Filter,
  options: RepositoryOptions,
  hasOtherInputs: boolean,
): Promise<Gathered & { failures: FailedRepository[] }> {
  const transfers: HubOptions = { ...options };
  const downloader = new HubDownloader(transfers);
  const { failures } = downloader;
  const setAside = (id: string, preface: string) => (error: unknown) => {
    if (!(error instanceof HubFailure)) throw error;
    const failure: FailedRepository = { id, code: error.code, message: preface + error.message };
    if (options.strict) throw new TracetabError(failure.code, `${id}: ${failure.message}.`);
    failures.push(failure);
    return null;
  };

  return withHub(options, async (hub) => {
    if (hub.isOffline && options.cache === false)
      throw badOption('--no-cache needs the network, and HF_HUB_OFFLINE is set.');
    if (repositories.length > MANY) hub.notice(`Looking up ${repositories.length} repositories.`);
    const attempts = await inParallel(repositories, (wanted) =>
      pin(hub, wanted, options).catch(setAside(wanted.id, wanted.couldBePath ? 'no such file or folder, and ' : '')),
    );
    const pinned = attempts.filter((attempt) => attempt !== null);
    const [always, ifAnythingIsNew] = [new Set(options.relisted?.always), new Set(options.relisted?.ifAnythingIsNew)];
    const isNew = ({ isSame, wanted }: Pinned) => !isSame || always.has(wanted.id);
    const isAnythingNew = hasOtherInputs || pinned.some(isNew);
    const toList = pinned.filter((each) => isNew(each) || (isAnythingNew && ifAnythingIsNew.has(each.wanted.id)));

    const listed = new Map<string, InputFile[]>();
    let tables: PushedTables | undefined;
    const list = async ({ wanted: { id, paths }, snapshot, source }: Pinned) => {
      const all = await snapshot.list(hub);
      const entries = select(all, paths, filter);
      const [folder = ''] = paths;
      if (!holdsTables(entries, folder)) {
        const subsets = await subsetsOf(hub, snapshot, all, options);
        const isIncluded = (path: string) => filter.isIncluded(path) && subsets?.of(path) !== undefined;
        const chosen = askedSubsets(options).length ? select(all, paths, { ...filter, isIncluded }) : entries;
        await refuseIfGated(hub, snapshot, chosen);
        const mayHaveMoved = source.subsets !== subsets?.digest;
        source.subsets = subsets?.digest;
        const files = downloader.add(snapshot, chosen, (entry) => ({
          ...inputOf(snapshot, entry),
          subset: subsets?.of(entry.path),
          mayHaveMoved,
        }));
        listed.set(id, files);
      } else if (options.acceptsTables && holdsTables(all, folder)) tables = { snapshot, folder, entries: all };
      else throw new HubFailure('BAD_INPUT', HOLDS_TABLES);
    };
    await inParallel(toList, (each) => list(each).catch(setAside(each.wanted.id, '')));
    // It has been said once that the token is no good.
    if (hub.hasDroppedToken) transfers.token = '';
    const failed = new Set(failures.map(({ id }) => id));
    return {
      sources: pinned.filter(({ wanted }) => !failed.has(wanted.id)).map(({ source }) => source),
      files: [...listed.values()].flat(),
      unlisted: repositories.map(({ id }) => id).filter((id) => !listed.has(id)),
      downloader,
      failures,
      tables,
    };
  });
}

async function pin(hub: HubClient, wanted: NamedRepository, options: RepositoryOptions): Promise<Pinned> {
  const snapshot = await Snapshot.pin(hub, wanted, options.cache === false ? join(options.scratch, 'hub') : undefined);
  const { commit, license } = snapshot.info;
  const selection = selectionOf(wanted, options);
  const earlier = options.earlier.find(({ dataset, revision }) => dataset === wanted.id && revision === commit);
  const source: InputSource = {
    name: `hf://datasets/${wanted.id}`,
    dataset: wanted.id,
    revision: commit,
    selection,
    subsets: options.earlier.find(({ dataset }) => dataset === wanted.id)?.subsets,
    license: license ?? earlier?.license,
  };
  return { wanted, snapshot, source, isSame: earlier !== undefined && earlier.selection === selection };
}

function selectionOf({ paths }: NamedRepository, options: RepositoryOptions): string | undefined {
  const { include = [], exclude = [] } = options;
  const parts = Object.entries({
    paths: paths.includes('') ? [] : paths,
    include,
    exclude,
    subset: askedSubsets(options),
  });
  return (
    parts.flatMap(([name, values]) => [values].flat().map((value) => `${name}=${JSON.stringify(value)}`)).join(' ') ||
    undefined
  );
}

function askedSubsets({ subset = [] }: RepositoryOptions): string[] {
  return [...new Set([subset].flat())].sort();
}

/** Undefined for a repository without a card. */
async function subsetsOf(hub: HubClient, snapshot: Snapshot, all: readonly Entry[], options: RepositoryOptions) {
  const asked = askedSubsets(options);
  const entry = all.find((each) => each.path === CARD && isSafe(each));
  if (!entry && !asked.length) return undefined;
  const card = entry ? await snapshot.text(hub, entry, !options.isDryRun) : '';
  if (card === null) {
    const problem = 'its card is not in the Hub cache, and HF_HUB_OFFLINE is set';
    if (asked.length) throw new HubFailure('INPUT_NOT_FOUND', problem);
    hub.notice(`${snapshot.name.id}: ${problem}, so sessions are not given their config and split.`);
  }
  const { subsetsIn } = await import('./subsets.js');
  return subsetsIn(
    card ?? '',
    all.map(({ path }) => path),
    asked,
  );
}

async function refuseIfGated(hub: HubClient, snapshot: Snapshot, entries: readonly Entry[]): Promise<void> {
  for (const entry of snapshot.info.isGated ? entries : []) {
    if (!rejectionOf(entry) && entry.size && !(await snapshot.has(entry))) return snapshot.checkAccess(hub, entry);
  }
}

function inputOf(snapshot: Snapshot, entry: Entry): InputFile {
  const rejection = rejectionOf(entry);
  return {
    name: entry.path.toWellFormed(),
    dataset: snapshot.name.id,
    revision: snapshot.info.commit,
    path: rejection ? '' : snapshot.pathOf(entry.path),
    bytes: entry.size,
    etag: hashOf(entry).toWellFormed(),
    ...(rejection ? { rejection } : { isRemote: true }),
  };
}

function rejectionOf(entry: Entry): Rejection | undefined {
  if (!isSafe(entry)) return { status: 'failed', reason: 'its listed path or hash could lead outside the cache' };
  return cannotBeLog(entry.path) ? { status: 'skipped', reason: 'not a log, by its name' } : undefined;
}
