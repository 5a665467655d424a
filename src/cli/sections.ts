// The parts that an analysis is printed in: a few labelled lines, then tables.

import { grouped } from '../numbers.js';
import { jsonOf } from './json.js';
import type { TableCell } from './lower-bounds.js';
import { TextTable } from './table.js';
import { colors, oneLine, print, screenWidth } from './terminal.js';
import { hanging } from './wrap.js';

export function printResult<T>(result: T, { json }: { json?: boolean }, asText: (result: T) => string): Promise<void> {
  return print(json ? `${jsonOf(result)}\n` : asText(result));
}

/** A list stands for several lines under one label. */
export function facts(lines: Record<string, string | string[]>): string {
  const width = Math.max(...Object.keys(lines).map((label) => label.length)) + 2;
  return Object.entries(lines)
    .map(
      ([label, text]) =>
        `${colors.bold(label.padEnd(width))}${hanging([text].flat().map(oneLine).join('\n'), width, screenWidth())}\n`,
    )
    .join('');
}

export function heading(title: string): string {
  return `\n${colors.bold(colors.cyan(hanging(title, 0, screenWidth())))}\n`;
}

export function andMore(count: number): string {
  return count > 0 ? colors.dim(`and ${grouped(count)} more (see --json)\n`) : '';
}

/** A titled table of the first `limit` items, or nothing if there are none. */
export function section<T>(title: string, items: T[], toRow: (item: T) => Record<string, TableCell>, limit?: number) {
  const records = items.slice(0, limit).map(toRow);
  if (!records[0]) return '';
  const rows = records.map((record) => Object.values(record));
  const table = new TextTable(Object.keys(records[0]), rows, screenWidth());
  const body = table.isTooWide ? table.records(rows).slice(0, -1) : table.header() + table.rows(rows);
  return heading(title) + body + andMore(items.length - rows.length);
}
