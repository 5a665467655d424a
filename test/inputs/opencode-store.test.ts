import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import Database from 'libsql';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sqlite } from '../../dist/convert/worker/containers/sqlite.js';
import { convert, TraceDataset } from '../../dist/index.js';
import { answer, at, exported, idOf, reply, row, T0, text, tokens, user } from '../agents/opencode/records';
import { catalog } from '../support/decode';
import { logFolder, tempFolder } from '../support/files';
import { readInputs } from '../support/inputs';
import { SLOW } from '../support/slow';

const SESSION = 'id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, version TEXT, time_created INTEGER';
const V1 = `
  CREATE TABLE session (${SESSION});
  CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
  CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, data TEXT);`;
const V2 = `
  CREATE TABLE session_v2 (${SESSION}, fork_session_id TEXT, fork_boundary TEXT);
  CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id TEXT, type TEXT, seq INTEGER, time_created INTEGER, data TEXT);`;
const SECRET = "CREATE TABLE credential (value TEXT); INSERT INTO credential VALUES ('sk-secret');";

const connections = [];
afterAll(() => {
  for (const database of connections) database.close();
});

/** A store whose connection stays open, so that in WAL mode its rows stay in the WAL. */
function createStore(path, schema) {
  mkdirSync(dirname(path), { recursive: true });
  const database = new Database(path);
  connections.push(database);
  database.exec(`PRAGMA synchronous = OFF; ${schema}`);
  const insert = (table, ...values) =>
    database.prepare(`INSERT INTO ${table} VALUES (${values.map(() => '?')})`).run(values);
  return {
    path,
    exec: (sql) => database.exec(sql),
    v1(name, messages, version = '1.19.5') {
      insert('session', idOf(name), null, '/work/app', name, version, T0);
      for (const {
        info: { id, ...data },
        parts,
      } of messages.toReversed()) {
        insert('message', name + id, idOf(name), data.time.created, JSON.stringify(data));
        for (const [n, part] of parts.entries())
          insert('part', name + id + n, name + id, idOf(name), JSON.stringify(part));
      }
    },
    v2(name, messages, { version = '2.2.5', created = T0, from = null, boundary = null } = {}) {
      insert(
        'session_v2',
        idOf(name),
        null,
        '/work/app',
        name,
        version,
        created,
        from && idOf(from),
        boundary && JSON.stringify(boundary),
      );
      for (const [seq, { id, type, ...data }] of [...messages.entries()].reverse()) {
        insert('session_message', name + id, idOf(name), type, seq, data.time.created, JSON.stringify(data));
      }
    },
  };
}

const newStore = (schema) => createStore(join(tempFolder(), 'opencode.db'), schema);
const chat = [user(1, 'Hi 世界'), answer(2, 'Hello')];

async function rowsOf(path) {
  const scratch = tempFolder();
  const rows = [];
  try {
    for await (const found of sqlite.rows(path, { catalog, scratch, use() {}, companion: (suffix) => path + suffix }))
      rows.push(found);
  } finally {
    expect(readdirSync(scratch)).toEqual([]);
  }
  return rows;
}

describe('converting stores', () => {
  let folder = '';
  let dataset: TraceDataset;
  let before = [];
  const contents = () =>
    readdirSync(folder, { recursive: true }).map((name) => [
      name,
      /\.db(-wal)?$/.test(name) && readFileSync(join(folder, name)),
    ]);
  const session = async (name) => (await dataset.rows('FROM sessions WHERE session_id = $1', [idOf(name)]))[0];
  const file = async (name) => (await dataset.rows('FROM files WHERE source_file = $1', [`logs/${name}`]))[0];

  beforeAll(async () => {
    folder = logFolder({ 'z-export.json': exported('live', chat) });
    createStore(join(folder, 'live/opencode.db'), `PRAGMA journal_mode = WAL; ${V1} ${SECRET}`).v1('live', chat);
    createStore(join(folder, 'other.db'), 'CREATE TABLE session (id TEXT); CREATE TABLE message (body TEXT)');

    const upgraded = createStore(join(folder, 'upgraded.db'), V1 + V2);
    const included = tokens(120, 51, { reasoning: 20 });
    upgraded.v1('upgraded', [user(19, 'Old'), answer(20, 'A', included)], '1.1.53');
    const moved = [row(19, 'user', { text: 'Old' }), reply(20, [text('A')], { tokens: included })];
    const later = [
      row(21, 'user', { text: 'New' }),
      reply(22, [text('B')], { tokens: tokens(122, 30, { reasoning: 20 }) }),
    ];
    upgraded.v2('upgraded', [...moved, ...later], { version: '1.1.53' });
    upgraded.v1('unmoved', [user(29, 'Old'), answer(30, 'A')]);
    upgraded.v2('unmoved', [row(31, 'model-switched')]);

    const fresh = createStore(join(folder, 'fresh.db'), V2);
    const turn = (time) => [row(time, 'user', { text: 'Go' }), reply(time + 1, [text('Done')])];
    fresh.v2('origin', [...turn(40), ...turn(42)]);
    const fork = (type, message) => ({ from: 'origin', boundary: { type, messageID: `originmsg_${message}` } });
    fresh.v2('through', [...turn(40), ...turn(50)], fork('through', 41));
    fresh.v2('before', [...turn(40), ...turn(60)], fork('before', 42));
    fresh.v2('undone', [...turn(40), ...turn(70)], { ...fork('through', 99), created: at(69) });

    before = contents();
    dataset = await TraceDataset.fromDir(folder);
  });
  afterAll(() => dataset?.close());

  test('reads rows that are only in the WAL, and changes nothing beside the store', async () => {
    expect(await session('live')).toMatchObject({
      format: 'opencode-sqlite',
      cwd: '/work/app',
      n_turns: 1,
      output_tokens: 10,
    });
    expect(await file('live/opencode.db-wal')).toMatchObject({ status: 'sidecar' });
    expect(await file('live/opencode.db-shm')).toMatchObject({ status: 'sidecar' });
    expect(JSON.stringify(contents()) === JSON.stringify(before)).toBe(true);
  });

  test('reads a WAL that was compressed along with its store', async () => {
    const [store, wal] = ['', '-wal'].map((suffix) =>
      gzipSync(readFileSync(join(folder, `live/opencode.db${suffix}`))),
    );
    const read = async (wal) => (await readInputs(logFolder({ 'a.db.gz': store, 'a.db-wal.gz': wal })))['logs/a.db.gz'];
    expect((await read(wal)).sessions).toMatchObject([{ log_id: idOf('live') }]);
    expect((await read(wal.subarray(0, -20))).reason).toContain('its sidecar a.db-wal.gz: gzip data is cut short');
  });

  test('counts an export beside its store once', async () => {
    expect(await file('z-export.json')).toMatchObject({ status: 'duplicate', duplicate_of: 'logs/live/opencode.db' });
  });

  test("says that another program's database is not OpenCode's", async () => {
    expect(await file('other.db')).toMatchObject({
      status: 'skipped',
      reason: expect.stringMatching(/without .*OpenCode's/),
    });
  });

  test('reads one generation of each session after an upgrade, and it is the later', async () => {
    expect(await session('upgraded')).toMatchObject({ n_turns: 2, input_tokens: 242, output_tokens: 101 });
    expect(await session('unmoved')).toMatchObject({ n_turns: 1, output_tokens: 10 });
  });

  test.each(['through', 'before', 'undone'])('counts nothing that a 2.x fork copied (%s)', async (name) => {
    const lineage = { parent_session_id: idOf('origin'), relation: 'fork', parent_seq: 1 };
    expect(await session(name)).toMatchObject({ ...lineage, n_turns: 1, output_tokens: 10 });
  });
});

test('an update finds the rows of a WAL that was not there before', SLOW, async () => {
  const store = newStore(`PRAGMA journal_mode = WAL; ${V1}`);
  store.v1('a', chat);
  store.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  const input = join(logFolder({ 'opencode.db': readFileSync(store.path) }), 'opencode.db');
  const out = join(tempFolder(), 'out');
  await convert(input, out);
  store.v1('b', [user(5, 'Later')]);
  copyFileSync(`${store.path}-wal`, `${input}-wal`);
  expect(await convert(input, out, { update: true })).toMatchObject({ sessions: 2 });
});

test('finds the WAL beside a link, and beside its target', async () => {
  const store = newStore(`PRAGMA journal_mode = WAL; ${V1}`);
  store.v1('a', chat);
  const [blobs, links] = [tempFolder(), tempFolder()];
  for (const [index, suffix] of ['', '-wal'].entries()) {
    copyFileSync(store.path + suffix, join(blobs, `blob${index}`));
    symlinkSync(join(blobs, `blob${index}`), join(links, `cached.db${suffix}`));
  }
  symlinkSync(store.path, join(links, 'live.db'));
  expect(await rowsOf(join(links, 'cached.db'))).toHaveLength(3);
  expect(await rowsOf(join(links, 'live.db'))).toHaveLength(3);
});

test('creates nothing beside a store in WAL mode that is not in use, whatever its name', async () => {
  const store = newStore(`PRAGMA journal_mode = WAL; ${V1}`);
  store.v1('a', chat);
  store.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  const folder = logFolder({ 'a b%20#é.db': readFileSync(store.path) });
  expect(await rowsOf(join(folder, 'a b%20#é.db'))).toHaveLength(3);
  expect(readdirSync(folder)).toHaveLength(1);
});

/** Overwrites the page that holds `marker`, so that any query which reads it fails. */
function destroyPage(path, marker) {
  const bytes = readFileSync(path);
  const page = bytes.indexOf(marker) & ~4095;
  const copy = join(tempFolder(), 'damaged.db');
  writeFileSync(copy, bytes.fill(7, page, page + 4096));
  return copy;
}

test('never reads the credential table', async () => {
  const store = newStore(V1 + SECRET);
  store.v1('a', chat);
  expect(await rowsOf(destroyPage(store.path, 'sk-secret'))).toEqual(await rowsOf(store.path));
});

test('a damaged page costs the sessions on it', async () => {
  const store = newStore(`${V1} CREATE INDEX by_message ON part (message_id);`);
  for (const name of ['a', 'b', 'c']) store.v1(name, [user(1, `prompt-${name}`.padEnd(3000))]);
  const rows = await rowsOf(destroyPage(store.path, 'prompt-b'));
  expect(rows.filter((found) => found.opencodeMessage)).toHaveLength(2);
  expect(rows).toContainEqual(expect.stringContaining(`session ${idOf('b')} cannot be read`));
});

test('a row that is not JSON is named, and bytes that are not UTF-8 are replaced', async () => {
  const store = newStore(V1);
  store.v1('a', chat);
  store.exec(`UPDATE part SET data = '{' WHERE id = 'amsg_21'; UPDATE session SET title = CAST(x'61ff' AS TEXT)`);
  const rows = await rowsOf(store.path);
  expect(rows).toContain('part amsg_21 does not hold a JSON object');
  expect(rows[0].opencodeSession.title).toBe('a\ufffd');
  expect(rows.filter((found) => found.opencodeMessage)).toHaveLength(2);
});

test('a store that was cut short, or is empty, says so', async () => {
  const store = newStore(V1);
  await expect(rowsOf(store.path)).rejects.toThrow('no messages yet');
  const folder = logFolder({ 'cut.db': readFileSync(store.path).subarray(0, 5000) });
  await expect(rowsOf(join(folder, 'cut.db'))).rejects.toThrow('an SQLite database that cannot be read');
});
