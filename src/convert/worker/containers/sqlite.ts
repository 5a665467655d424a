import { existsSync, lstatSync, mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Catalog } from '../../../decode/catalog.js';
import type { Database, Found, StoredSessions } from '../../../decode/database.js';
import { messageOf } from '../../../errors.js';
import { DamagedData, NotText } from '../../../read/unpack.js';
import type { Container, ContainerContext } from './container.js';
import { Connection } from './sqlite-connection.js';
import { copyDatabase } from './sqlite-copy.js';
import { isSqliteError } from './sqlite-driver.js';

/** libsql frees a query's memory only when the event loop turns. */
const ROWS_PER_TURN = 200;

export const sqlite: Container = {
  starts: (head) => head.startsWith('SQLite format 3\0'),
  async *rows(path, context) {
    try {
      yield* readCopy(path, context);
    } catch (error) {
      throw isSqliteError(error) ? new DamagedData(`an SQLite database that cannot be read: ${advice(error)}`) : error;
    }
  },
};

async function* readCopy(path: string, context: ContainerContext): AsyncGenerator<Found> {
  const wal = await walOf(path, context);
  await context.companion('-shm');
  // Other programs' databases are not worth copying. With a WAL, though, the main file may not have its tables yet.
  if (!existsSync(wal)) await refuseIfForeign(path, context.catalog);
  const folder = mkdtempSync(join(context.scratch, 'store-'));
  let connection: Connection | undefined;
  try {
    copyDatabase(path, wal, join(folder, 'copy.db'));
    connection = await Connection.open(join(folder, 'copy.db'));
    const { name, sessions } = recognize(connection, context.catalog);
    const ids = sessions.sessionIds();
    if (!ids.length) throw new NotText(`${name} with no messages yet`);
    yield* recordsOf(sessions, ids);
  } finally {
    connection?.close();
    // Windows keeps the file open until its statements are collected. It then goes with the scratch folder.
    await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}

/** A download cache keeps the WAL beside its link to the store. SQLite keeps it beside the link's target. */
async function walOf(path: string, { companion, use }: ContainerContext): Promise<string> {
  const beside = await companion('-wal');
  if (existsSync(beside) || !lstatSync(path).isSymbolicLink()) return beside;
  const wal = `${realpathSync(path)}-wal`;
  use(wal);
  return wal;
}

async function* recordsOf(sessions: StoredSessions, ids: readonly string[]): AsyncGenerator<Found> {
  let rows = 0;
  for (const id of ids) {
    try {
      for (const row of sessions.session(id)) {
        yield row;
        if (++rows % ROWS_PER_TURN === 0) await setImmediate();
      }
    } catch (error) {
      if (!isSqliteError(error)) throw error;
      yield `session ${id} cannot be read to its end: ${advice(error)}`;
    }
  }
}

async function refuseIfForeign(path: string, catalog: Catalog): Promise<void> {
  const connection = await Connection.peek(path);
  try {
    recognize(connection, catalog);
  } finally {
    connection.close();
  }
}

/** Asks each agent whether the database is its own. */
function recognize(database: Database, { sqliteStores }: Catalog): { name: string; sessions: StoredSessions } {
  for (const store of sqliteStores) {
    const sessions = store.open(database);
    if (sessions) return { name: store.name, sessions };
  }
  throw new NotText(`an SQLite database without ${sqliteStores.map(({ tables }) => tables).join(' or ')}`);
}

const advice = (error: unknown) => `${messageOf(error)}; copy it again with its -wal file, or try sqlite3's .recover`;
