// libsql has no build for some systems, such as Windows on Arm. Node's own SQLite, which Node 20 lacks, serves there.
import { systemCode } from '../../../errors.js';
import { Unusable } from '../../../read/expansion.js';

/** What the two have in common. */
export interface Driver {
  prepare(sql: string): Statement;
  exec(sql: string): unknown;
  close(): unknown;
}

export interface Statement {
  iterate(...parameters: (string | number)[]): Iterable<Record<string, unknown>>;
}

type Constructor = new (path: string) => Driver;

let loading: Promise<Constructor | undefined> | undefined;

export async function openDatabase(path: string): Promise<Driver> {
  loading ??= import('libsql').then(
    (libsql) => libsql.default as unknown as Constructor,
    () => (process.getBuiltinModule('node:sqlite') as { DatabaseSync: Constructor } | undefined)?.DatabaseSync,
  );
  const Database = await loading;
  if (Database) return new Database(path);
  const system = `${process.platform} ${process.arch}`;
  throw new Unusable(`an SQLite database, and libsql does not load on ${system}. Use Node 22.16 or later`);
}

export const isSqliteError = (error: unknown) => /^(?:ERR_)?SQLITE_/.test(systemCode(error) ?? '');
