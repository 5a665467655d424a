// A dataset that is kept up to date with `--update` is an archive: it keeps sessions whose logs were deleted. This
// refuses to overwrite one that holds the only copy of a session.

import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { withDataset } from '../dataset/find.js';
import { isArchive, readManifest, type StoredDataset } from '../dataset/manifest.js';
import { spaceIn, type Workspace } from '../dataset/output.js';
import { TracetabError } from '../errors.js';
import { isStillThere } from '../inputs/discover.js';
import { conversionIn, launch } from './launch.js';
import { type ConvertOptions, settingsOf } from './options.js';
import { convertAsAsked } from './redacted.js';
import { type ConvertRequest, type FoundInputs, findInputs } from './request.js';
import { storedSettings } from './update-settings.js';

interface Successor {
  /** The logs that it is made from. Those that the archive was made from are looked at too. */
  inputs?: readonly string[];
  /** Its folder, if it has been written and is not made from logs. */
  dataset?: string;
  options: ConvertOptions;
  /** Whether the command has `--prune`. */
  canPrune: boolean;
}

export async function refuseLosingOnlyCopies(folder: string, scratch: string, successor: Successor): Promise<void> {
  const manifest = await readManifest(folder).catch(() => null);
  if (!manifest || !isArchive(manifest)) return;
  const refuse = (problem: string, cause?: unknown) => {
    const way = successor.canPrune ? ' Nothing but --prune lets them be deleted.' : '';
    const advice = `Keep it with "convert --update", or choose another output.${way}`;
    return new TracetabError('OUTPUT_EXISTS', `${folder} ${problem}. ${advice}`, { cause });
  };
  const trials = join(scratch, 'trials');
  const count = await withDataset(folder, async (archive) => {
    const lost = await notInLogs(archive, await spaceIn(trials, 'logs'), successor);
    if (!lost || !successor.dataset) return lost;
    return Math.min(lost, await notInDataset(archive, await spaceIn(trials, 'dataset'), successor.dataset));
  }).catch((error) => {
    if (!(error instanceof TracetabError && error.code === 'BAD_DATASET')) throw error;
    throw refuse('cannot be read, and may hold the only copy of some sessions', error);
  });
  await rm(trials, { recursive: true, force: true });
  if (count)
    throw refuse(
      `holds the only copy of ${count} ${count === 1 ? 'session' : 'sessions'}, which replacing it would lose`,
    );
}

/** Counts the archive's sessions that no log holds any more, by a trial of an update with `--prune`. */
async function notInLogs(
  archive: StoredDataset,
  space: Workspace,
  { inputs = [], options }: Successor,
): Promise<number> {
  const { decoder, local, threads, memory, signal } = options;
  const names = [...inputs, ...archive.manifest.sources.flatMap(({ name, dataset }) => (dataset ? [] : name))];
  const kept = await Promise.all(names.map(isStillThere));
  const asked = await settingsOf({ decoder, threads, memory });
  const request: ConvertRequest = {
    inputs: [...new Set(names.filter((_, index) => kept[index]))],
    output: archive.folder,
    options: { local, signal, prune: true },
    settings: { ...storedSettings(archive, asked), secrets: [...(options.secrets ?? [])] },
    space,
    isTrial: true,
  };
  const nothing: FoundInputs = { sources: [], files: [], safeguards: {} };
  const found = request.inputs.length || local ? await findInputs(request, archive) : nothing;
  return (await convertAsAsked(request, found, archive)).pruned;
}

function notInDataset(archive: StoredDataset, space: Workspace, other: string): Promise<number> {
  return withDataset(other, async (successor) => {
    const update = { from: 'dataset', prune: true, isTrial: true, unlisted: [], hasNewSettings: false } as const;
    const settings = storedSettings(archive, await settingsOf({}));
    return (await launch(conversionIn(space, settings, { bases: [archive, successor], update }), {})).pruned;
  });
}
