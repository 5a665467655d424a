// The configs and splits that a dataset's card declares, by the rules of the `datasets` library.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import picomatch from 'picomatch';
import { parseDocument } from 'yaml';
import { obj } from '../../decode/values.js';
import { HubFailure } from '../../hub/failure.js';
import { splitCard } from '../../hub/front-matter.js';
import { isObject, type JsonObject } from '../../read/json.js';
import type { Subset } from '../input.js';

interface Config {
  name: string;
  folder: string;
  files: { split: string; glob: string }[];
}

interface Declared extends Subset {
  globs: string[];
}

export interface Subsets {
  /** The first of the chosen subsets that holds the file, in the card's order. */
  of(path: string): Subset | undefined;
  /** Changes whenever `of` may. Undefined if the card declares nothing. */
  digest: string | undefined;
}

/** Where a config names no files, these words in a path name its split. */
const SPLIT_WORDS = {
  train: /(?:^|[-._ \d/])(?:train|training)[-._ \d/]/,
  validation: /(?:^|[-._ \d/])(?:validation|valid|dev|val)[-._ \d/]/,
  test: /(?:^|[-._ \d/])(?:test|testing|eval|evaluation)[-._ \d/]/,
};
const SHARD = /^data\/([\w.]+)-\d{5}-of-\d{5}/;

/** `asked` holds `CONFIG` or `CONFIG/SPLIT`. With none, all are chosen. */
export function subsetsIn(card: string, paths: readonly string[], asked: readonly string[]): Subsets {
  const configs = configsIn(card);
  const declared = configs.flatMap((config) => splitsOf(config, paths));
  const isNamed = (name: string, { config, split }: Subset) => name === config || name === `${config}/${split}`;
  const absent = asked.find((name) => !declared.some((subset) => isNamed(name, subset)));
  if (absent !== undefined) throw new HubFailure('INPUT_NOT_FOUND', `it has no subset ${absent}. ${listOf(declared)}`);

  const chosen = declared
    .filter((subset) => !asked.length || asked.some((name) => isNamed(name, subset)))
    .map(({ globs, ...subset }) => ({ subset, holds: matcherOf(globs) }));
  const of = (path: string) => chosen.find(({ holds }) => holds(path))?.subset;
  if (asked.length && !paths.some(of))
    throw new HubFailure('INPUT_NOT_FOUND', `it has none of the files that its card names for ${asked.join(', ')}`);
  const rules = JSON.stringify([configs, chosen.map(({ subset }) => subset)]);
  return { of, digest: chosen.length ? createHash('sha256').update(rules).digest('hex').slice(0, 12) : undefined };
}

function listOf(declared: readonly Subset[]): string {
  if (!declared.length) return 'Its card declares no configs, so choose files with --include';
  const splits = new Map<string, string[]>();
  for (const { config, split } of declared) splits.set(config, [...(splits.get(config) ?? []), split]);
  const list = [...splits].map(([config, names]) => `${config} (${names.join(', ')})`).join(', ');
  return `Give --subset CONFIG or CONFIG/SPLIT, from: ${list}`;
}

function configsIn(card: string): Config[] {
  // In the failsafe schema every value is text, so a config may be called `1.10`.
  const document = parseDocument(splitCard(card).yaml, { schema: 'failsafe', merge: true, uniqueKeys: false });
  let fields: JsonObject;
  try {
    fields = document.errors.length ? {} : obj(document.toJS());
  } catch {
    // Its aliases expand too far.
    return [];
  }
  // Older cards describe the splits of their one config, and leave its files to be found by name.
  const described = obj(fields.dataset_info).splits ? fields.dataset_info : [];
  return [fields.configs ?? described]
    .flat()
    .filter(isObject)
    .map(({ config_name, data_dir, data_files }) => ({
      name: texts(config_name)[0] ?? 'default',
      folder: texts(data_dir)[0] ?? '',
      files: [data_files].flat().flatMap(filesIn),
    }));
}

/** An item of `data_files` is a glob, `{split, path}`, or a mapping from splits to paths. */
function filesIn(item: unknown): Config['files'] {
  const splits = !isObject(item)
    ? { train: item }
    : 'path' in item
      ? { [`${item.split ?? 'train'}`]: item.path }
      : item;
  return Object.entries(splits).flatMap(([split, globs]) => texts(globs).map((glob) => ({ split, glob })));
}

function texts(value: unknown): string[] {
  return [value].flat().filter((item): item is string => typeof item === 'string' && item !== '');
}

function splitsOf({ name, folder, files }: Config, paths: readonly string[]): Declared[] {
  const inFolder = (path: string) => posix.join('/', folder, path).slice(1);
  const root = inFolder('./');
  const named = files.length
    ? files
    : filesByName(paths.flatMap((path) => (path.startsWith(root) ? path.slice(root.length) : [])));
  const splits = new Map<string, string[]>();
  for (const { split, glob } of named)
    if (!splits.get(split)?.push(inFolder(glob))) splits.set(split, [inFolder(glob)]);
  return [...splits].map(([split, globs]) => ({ config: name, split, globs }));
}

function filesByName(paths: readonly string[]): Config['files'] {
  const byWord = (path: string) => Object.entries(SPLIT_WORDS).find(([, words]) => words.test(path))?.[0];
  for (const splitOf of [(path: string) => SHARD.exec(path)?.[1], byWord]) {
    const files = paths.flatMap((glob) => texts(splitOf(glob)).map((split) => ({ split, glob })));
    if (files.length) return files;
  }
  return [{ split: 'train', glob: '**' }];
}

/** A card may list thousands of files by name, so only real patterns are tried one by one. */
function matcherOf(globs: readonly string[]): (path: string) => boolean {
  const names = new Set(globs);
  // Python's globs know only `*`, `?` and `[...]`.
  const patterns = globs.filter((glob) => /[*?[]/.test(glob)).map((glob) => glob.replace(/[(){}|+@\\]/g, '\\$&'));
  const matches = picomatch(patterns, { nonegate: true, posix: true });
  return (path) => names.has(path) || matches(path);
}
