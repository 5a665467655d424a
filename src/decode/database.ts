// How an agent that keeps its sessions in SQLite reads them. The converter opens the file, so decoders do no I/O.
import type { JsonObject } from '../read/json.js';

export type Row = Record<string, string | number | null>;

/** An SQLite file to read. Select every column through `text` or `number`: text that is not UTF-8 crashes the driver. */
export interface Database {
  rows(sql: string, ...parameters: (string | number)[]): Iterable<Row>;
  row(sql: string, ...parameters: (string | number)[]): Row | undefined;
  /** None if there is no such table. */
  columns(table: string): string[];
  /** Makes look-ups by a column fast. The index goes into a private copy of the file. */
  ensureIndex(table: string, column: string): void;
}

export const text = (column: string, name = column) => `CAST(${column} AS BLOB) AS ${name}`;
export const number = (column: string, name = column) => `CAST(${column} AS REAL) AS ${name}`;

/** A record for one of the agent's formats to detect, or what is wrong with a row. */
export type Found = JsonObject | string;

export interface StoredSessions {
  /** The sessions that have messages, in the order in which to read them. */
  sessionIds(): string[];
  session(id: string): Iterable<Found>;
}

export interface SqliteStore {
  /** For messages: what the file is called, with its article, and the tables by which it is known. */
  name: string;
  tables: string;
  /** Null for another program's database. It may get the user's own file, so it calls nothing but `columns`. */
  open(database: Database): StoredSessions | null;
}

/** A select list of those of these columns that a table has. Each release of an agent has added some. */
export function selectList(database: Database, table: string, texts: string[], numbers: string[] = []): string {
  const columns = database.columns(table);
  const has = (name: string) => columns.includes(name);
  return [...texts.filter(has).map((name) => text(name)), ...numbers.filter(has).map((name) => number(name))].join(
    ', ',
  );
}

export function hasColumns(database: Database, table: string, ...needed: string[]): boolean {
  const columns = database.columns(table);
  return needed.every((name) => columns.includes(name));
}

/** The `session_id`s of a table of messages, the oldest first, so that a new session leaves the others in their places. */
export function sessionIdsIn(database: Database, table: string, order: string): string[] {
  database.ensureIndex(table, 'session_id');
  const sql = `SELECT ${text('session_id', 'name')} FROM ${table} GROUP BY session_id ORDER BY min(${order}), session_id`;
  return Array.from(database.rows(sql), ({ name }) => String(name));
}
