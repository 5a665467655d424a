import { pathToFileURL } from 'node:url';
import { type Database, type Row, text } from '../../../decode/database.js';
import { type Driver, openDatabase, type Statement } from './sqlite-driver.js';

/**
 * A connection that reads text as bytes: libsql ends the whole process when a text value is not valid UTF-8.
 * So every query selects its text columns through `text()`.
 */
export class Connection implements Database {
  private readonly statements = new Map<string, Statement>();

  private constructor(private readonly database: Driver) {}

  static async open(path: string): Promise<Connection> {
    return new Connection(await openDatabase(path));
  }

  /** Opens a file without its WAL, and without locking it or creating anything beside it. */
  static peek(path: string): Promise<Connection> {
    return Connection.open(`${pathToFileURL(path).href}?mode=ro&immutable=1`);
  }

  *rows(sql: string, ...parameters: (string | number)[]): Generator<Row> {
    const statement = this.statements.get(sql) ?? this.database.prepare(sql);
    this.statements.set(sql, statement);
    for (const row of statement.iterate(...parameters)) {
      for (const key in row) {
        const value = row[key];
        if (value instanceof ArrayBuffer || value instanceof Uint8Array)
          row[key] = Buffer.from(value as Uint8Array).toString();
      }
      yield row as Row;
    }
  }

  row(sql: string, ...parameters: (string | number)[]): Row | undefined {
    return [...this.rows(sql, ...parameters)][0];
  }

  columns(table: string): string[] {
    const sql = `
      SELECT ${text('c.name', 'name')} FROM sqlite_schema t, pragma_table_info(t.name) c
      WHERE t.type = 'table' AND t.rootpage > 0 AND t.name = ?`;
    return [...this.rows(sql, table)].map(({ name }) => String(name));
  }

  /** A store that was trimmed for sharing may have lost its indexes, and each look-up would read the whole table. */
  ensureIndex(table: string, column: string): void {
    const sql = 'SELECT 1 FROM pragma_index_list(?) l, pragma_index_info(l.name) c WHERE c.seqno = 0 AND c.name = ?';
    if (!this.row(sql, table, column)) this.database.exec(`CREATE INDEX tracetab_${table} ON ${table} (${column})`);
  }

  close(): void {
    this.statements.clear();
    this.database.close();
  }
}
