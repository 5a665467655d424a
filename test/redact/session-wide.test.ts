import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { tablePaths } from '../../dist/dataset/manifest.js';
import { redactTables } from '../../dist/dataset/redacted-copy.js';
import { DatasetWriter } from '../../dist/dataset/writer.js';
import { convert, TraceDataset } from '../../dist/index.js';
import { createRedactor } from '../../dist/redact/redactor.js';
import { tracetab } from '../support/cli';
import { logFolder, tempFolder } from '../support/files';
import { piSession } from '../support/pi-log';
import { SLOW } from '../support/slow';
import { githubKey, noise } from './fakes';

const [NAME, WORD, THOUGHT, KEY] = ['mkowalczyk', 'Harbor!2931', noise(24), githubKey('cut')];
const ACCOUNT = 'tlindqvist';
const usage = { input: 10, output: 5, cacheRead: 0, cacheWrite: 0 };
const user = (content) => ({ type: 'message', message: { role: 'user', content } });
const reply = (content, stopReason = 'stop') => ({
  type: 'message',
  message: { role: 'assistant', model: 'm', usage, stopReason, content },
});
const said = (text, stopReason?) => reply([{ type: 'text', text }], stopReason);

const log = (id, cwd, entries) => piSession({ id, cwd }, entries, (line) => `2026-03-02T09:00:${10 + line}.000Z`);

// Each value stands alone before the one place that gives it away.
const telling = log('one', `/srv/${NAME}-shop`, [
  { type: 'session_info', name: `Try ${WORD} as ${NAME}` },
  user(`Try ${WORD} or ${THOUGHT} as ${NAME}, or as ${ACCOUNT}.`),
  said('Trying', 'aborted'),
  user(`No, ${encodeURIComponent(WORD)} is for MKOWALCZYK only`),
  reply(
    [
      { type: 'thinking', thinking: `api_key: ${THOUGHT}` },
      { type: 'toolCall', id: 'c1', name: 'bash', arguments: { command: `login\n${NAME}\n${WORD}` } },
    ],
    'toolUse',
  ),
  {
    type: 'message',
    message: {
      role: 'toolResult',
      toolCallId: 'c1',
      toolName: 'bash',
      content: [{ type: 'text', text: `/home/${NAME}/.env:DB_PASSWORD=${WORD}\nROOT_PASSWORD=postgres` }],
    },
  },
  said('Connected to postgres.'),
]);
const other = log('two', '/srv/other', [user(`${'x'.repeat(190)} ${KEY}`), said('Done.')]);

const at = (name) => join(root, name);
let [root, raw] = [];

beforeAll(async () => {
  vi.stubEnv('USER', ACCOUNT);
  root = tempFolder();
  const logs = logFolder({ [`${NAME}/a.jsonl`]: telling, 'b.jsonl': other });
  await convert(logs, at('raw'));
  await convert(logs, at('redacted'), { redact: true, compression: 'none' });
  raw = await TraceDataset.open(at('raw'));
});
afterAll(() => raw?.close());

const leftIn = (text) =>
  [NAME, ACCOUNT, WORD, THOUGHT].filter((value) => text.toLowerCase().includes(value.toLowerCase()));
function textIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return paths.map((path) => (statSync(path).isFile() ? readFileSync(path, 'latin1') : '')).join();
}

async function exported(options) {
  const folder = tempFolder();
  const report = await raw.export(join(folder, options.format === 'sts' ? 'out' : 'out.jsonl'), options);
  return { report, text: textIn(folder) };
}

describe('a value that is found once is hidden all over its session', () => {
  test('in a dataset, where ordinary words stay', () => {
    expect(leftIn(textIn(at('redacted')))).toEqual([]);
    expect(textIn(at('redacted'))).toContain('Connected to postgres.');
  });

  test('whose files still join, and which a second redaction leaves as it is', SLOW, async () => {
    const again = tempFolder();
    await redactTables(tablePaths(at('redacted')), new DatasetWriter({ folder: again, scratch: tempFolder() }, 'none'));
    const dataset = await TraceDataset.open(at('redacted'));
    expect(await dataset.rows('SELECT count(*) AS n FROM sessions JOIN files USING (source_file)')).toEqual([{ n: 2 }]);
    for (const [table, path] of Object.entries(tablePaths(again)))
      expect(await dataset.rows(`FROM '${path}' ORDER BY ALL`)).toEqual(
        await dataset.rows(`FROM ${table} ORDER BY ALL`),
      );
    await dataset.close();
  });

  test.each(['trl', 'openai', 'sharegpt', 'atif', 'sts'])(
    'in %s, even if what gave it away is left out',
    SLOW,
    async (format) => {
      const { text } = await exported({ format, redact: true, thinking: false });
      expect(text).toContain('Connected to postgres.');
      expect(leftIn(text)).toEqual([]);
    },
  );

  test('in a copy of the tables', async () => {
    const folder = join(tempFolder(), 'copy');
    await raw.export(folder, { format: 'tables', redact: true, thinking: false });
    const rows = await raw.rows(`FROM '${folder}/content.parquet'`);
    expect([rows.length, rows.filter(({ thinking }) => thinking), leftIn(JSON.stringify(rows))]).toEqual([8, [], []]);
  });

  test('in interruptions', async () => {
    const list = await raw.interruptions.list();
    expect(list[0].next_prompt).toMatch(/^No, \[SECRET_\w+\] is for \[USER_\w+\] only$/);
    expect(leftIn(JSON.stringify(list))).toEqual([]);
  });

  test("in a report's titles, which are cut afterwards", SLOW, async () => {
    const { stdout } = await tracetab(['report', at('raw'), '--with-text', '--json']);
    expect(JSON.parse(stdout).sessions.map(({ title }) => title.replace(/_\w{12}|x/g, ''))).toEqual([
      'Try [SECRET] as [USER]',
      ' [SECRET]',
    ]);
  });
});

test('an export hides secrets unless it is told to keep them, and personal data only on request', async () => {
  const { report, text } = await exported({});
  expect([leftIn(text), report.redactedEvents]).toEqual([[NAME, ACCOUNT], 6]);
  expect(leftIn((await exported({ keepSecrets: true })).text)).toEqual([NAME, ACCOUNT, WORD, THOUGHT]);
  await expect(exported({ keepSecrets: true, redact: true })).rejects.toMatchObject({ code: 'INVALID_OPTION' });
});

test('a dataset that lacks newer columns is redacted, and gains them', SLOW, async () => {
  const writer = new DatasetWriter({ folder: tempFolder(), scratch: tempFolder() }, 'zstd');
  await redactTables(tablePaths('test/format-1'), writer);
  const count = (path, more = '') => raw.rows(`SELECT count(*) AS n FROM '${path}' ${more}`);
  expect(await count(writer.paths.events, 'WHERE service_tier IS NULL')).toEqual(
    await count('test/format-1/events.parquet'),
  );
});

describe('known values', async () => {
  const redactor = await createRedactor();
  const hidden = (known, text) =>
    redactor
      .knowing(known)
      .text(text)
      .replace(/\[[A-Z]+_\w{12}\]/g, '•');

  test('a name is hidden as a word, in any usual case, and not inside another', () => {
    expect(hidden([['user-name', 'ada']], 'ada@box:~ Ada ada_dev \\nada adapter canada')).toBe(
      '•@box:~ • •_dev \\n• adapter canada',
    );
    expect(hidden([['user-name', 'mary.ann']], '-srv-mary-ann-code')).toBe('-srv-•-code');
  });

  test.each(['root', 'dev', 'admin', 'Will'])('the name %s is an ordinary word', (name) => {
    expect(hidden([['user-name', name]], `${name} wrote this`)).toBe(`${name} wrote this`);
  });

  test('the longest is taken, among thousands that begin alike', () => {
    const known = Array.from({ length: 20_000 }, (_, n) => ['token', `key-${n}-z`]);
    const text = 'key-7-z key-7-zz9 key-19999-z key-20000-z '.repeat(5000);
    expect(hidden([...known, ['token', 'key-7-zz9']], text)).toBe('• • • key-20000-z '.repeat(5000));
  });

  test('the redaction key is one', () => {
    expect(hidden([], `printed ${process.env.TRACETAB_REDACT_KEY}.`)).toBe('printed •.');
  });
});
