// `--map`: where rows that tracetab cannot place keep their parts.
import { invalidValue } from '../errors.js';

const PARTS = ['messages', 'task', 'reward', 'model'] as const;

/** Each is a column's name, or a path such as `info.score`. */
export type ColumnMap = { [Part in (typeof PARTS)[number]]?: string };

/** Takes the flag's text, `messages=COL,task=COL`, or the same as an object. */
export function columnMapOf(map: string | ColumnMap): ColumnMap {
  const pairs =
    typeof map === 'string'
      ? map.split(',').map((pair) => pair.split(/=(.*)/s, 2).map((word) => word.trim()))
      : Object.entries(map);
  const wrong = pairs.find(([part, column]) => !PARTS.some((known) => known === part) || !column);
  if (wrong) throw invalidValue('map', wrong.join('='), `PART=COLUMN, where PART is one of ${PARTS.join(', ')}`);
  return Object.fromEntries(pairs.sort());
}
