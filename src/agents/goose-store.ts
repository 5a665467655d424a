// Every query on goose's `sessions.db`. It gives the records of the JSONL form: a header, and then each message.
import { type Found, hasColumns, type SqliteStore, selectList, sessionIdsIn } from '../decode/database.js';
import { tryParse } from '../read/json.js';

const SESSION_TEXTS =
  'working_dir name description created_at session_type parent_session_id provider_name model_config_json';
const TOTALS = ['input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens', 'cost'];

export const store: SqliteStore = {
  name: 'a goose store',
  tables: "goose's sessions and messages",
  open(database) {
    if (!hasColumns(database, 'sessions', 'id', 'working_dir')) return null;
    if (!hasColumns(database, 'messages', 'id', 'session_id', 'role', 'content_json', 'created_timestamp')) return null;
    const totals = TOTALS.map((name) => `accumulated_${name}`);
    const header = `SELECT ${selectList(database, 'sessions', SESSION_TEXTS.split(' '), totals)} FROM sessions WHERE id = ?`;
    const texts = ['message_id', 'role', 'content_json', 'metadata_json'];
    const messages = `
      SELECT ${selectList(database, 'messages', texts, ['id', 'created_timestamp'])}
      FROM messages m WHERE session_id = ? ORDER BY m.id`;
    return {
      sessionIds: () => sessionIdsIn(database, 'messages', 'id'),
      *session(id): Generator<Found> {
        const row = database.row(header, id);
        yield {
          description: null,
          ...row,
          id,
          working_dir: row?.working_dir ?? '',
          model_config: row?.model_config_json,
          isStored: true,
        };
        for (const message of database.rows(messages, id)) {
          const { message_id, role, created_timestamp: created, metadata_json: metadata } = message;
          const content = tryParse(String(message.content_json));
          yield Array.isArray(content)
            ? { id: message_id, role, created, content, metadata }
            : `message ${message.id} does not hold a JSON list`;
        }
      },
    };
  },
};
