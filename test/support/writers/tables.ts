// The same rows, saved in each of the ways that datasets are.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as arrow from 'apache-arrow';
import { startEngine } from '../../../dist/duckdb/engine.js';
import { identifier, literal } from '../../../dist/duckdb/text.js';
import { jsonl, tempFolder } from '../files';

const namesIn = (rows) => [...new Set(rows.flatMap((row) => Object.keys(row)))];
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Lists and objects as JSON text. */
export const flattened = (rows) =>
  rows.map((row) => mapValues(row, (value) => (value && typeof value === 'object' ? JSON.stringify(value) : value)));

/** The type that all these values share: a scalar's name, `[item]`, `{key: type}`, or else `json`. */
function typeOf(all) {
  const values = all.filter((value) => value !== null && value !== undefined);
  const [kind = 'string', other] = new Set(values.map((value) => (Array.isArray(value) ? 'list' : typeof value)));
  if (other) return 'json';
  if (kind === 'list') return [typeOf(values.flat())];
  if (kind !== 'object') return kind;
  // A struct cannot hold an order of keys for each value, nor tell a null from a missing key.
  const shapes = new Set(values.map((value) => `${Object.keys(value)}`));
  const isMessages = values.every((value) => 'role' in value || 'from' in value);
  const fits = isMessages || (shapes.size === 1 && !shapes.has('') && !values.flatMap(Object.values).includes(null));
  return fits ? columnsOf(values) : 'json';
}

const columnsOf = (rows) =>
  Object.fromEntries(namesIn(rows).map((name) => [name, typeOf(rows.map((row) => row[name]))]));

function sqlType(type) {
  if (typeof type === 'string') return { string: 'VARCHAR', number: 'DOUBLE', boolean: 'BOOLEAN', json: 'JSON' }[type];
  if (Array.isArray(type)) return `${sqlType(type[0])}[]`;
  return `STRUCT(${Object.entries(type).map(([name, inner]) => `${identifier(name)} ${sqlType(inner)}`)})`;
}

export async function asParquet(rows) {
  const [from, to] = ['rows.jsonl', 'rows.parquet'].map((name) => join(tempFolder(), name));
  writeFileSync(from, jsonl(rows));
  const columns = Object.entries(columnsOf(rows)).map(([name, type]) => `${literal(name)}: ${literal(sqlType(type))}`);
  const engine = await startEngine({ threads: 1 });
  await engine.connection
    .run(`COPY (FROM read_json(${literal(from)}, columns = {${columns}})) TO ${literal(to)}`)
    .finally(() => engine.close());
  return readFileSync(to);
}

function arrowField(name, type) {
  if (type === 'json')
    return new arrow.Field(name, new arrow.Utf8(), true, new Map([['ARROW:extension:name', 'arrow.json']]));
  if (typeof type === 'string')
    return new arrow.Field(name, new { string: arrow.Utf8, number: arrow.Float64, boolean: arrow.Bool }[type](), true);
  if (Array.isArray(type)) return new arrow.Field(name, new arrow.List(arrowField('item', type[0])), true);
  return new arrow.Field(name, new arrow.Struct(Object.entries(type).map((pair) => arrowField(...pair))), true);
}

function arrowValue(value, type) {
  if (value === null || value === undefined) return null;
  if (typeof type === 'string') return type === 'json' ? JSON.stringify(value) : value;
  if (Array.isArray(type)) return value.map((item) => arrowValue(item, type[0]));
  return mapValues(type, (inner, key) => arrowValue(value[key], inner));
}

/** `kind` is `stream` or `file`. Each batch has two rows. */
export function asArrow(rows, kind = 'stream') {
  const columns = columnsOf(rows);
  const { type } = arrowField('', columns);
  const schema = new arrow.Schema(type.children);
  const batches = [];
  for (let at = 0; at < rows.length; at += 2) {
    const some = rows.slice(at, at + 2).map((row) => arrowValue(row, columns));
    batches.push(new arrow.RecordBatch(schema, arrow.vectorFromArray(some, type).data[0]));
  }
  return arrow.tableToIPC(new arrow.Table(schema, batches), kind);
}

export function asCsv(rows, { delimiter = ',', end = '\n', mark = '', escaper = '"', quotesAll = false } = {}) {
  const names = namesIn(rows);
  const cell = (value) => {
    const text = `${value ?? ''}`;
    const looksTyped = typeof value === 'string' && /^(?:[\d.-]*|true|false)$/.test(value);
    if (!looksTyped && !quotesAll && !/[",;\t\r\n]/.test(text)) return text;
    return `"${text.replace(escaper === '"' ? /"/g : /["\\]/g, `${escaper}$&`)}"`;
  };
  const lines = [names, ...flattened(rows).map((row) => names.map((name) => row[name]))];
  return mark + lines.map((cells) => cells.map(cell).join(delimiter) + end).join('');
}

export const WAYS = {
  JSON: (rows) => JSON.stringify(rows, null, 2),
  'JSONL with JSON strings': (rows) => jsonl(flattened(rows)),
  Parquet: asParquet,
  'Parquet with JSON strings': (rows) => asParquet(flattened(rows)),
  'an Arrow stream': asArrow,
  'an Arrow file with JSON strings': (rows) => asArrow(flattened(rows), 'file'),
  CSV: asCsv,
  'CSV from Excel': (rows) => asCsv(rows, { delimiter: ';', end: '\r\n', mark: '\ufeff' }),
};
