import { realpath } from 'node:fs/promises';
import { basename, join, resolve, sep } from 'node:path';
import type { Gathered, InputSource } from './input.js';

/**
 * `mac/logs` and `ci/logs` give their files the same names, and those may have the same size and time too. Marks the
 * files of each input that an earlier one, which is still there, shares its name with.
 */
export async function markNamesakes({ sources, files }: Gathered, earlier: readonly InputSource[]): Promise<void> {
  const pathsOf = (some: readonly InputSource[]) => some.flatMap(({ name, dataset }) => (dataset ? [] : resolve(name)));
  const realOf = (path: string) => realpath(path).catch(() => null);
  const known = new Set(pathsOf(earlier));
  const byName = new Map([...known].map((path) => [basename(path), path]));
  for (const path of pathsOf(sources)) {
    const other = !known.has(path) && byName.get(basename(path));
    if (!other || [null, await realOf(path)].includes(await realOf(other))) continue;
    for (const file of files) if (join(file.path, sep).startsWith(join(path, sep))) file.isNamesake = true;
  }
}
