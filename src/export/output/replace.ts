// Puts an export's files in place once all of them are complete. Files that no export wrote are left alone.
import { cp, mkdir, opendir, readdir, readFile, rm, rmdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { refuseLosingOnlyCopies } from '../../convert/only-copies.js';
import { setAccess } from '../../dataset/access.js';
import { flushAll } from '../../dataset/flush.js';
import { DATASET_FILES, readManifest } from '../../dataset/manifest.js';
import { type OutputSource, replaceFile } from '../../dataset/output.js';
import { list, obj, objects } from '../../decode/values.js';
import { systemCode, TracetabError } from '../../errors.js';
import { renameWhenFree } from '../../processes.js';
import { tryParse } from '../../read/json.js';
import type { ExportSettings } from '../options.js';
import type { ExportReport } from '../report.js';
import type { OutputNames } from './names.js';

export interface Stage {
  /** Files are written here first, and then moved into `names.parent`. */
  folder: string;
  /** Where the report goes. It is moved last. */
  report: string;
  scratch: string;
}

/** A file that an export replaces, or a folder in which it replaces the files of sessions, and perhaps a dataset's. */
interface Target {
  path: string;
  hasTables: boolean;
}

export function replaceExport(
  names: OutputNames,
  { format, overwrite, signal }: ExportSettings,
  origin: OutputSource,
  write: (stage: Stage) => Promise<ExportReport>,
): Promise<ExportReport> {
  const reportPath = names.pathOf(names.beside('report.json'));
  return replaceFile(
    reportPath,
    true,
    async (report, { folder, scratch, isPrivate }) => {
      const planned = names.splits.map((split) => names.pathOf(names.data(split)));
      const sides = [names.beside('dropped.jsonl'), names.beside('provenance.jsonl')];
      if (names.hasRows && !names.extension) sides.push(names.card);
      const targets = [...planned, ...sides.map((name) => names.pathOf(name))].map((path) => ({
        path,
        hasTables: format === 'tables',
      }));
      const earlier = await earlierTargets(names);
      targets.push(...earlier);
      if (!names.extension) await refuseKind(names.pathOf(names.name), true);
      for (const path of planned) await refuseKind(path, !names.extension && !names.hasRows);
      if (!overwrite) for (const target of targets) await refuseAny(target);

      for (const { path } of targets.filter(({ hasTables }) => hasTables)) {
        // Version 0.1.0 did not mark exported tables as safe to replace. The export's report shows that they are.
        const isExport = earlier.length > 0 && !(await readManifest(path).catch(() => null))?.is_archive;
        if (!isExport) await refuseLosingOnlyCopies(path, scratch, { options: { signal }, canPrune: false });
      }

      const result = await write({ folder, report, scratch });
      const access = { usualMode: (await stat(folder)).mode, isPrivate };
      for (const name of await readdir(folder)) {
        const old = await stat(join(names.parent, name)).catch(() => null);
        await setAccess(join(folder, name), old, access);
      }
      // Flushing a file for each session is slow, and only needed if they replace others.
      if (overwrite) await flushAll(folder);
      // A lone file is replaced in one step. Splits go first, or a crash could leave an old one beside a new one.
      const lone = planned.length === 1 ? planned[0] : null;
      for (const target of targets) {
        for await (const file of filesOf(target)) if (file !== lone) await rm(file, { recursive: true });
        if (target.path !== names.pathOf(names.name)) await rmdir(target.path).catch(() => {});
      }
      await rm(reportPath, { force: true });
      await moveInto(folder, names.parent);
      return result;
    },
    origin,
  );
}

async function refuseKind(path: string, wantsFolder: boolean): Promise<void> {
  const found = await stat(path).catch(() => null);
  if (!found || found.isDirectory() === wantsFolder) return;
  const problem = wantsFolder ? 'is a file, and this export is a folder' : 'is a folder, and this export is a file';
  throw new TracetabError('OUTPUT_EXISTS', `${path} ${problem}. Move it, or choose another output.`);
}

async function refuseAny(target: Target): Promise<void> {
  for await (const file of filesOf(target)) {
    const problem = `${target.path} already ${file === target.path ? 'exists' : 'holds an export or a dataset'}`;
    throw new TracetabError('OUTPUT_EXISTS', `${problem}. Use --overwrite to replace it, or choose another output.`);
  }
}

async function earlierTargets(names: OutputNames): Promise<Target[]> {
  const text = await readFile(names.pathOf(names.beside('report.json')), 'utf8').catch(() => '');
  const { format, files, sideFiles } = obj(tryParse(text));
  const data = objects(files).flatMap(({ path }) => (typeof path === 'string' && names.owns(path) ? path : []));
  const card = list(sideFiles).includes(names.card) ? [names.card] : [];
  return [...data, ...card].map((path) => ({ path: names.pathOf(path), hasTables: format === 'tables' }));
}

async function* filesOf({ path, hasTables }: Target): AsyncGenerator<string> {
  const found = await stat(path).catch(() => null);
  if (!found) return;
  if (!found.isDirectory()) return yield path;
  for await (const { name } of await opendir(path)) {
    if (/\.(?:atif\.json|sts\.jsonl)$/.test(name) || (hasTables && DATASET_FILES.includes(name)))
      yield join(path, name);
  }
}

async function moveInto(from: string, to: string): Promise<void> {
  for await (const entry of await opendir(from)) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory() && (await stat(target).catch(() => null))) await moveInto(source, target);
    else {
      await renameWhenFree(source, target).catch(async (error) => {
        // An output folder can be a mount, or a link to another disk.
        if (systemCode(error) !== 'EXDEV') throw error;
        await cp(source, target, { recursive: true });
      });
    }
  }
}

/** The place of a staged file, with its folder made. */
export async function staged(stage: Stage, path: string): Promise<string> {
  const place = join(stage.folder, path);
  await mkdir(dirname(place), { recursive: true });
  return place;
}
