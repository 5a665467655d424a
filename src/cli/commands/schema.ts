import { badOption } from '../../errors.js';
import type { Columns } from '../../schema/column.js';
import { TABLE_ROWS, TABLES } from '../../schema/tables.js';
import { VIEW_ROWS, VIEWS } from '../../schema/views.js';
import type { ResultFlags } from '../flags.js';
import { deliver } from '../results.js';
import { GAP, MIN_CUT_WIDTH } from '../table.js';
import { screenWidth, tell } from '../terminal.js';
import { wrap } from '../wrap.js';

type SchemaEntry = [name: string, kind: string, meaning: string];

const RELATIONS = new Map<string, Columns>(Object.entries({ ...TABLES, ...VIEWS }));

export async function run(name: string | undefined, flags: ResultFlags): Promise<void> {
  if (name === undefined) {
    const rows = Object.entries({ ...TABLE_ROWS, ...VIEW_ROWS }).map(
      ([name, meaning]): SchemaEntry => [name, name in TABLES ? 'table' : 'view', meaning],
    );
    await deliver([{ names: ['name', 'kind', 'meaning'], rows: fitted(rows, flags) }], flags);
    if (!flags.format && !flags.output) tell('\nFor the columns of one: tracetab schema <name>');
    return;
  }
  const columns = RELATIONS.get(name);
  if (!columns)
    throw badOption(`No table or view is named "${name}". Choose from: ${[...RELATIONS.keys()].join(', ')}.`);
  const rows = Object.entries(columns).map(([column, [type, meaning]]): SchemaEntry => [column, type, meaning]);
  await deliver([{ names: ['column', 'type', 'meaning'], rows: fitted(rows, flags) }], flags);
}

/** On a screen a long meaning goes on in the rows below, since a table would cut it. */
function fitted(entries: SchemaEntry[], { format = 'table', output }: ResultFlags): SchemaEntry[] {
  const screen = format === 'table' && !output ? screenWidth() : null;
  if (screen === null) return entries;
  const widthOf = (column: 0 | 1) =>
    Math.max('column'.length, ...entries.map((entry) => entry[column].length)) + GAP.length;
  const room = screen - widthOf(0) - widthOf(1);
  if (room < MIN_CUT_WIDTH) return entries;
  return entries.flatMap(([name, kind, meaning]) =>
    wrap(meaning, room).map((line, index): SchemaEntry => (index ? ['', '', line] : [name, kind, line])),
  );
}
