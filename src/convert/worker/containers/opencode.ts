import { existsSync, lstatSync, mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { messageOf, systemCode } from '../../../errors.js';
import type { JsonObject } from '../../../read/json.js';
import { DamagedData, NotText } from '../../../read/unpack.js';
import type { Container, ContainerContext } from './container.js';
import { Tables } from './opencode-tables.js';
import { Sqlite } from './sqlite.js';
import { copyDatabase } from './sqlite-copy.js';

/** libsql frees a query's memory only when the event loop turns. */
const ROWS_PER_TURN = 200;

export const opencodeSqlite: Container = {
  magic: 'SQLite format 3\0',
  async *rows(path, context) {
    try {
      yield* readCopy(path, context);
    } catch (error) {
      throw isSqliteError(error) ? new DamagedData(`an SQLite database that cannot be read: ${advice(error)}`) : error;
    }
  },
};

async function* readCopy(path: string, context: ContainerContext): AsyncGenerator<JsonObject | string> {
  const wal = await walOf(path, context);
  await context.companion('-shm');
  // Other programs' databases are not worth copying. With a WAL, though, the main file may not have its tables yet.
  if (!existsSync(wal)) await refuseIfForeign(path);
  const folder = mkdtempSync(join(context.scratch, 'store-'));
  let sqlite: Sqlite | undefined;
  try {
    copyDatabase(path, wal, join(folder, 'copy.db'));
    sqlite = await Sqlite.open(join(folder, 'copy.db'));
    const tables = tablesOf(sqlite);
    const ids = tables.sessionIds();
    if (!ids.length) throw new NotText('an OpenCode store with no messages yet');
    yield* sessionsOf(tables, ids);
  } finally {
    sqlite?.close();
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

async function* sessionsOf(tables: Tables, ids: readonly string[]): AsyncGenerator<JsonObject | string> {
  let rows = 0;
  for (const id of ids) {
    try {
      for (const row of tables.session(id)) {
        yield row;
        if (++rows % ROWS_PER_TURN === 0) await setImmediate();
      }
    } catch (error) {
      if (!isSqliteError(error)) throw error;
      yield `session ${id} cannot be read to its end: ${advice(error)}`;
    }
  }
}

async function refuseIfForeign(path: string): Promise<void> {
  const sqlite = await Sqlite.peek(path);
  try {
    tablesOf(sqlite);
  } finally {
    sqlite.close();
  }
}

function tablesOf(sqlite: Sqlite): Tables {
  const tables = new Tables(sqlite);
  if (!tables.areOpenCodes) throw new NotText("an SQLite database without OpenCode's session and message tables");
  return tables;
}

const isSqliteError = (error: unknown) => systemCode(error)?.startsWith('SQLITE_') === true;

const advice = (error: unknown) => `${messageOf(error)}; copy it again with its -wal file, or try sqlite3's .recover`;
