// Every query on an OpenCode store. The file also holds credentials and accounts: only the tables named here are read.
import { type Database, type Found, number, type Row, type SqliteStore, text } from '../../decode/database.js';
import { isObject, type JsonObject, tryParse } from '../../read/json.js';

const NEEDED_COLUMNS = {
  session: ['id', 'directory'],
  session_v2: ['id'],
  message: ['id', 'session_id', 'time_created', 'data'],
  part: ['id', 'message_id', 'data'],
  session_message: ['id', 'session_id', 'type', 'seq', 'time_created', 'data'],
};
type Table = keyof typeof NEEDED_COLUMNS;

const SESSION_TEXTS = ['parent_id', 'directory', 'title', 'version', 'revert', 'fork_session_id', 'fork_boundary'];

const MESSAGES = `
  SELECT ${text('id')}, ${number('time_created')}, ${text('data')} FROM message m
  WHERE session_id = ? ORDER BY m.time_created, m.id`;
const PARTS = `SELECT ${text('id')}, ${text('data')} FROM part p WHERE message_id = ? ORDER BY p.id`;
const MESSAGES_V2 = `
  SELECT ${text('id')}, ${text('type')}, ${number('seq')}, ${number('time_created')}, ${text('data')}
  FROM session_message m WHERE session_id = ? ORDER BY m.seq`;

const LATEST = `SELECT ${number('max(time_created)', 'time')} FROM message WHERE session_id = ?`;
/** Late 1.x releases already note a change of model or agent in the new table. */
const LATEST_V2 = `
  SELECT ${number('max(time_created)', 'time')} FROM session_message
  WHERE session_id = ? AND type NOT LIKE '%-switched'`;

/** A fork's copies keep their `seq`. Its boundary names a message of the original, which it copied or stopped before. */
const LAST_COPIED = `
  SELECT ${number('coalesce(max(m.seq), -1)', 'seq')} FROM session_message boundary
  LEFT JOIN session_message m ON m.session_id = boundary.session_id AND m.seq <= boundary.seq - ?
  WHERE boundary.id = ? GROUP BY boundary.id`;

export const sqlite: SqliteStore = {
  name: 'an OpenCode store',
  tables: "OpenCode's session and message tables",
  open(database) {
    const tables = new Tables(database);
    return tables.areOpenCodes ? tables : null;
  },
};

class Tables {
  private readonly columns = new Map<Table, string[]>();
  private readonly isKilo: boolean;

  constructor(private readonly database: Database) {
    for (const [table, needed] of Object.entries(NEEDED_COLUMNS)) {
      const columns = database.columns(table);
      if (needed.every((column) => columns.includes(column))) this.columns.set(table as Table, columns);
    }
    if (!this.columns.has('part')) this.columns.delete('message');
    this.isKilo = database.columns('kilo_board').length > 0;
  }

  get areOpenCodes(): boolean {
    const has = (table: Table) => this.columns.has(table);
    return (has('session') || has('session_v2')) && (has('message') || has('session_message'));
  }

  /** The sessions that have messages. */
  sessionIds(): string[] {
    const ids = new Set<string>();
    if (this.columns.has('message')) this.database.ensureIndex('part', 'message_id');
    for (const table of ['message', 'session_message'] as const) {
      if (!this.columns.has(table)) continue;
      this.database.ensureIndex(table, 'session_id');
      const sql = `SELECT ${text('session_id', 'id')} FROM ${table} GROUP BY session_id`;
      for (const { id } of this.database.rows(sql)) ids.add(String(id));
    }
    return [...ids].sort();
  }

  /** An upgrade copies a session into the 2.x tables and freezes the old ones, so only the later copy is read. */
  *session(id: string): Generator<Found> {
    const latest = this.latest('message', LATEST, id);
    if (this.latest('session_message', LATEST_V2, id) < latest) {
      yield { opencodeSession: this.header(id, ['session', 'session_v2']) };
      yield* this.firstGeneration(id);
    } else if (this.columns.has('session_message')) {
      yield { opencodeSession: { ...this.header(id, ['session_v2', 'session']), upgradedAfter: latest } };
      for (const row of this.database.rows(MESSAGES_V2, id)) {
        const message = parsed('message', row);
        yield isObject(message) ? { opencodeMessage: { ...message, type: row.type, seq: row.seq } } : message;
      }
    }
  }

  private *firstGeneration(id: string): Generator<Found> {
    for (const row of this.database.rows(MESSAGES, id)) {
      const parts = [...this.database.rows(PARTS, String(row.id))].map((part) => parsed('part', part));
      yield* parts.filter((part) => !isObject(part));
      const info = parsed('message', row);
      yield isObject(info) ? { opencodeMessage: { info, parts } } : info;
    }
  }

  private latest(table: Table, sql: string, id: string): number {
    return Number((this.columns.has(table) ? this.database.row(sql, id)?.time : null) ?? -1);
  }

  /** The session's row from the first of `tables` that has one, in the shape of an export's `info`. */
  private header(id: string, tables: readonly Table[]): JsonObject {
    const [row = {}] = tables.flatMap((table): Row[] => {
      const columns = this.columns.get(table);
      if (!columns) return [];
      const selected = SESSION_TEXTS.filter((name) => columns.includes(name)).map((name) => text(name));
      const created = number(columns.includes('time_created') ? 'time_created' : 'NULL', 'created');
      return [...this.database.rows(`SELECT ${[created, ...selected].join(', ')} FROM ${table} WHERE id = ?`, id)];
    });
    return {
      id,
      isKilo: this.isKilo,
      parentID: row.parent_id,
      directory: row.directory,
      title: row.title,
      version: row.version,
      time: { created: row.created },
      revert: tryParse(String(row.revert)),
      fork: row.fork_session_id && { sessionID: row.fork_session_id, lastSeq: this.lastCopied(row.fork_boundary) },
    };
  }

  private lastCopied(column: Row[string] | undefined): unknown {
    if (!column || !this.columns.has('session_message')) return null;
    const boundary = tryParse(String(column)) ?? column;
    const { type, messageID } = isObject(boundary) ? boundary : { type: 'through', messageID: boundary };
    if (typeof messageID !== 'string') return null;
    return this.database.row(LAST_COPIED, type === 'before' ? 1 : 0, messageID)?.seq;
  }
}

/** A row's `data` leaves out what its columns hold. */
function parsed(kind: string, { id, time_created, data }: Row): Found {
  const value = tryParse(String(data));
  if (!isObject(value)) return `${kind} ${id} does not hold a JSON object`;
  if (time_created) value.time ??= { created: time_created };
  value.id = id;
  return value;
}
