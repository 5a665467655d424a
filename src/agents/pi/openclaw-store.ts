// Every query on an OpenClaw store. The file also holds credentials and memories: only the tables named here are read.
import {
  type Database,
  type Found,
  hasColumns,
  type Row,
  type SqliteStore,
  selectList,
  sessionIdsIn,
  text,
} from '../../decode/database.js';
import { obj, time } from '../../decode/values.js';
import { DamagedData, tooLarge, Unusable } from '../../read/expansion.js';
import { isObject, type JsonObject, tryParse } from '../../read/json.js';
import { unzstdWhole } from '../../read/zstd.js';

/** OpenClaw compresses no entry above 4 MiB. */
const MAX_UNPACKED_BYTES = 64 * 2 ** 20;

const RUNTIME_EVENTS = `
  SELECT ${text('event_json')} FROM trajectory_runtime_events e
  WHERE session_id = ? AND instr(e.event_json, ?) ORDER BY seq`;

/** A key names a conversation, which gets a new session at each reset. */
const SPAWNER = `
  SELECT ${text('parent.session_id', 'id')} FROM session_windows child
  JOIN session_windows parent ON parent.session_key = child.spawned_by AND parent.created_at <= child.created_at
  WHERE child.session_id = ? ORDER BY parent.created_at DESC LIMIT 1`;

export const store: SqliteStore = {
  name: 'an OpenClaw store',
  tables: "OpenClaw's transcript_events",
  open: (database) =>
    hasColumns(database, 'transcript_events', 'session_id', 'seq', 'event_json', 'created_at')
      ? new Tables(database)
      : null,
};

class Tables {
  private readonly entries: string;
  private readonly hasRuntime: boolean;
  private readonly hasWindows: boolean;
  private archived = new Set<string>();

  constructor(private readonly database: Database) {
    const packed = hasColumns(database, 'transcript_events', 'event_zstd') ? 'hex(event_zstd)' : 'NULL';
    this.entries = `
      SELECT ${selectList(database, 'transcript_events', ['event_json'], ['seq'])}, ${packed} AS packed
      FROM transcript_events e WHERE session_id = ? ORDER BY e.seq`;
    this.hasRuntime = hasColumns(database, 'trajectory_runtime_events', 'session_id', 'seq', 'event_json');
    this.hasWindows = hasColumns(database, 'session_windows', 'session_id', 'session_key', 'spawned_by', 'created_at');
  }

  sessionIds(): string[] {
    const { database } = this;
    if (this.hasRuntime) database.ensureIndex('trajectory_runtime_events', 'session_id');
    if (hasColumns(database, 'session_transcript_cold_archives', 'session_id'))
      this.archived = new Set(sessionIdsIn(database, 'session_transcript_cold_archives', 'session_id'));
    return [...new Set([...sessionIdsIn(database, 'transcript_events', 'created_at'), ...this.archived])];
  }

  /** The header, and then the entries with the end of each attempt among them. */
  *session(id: string): Generator<Found> {
    if (this.archived.has(id)) yield `session ${id} is in cold storage; open it in OpenClaw to bring it back`;
    const attempts = Array.from(this.runtime(id, 'model.completed'), summaryOf).reverse();
    let hasBegun = false;
    for (const row of this.database.rows(this.entries, id)) {
      const entry = entryOf(row);
      if (!isObject(entry)) {
        yield `entry ${row.seq} of session ${id} ${entry}`;
        continue;
      }
      const isHeader = entry.type === 'session';
      if (!hasBegun) yield { openclawSession: { ...(isHeader && entry), id, ...this.factsOf(id) } };
      hasBegun = true;
      while (beginsAfter(entry, attempts.at(-1))) yield { openclawAttempt: attempts.pop() };
      if (!isHeader) yield { openclawEntry: entry };
    }
    while (hasBegun && attempts.length) yield { openclawAttempt: attempts.pop() };
  }

  private factsOf(id: string): JsonObject {
    const versions = Array.from(this.runtime(id, 'trace.metadata'), ({ data }) => obj(obj(data).harness).version);
    return { release: versions[0], spawner: this.hasWindows ? this.database.row(SPAWNER, id)?.id : null };
  }

  private *runtime(id: string, type: string): Generator<JsonObject> {
    if (!this.hasRuntime) return;
    for (const row of this.database.rows(RUNTIME_EVENTS, id, `"${type}"`)) {
      const event = obj(tryParse(String(row.event_json)));
      if (event.type === type) yield event;
    }
  }
}

/** An attempt's record repeats the whole conversation. Only the last message of one that was cut short can be news. */
function summaryOf({ ts, data }: JsonObject): JsonObject {
  const { aborted, externalAbort, timedOut, stopReason, usage, messagesSnapshot } = obj(data);
  const last = obj(Array.isArray(messagesSnapshot) ? messagesSnapshot.at(-1) : null);
  const cut = last.stopReason === 'error' || last.stopReason === 'aborted' ? last : null;
  return { ts, aborted, externalAbort, timedOut, stopReason, usage, cut };
}

/** An attempt's last entries can be written after its end, so it lasts until a prompt or a request that began later. */
function beginsAfter(entry: JsonObject, attempt: JsonObject | undefined): boolean {
  const { role, timestamp } = obj(entry.message);
  if (!attempt || (role !== 'user' && role !== 'assistant')) return false;
  const began = (role === 'assistant' ? time(timestamp) : null) ?? time(entry.timestamp);
  return (began ?? 0) > (time(attempt.ts) ?? 0);
}

function entryOf({ event_json, packed }: Row): Found {
  try {
    const entry = tryParse(packed ? unpacked(String(packed)) : String(event_json));
    return isObject(entry) ? entry : 'does not hold a JSON object';
  } catch (error) {
    if (error instanceof DamagedData || error instanceof Unusable) return `cannot be unpacked: ${error.message}`;
    throw error;
  }
}

function unpacked(hex: string): string {
  const pieces: Buffer[] = [];
  let bytes = 0;
  for (const piece of unzstdWhole(Buffer.from(hex, 'hex'))) {
    bytes += piece.length;
    if (bytes > MAX_UNPACKED_BYTES) throw tooLarge(MAX_UNPACKED_BYTES);
    pieces.push(Buffer.from(piece));
  }
  return Buffer.concat(pieces).toString();
}
