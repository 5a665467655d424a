// Exports with a file for each session, ATIF and STS, as the Hub and the `datasets` library need them.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Config } from './publication.js';

export const DOCUMENT = /\.(?:atif\.json|sts\.jsonl)$/;

/** A folder on the Hub holds 10,000 files, and the card and the owner's own need room too. */
const MAX_IN_FOLDER = 9900;

const features = (columns: Record<string, string>) => Object.entries(columns).map(([name, dtype]) => ({ name, dtype }));

/** Left to itself, `datasets` takes ATIF's optional keys from the first file, and STS for Pi logs, losing its calls. */
const COLUMNS: Record<string, Record<string, string>> = {
  atif: {
    schema_version: 'string',
    session_id: 'string',
    trajectory_id: 'string',
    agent: 'json',
    steps: 'json',
    final_metrics: 'json',
    extra: 'json',
  },
  sts: { type: 'string', harness: 'string', id: 'string', name: 'string', message: 'json' },
};

/** Undefined for a format of rows. */
export function documentConfigs(
  format: string,
  parts: readonly { split: string; path: string }[],
): Config[] | undefined {
  const columns = COLUMNS[format];
  if (!columns) return undefined;
  const pattern = format === 'atif' ? '**/*.atif.json' : '**/*.sts.jsonl';
  const splits = Object.fromEntries(parts.map(({ split, path }) => [split, [posix.join(path, pattern)]]));
  // The Hub's viewer shows traces only where it has worked out the columns itself.
  const forViewer = format === 'sts' ? [{ name: 'viewer', splits }] : [];
  return [{ name: 'default', splits, features: features(columns) }, ...forViewer];
}

/** Each file's path below its split's folder on the Hub. Too many are spread over subfolders, by a hash of a name. */
export async function placesOf(folder: string, names: readonly string[]): Promise<Map<string, string>> {
  if (names.length <= MAX_IN_FOLDER) return new Map(names.map((name) => [name, name]));
  // ATIF names a sub-agent's file by a relative path, so it must stay beside its parent's.
  const parents = new Map<string, string>();
  for (const name of names.filter((each) => each.endsWith('.atif.json'))) {
    const text = await readFile(join(folder, name), 'utf8');
    for (const [, child = ''] of text.matchAll(/"trajectory_path":\s*"([^"]+)"/g)) parents.set(child, name);
  }
  const rootOf = (name: string) => {
    const line = new Set([name]);
    for (const each of line) line.add(parents.get(each) ?? each);
    return [...line].at(-1) as string;
  };
  const subfolderOf = (name: string) => createHash('sha256').update(rootOf(name)).digest('hex').slice(0, 2);
  return new Map(names.map((name) => [name, `${subfolderOf(name)}/${name}`]));
}
