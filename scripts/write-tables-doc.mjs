// Rewrites the column reference in docs/tables.md from the schema. With --check it only fails if that is out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import { TABLE_ROWS, TABLES } from '../dist/schema/tables.js';
import { VIEW_ROWS, VIEWS } from '../dist/schema/views.js';

const PAGE = new URL('../docs/tables.md', import.meta.url);
const MARK = '<!-- Everything below is written by `npm run docs`. -->\n';

const table = (columns) =>
  ['| Column | Type | Meaning |', '| --- | --- | --- |']
    .concat(columns.map(([name, [type, meaning]]) => `| \`${name}\` | ${type} | ${meaning.replaceAll('|', '\\|')} |`))
    .join('\n');

/** A view's columns that come straight from a table are only named. */
function viewColumns(columns) {
  const isFromTable = ([name, column]) => Object.values(TABLES).some((known) => known[name] === column);
  const own = Object.entries(columns).filter((column) => !isFromTable(column));
  const borrowed = Object.entries(columns).filter(isFromTable);
  const names = borrowed.map(([name]) => `\`${name}\``).join(', ');
  return [own.length && table(own), borrowed.length && `From the tables: ${names}.`].filter(Boolean).join('\n\n');
}

const sections = [
  '## Columns',
  ...Object.entries(TABLES).map(
    ([name, columns]) => `### ${name}\n\n${TABLE_ROWS[name]}.\n\n${table(Object.entries(columns))}`,
  ),
  '## Views',
  ...Object.entries(VIEWS).map(([name, columns]) => `### ${name}\n\n${VIEW_ROWS[name]}.\n\n${viewColumns(columns)}`),
];

const old = readFileSync(PAGE, 'utf8');
const page = `${old.slice(0, old.indexOf(MARK) + MARK.length)}\n${sections.join('\n\n')}\n`;
if (!process.argv.includes('--check')) writeFileSync(PAGE, page);
else if (page !== old) {
  console.error('docs/tables.md is out of date. Run: npm run docs');
  process.exitCode = 1;
}
