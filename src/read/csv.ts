// CSV that has JSON in a column. Like every format it is known by its content.
import { pipeline, Readable } from 'node:stream';
import { type Bytes, peek, pieces } from './bytes.js';
import { type ColumnCheck, withoutNulls } from './cell-values.js';
import type { JsonObject } from './json.js';
import { MAX_RECORD_BYTES } from './object-scanner.js';

/** The first cell of JSON must begin within this, and the columns' types are told from about as much. */
const SAMPLE_BYTES = 16 * 2 ** 20;
const SAMPLE_ROWS = 1000;
const DELIMITERS = [',', ';', '\t', '|'];
/** A line of names with a delimiter among them, or one name above a quoted cell. Logs, which start with a bracket, end here. */
const HEADER =
  /^(?:\xef\xbb\xbf)?(?:[^\0\r\n{}[]{0,200}[,;\t|][^\0\r\n{}]*|"?[\w .-]{1,200}"?(?=[\r\n]+"))(?:[\r\n]|$)/;

export interface CsvDialect {
  delimiter: string;
  /** What stands before a quote inside a quoted cell: another quote, or a backslash as Spark writes it. */
  escape: string;
}

/** The dialect, if the text is CSV with JSON in a cell, and the whole stream. */
export async function findCsv(head: string, bytes: Bytes): Promise<[CsvDialect | undefined, Bytes]> {
  if (!HEADER.test(head)) return [undefined, bytes];
  const [start, whole] = await peek(bytes, SAMPLE_BYTES);
  const header = (/^.*/.exec(start)?.[0] ?? '').replace(/"[^"]*"/g, '');
  const uses = (delimiter: string) => header.split(delimiter).length;
  const delimiter = DELIMITERS.reduce((best, other) => (uses(other) > uses(best) ? other : best));
  const quoted = `[\\r\\n${delimiter}]"(?:\\[\\s*(?:["\\\\]")?)?\\{\\s*\\\\{0,2}(["\\\\])"`;
  const bare = delimiter === '\t' ? '|\\t\\[?\\{"' : '';
  const cell = new RegExp(quoted + bare).exec(start);
  // A program's own output may come before its log.
  const isLog = /^\[?\{\s*"[^"]/m.test(start.slice(0, (cell?.index ?? 0) + 4));
  return [cell && !isLog ? { delimiter, escape: cell[1] ?? '"' } : undefined, whole];
}

interface Cell {
  text: string;
  isQuoted: boolean;
}

type Line = Cell[] | string;

/** Each row as a JSON object, or in its place what is wrong with it. */
export async function* csvRows(
  bytes: Bytes,
  dialect: CsvDialect,
  check?: ColumnCheck,
): AsyncGenerator<JsonObject | string> {
  const lines = cellsIn(bytes, dialect);
  try {
    const { value: header = [] } = await lines.next();
    if (typeof header === 'string') return yield header;
    const names = header.map(({ text }) => text);
    check?.(names);
    const sample: Line[] = [];
    for (let size = 0; size < SAMPLE_BYTES && sample.length < SAMPLE_ROWS; ) {
      const { value, done } = await lines.next();
      if (done) break;
      sample.push(value);
      if (Array.isArray(value)) for (const { text } of value) size += text.length;
    }
    const sound = sample.filter((line): line is Cell[] => Array.isArray(line) && line.length === names.length);
    const readers = readersFor(header, sound);
    const rowOf = (line: Line) => {
      if (typeof line === 'string') return line;
      if (line.length !== names.length) return `a row of ${line.length} cells, where the header has ${names.length}`;
      // The column without a name is the index that pandas writes.
      return withoutNulls(line.flatMap((cell, n) => (names[n] ? [[names[n], readers[n]?.(cell)]] : [])));
    };
    for (const cells of sample.splice(0)) yield rowOf(cells);
    for await (const cells of lines) yield rowOf(cells);
  } finally {
    await lines.return();
  }
}

async function* cellsIn(bytes: Bytes, dialect: CsvDialect): AsyncGenerator<Line, void> {
  const { CsvError, parse } = await import('csv-parse');
  const parser = parse({
    ...dialect,
    bom: true,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_quotes: true,
    relax_column_count: true,
    skip_empty_lines: true,
    max_record_size: MAX_RECORD_BYTES,
    cast: (text, { quoting }): Cell => ({ text, isQuoted: quoting }),
    // An error would end the stream, and take the rows that wait in it along.
    skip_records_with_error: true,
    on_skip: (error) => void parser.push(problemOf(error?.code)),
  });
  try {
    yield* pipeline(Readable.from(pieces(bytes, 2 ** 16)), parser, () => {});
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    yield problemOf(error.code);
  }
}

function problemOf(code: string | undefined): string {
  if (code === 'CSV_MAX_RECORD_SIZE') return `a row of more than ${MAX_RECORD_BYTES / 1e6} MB`;
  return code === 'CSV_QUOTE_NOT_CLOSED' ? 'the file ends in the middle of a row' : 'invalid CSV';
}

function asNumber(cell: string): number | null | undefined {
  if (/^(?:nan|-?inf(?:inity)?)$/i.test(cell)) return null;
  // `007` and `3.10` are names, and a long id would lose digits.
  const isNumber = /^-?(?:0|[1-9]\d*)(?:\.0|\.\d*[1-9])?(?:e[+-]?\d+)?$/i.test(cell) && Math.abs(+cell) < 2 ** 53;
  return isNumber ? Number(cell) : undefined;
}

function asBoolean(cell: string): boolean | undefined {
  return /^(?:true|false)$/i.test(cell) ? cell.length === 4 : undefined;
}

/** CSV has no types. A column has the one that all its first cells have, so that a message of `42` stays text. */
function readersFor(header: readonly Cell[], sample: readonly Cell[][]): ((cell: Cell) => unknown)[] {
  // Quotes mark text, unless the writer puts them around everything.
  const quotesAll = [header, ...sample].every((cells) => cells.every(({ isQuoted }) => isQuoted));
  return header.map((_, n) => {
    const filled = sample.flatMap((cells) => (cells[n]?.text ? cells[n] : []));
    const mayBeTyped = filled.length > 0 && (quotesAll || !filled.some(({ isQuoted }) => isQuoted));
    const read = [asNumber, asBoolean].find(
      (type) => mayBeTyped && filled.every(({ text }) => type(text) !== undefined),
    );
    return ({ text, isQuoted }) => {
      if (!text) return isQuoted && !quotesAll ? '' : null;
      const value = read?.(text);
      return value === undefined ? text : value;
    };
  });
}
