import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import { allRows, using } from './datasets';

export const rowsIn = (folder) => using(folder, allRows);

/** Compares row by row, so that a failure shows the few values that differ and not two whole tables. */
export async function expectSameRows(folder, reference) {
  const [found, wanted] = [await rowsIn(folder), await rowsIn(reference)];
  expect(wanted.events.length).toBeGreaterThan(0);
  const differences = Object.keys(wanted).flatMap((table) => {
    const keyOf = (row) => [table, row.source_file, row.session_id, row.seq].filter((part) => part != null).join(' ');
    const [ours, theirs] = [found, wanted].map((rows) => new Map(rows[table].map((row) => [keyOf(row), row])));
    return [...new Set([...ours.keys(), ...theirs.keys()])].flatMap((key) => {
      const [a, b] = [ours.get(key), theirs.get(key)];
      if (!a || !b) return `${key} is ${a ? 'extra' : 'missing'}`;
      const columns = Object.keys(b).filter((name) => !isDeepStrictEqual(a[name], b[name]));
      return columns.map((name) => `${key}: ${name} is ${a[name]}, not ${b[name]}`);
    });
  });
  expect(differences.slice(0, 20)).toEqual([]);
  const sizes = (tables) => Object.values(tables).map((rows) => rows.length);
  expect(sizes(found)).toEqual(sizes(wanted));
  return wanted;
}
