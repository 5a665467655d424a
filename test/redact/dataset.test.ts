import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openDataset } from '../../dist/convert/open.js';
import { replaceFolder } from '../../dist/dataset/output.js';
import { redactDataset } from '../../dist/dataset/redacted-copy.js';
import { DatasetWriter } from '../../dist/dataset/writer.js';
import { convert, TraceDataset } from '../../dist/index.js';
import { scanFiles } from '../../dist/scan/scan.js';
import { tracetab } from '../support/cli';
import { allRows, BREACHES } from '../support/datasets';
import { logFolder, tempFolder } from '../support/files';
import { SLOW } from '../support/slow';
import { githubKey, KEY_LINES, PASSWORD, urlWith } from './fakes';

const PLACES = ['prompt', 'thinking', 'arguments', 'result', 'details', 'title', 'unknown', 'id', 'call'];
const key = Object.fromEntries(PLACES.map((place) => [place, githubKey(place)]));
const OWN = 'project-nightjar';
const PLANTED = [...Object.values(key), PASSWORD, OWN, 'lovelace', 'babbage'];

function log(id) {
  const call = {
    type: 'toolCall',
    id: key.call,
    name: 'bash',
    arguments: { command: `x\n${key.arguments}`, password: PASSWORD },
  };
  const usage = { input: 10, output: 5, cacheRead: 0, cacheWrite: 0 };
  const result = { toolCallId: key.call, toolName: 'bash', isError: false, details: { env: [key.details] } };
  const entries = [
    { type: 'session_info', name: `Rotate ${key.title}` },
    { type: 'message', message: { role: 'user', content: `🔑\0 ${key.prompt} for ${OWN}` } },
    {
      type: 'message',
      message: {
        role: 'assistant',
        model: 'm',
        usage,
        stopReason: 'toolUse',
        content: [{ type: 'thinking', thinking: key.thinking }, call],
      },
    },
    { type: 'message', message: { role: 'toolResult', ...result, content: [{ type: 'text', text: key.result }] } },
    { type: 'message', message: { role: 'user', content: 'Nothing to hide here.' } },
    { type: 'novelty', note: key.unknown },
  ];
  const timestamp = (index) => `2026-03-02T09:0${id.length % 10}:0${index}.000Z`;
  return [
    { type: 'session', version: 3, id, timestamp: timestamp(0), cwd: `/home/lovelace/${OWN}` },
    ...entries.map((entry, i) => ({
      id: `e${i}`,
      parentId: i ? `e${i - 1}` : null,
      timestamp: timestamp(i + 1),
      ...entry,
    })),
  ];
}

const at = (name) => join(root, name);
let [root, logs, raw, redacted] = [];

beforeAll(async () => {
  root = tempFolder();
  logs = join(
    logFolder({
      [`${OWN}/--home-lovelace-app--/a.jsonl`]: log(key.id),
      [`${OWN}/--home-babbage-app--/a.jsonl`]: log('babbage@corp.io'),
      [`${OWN}/notes-${key.id}.txt`]: 'not a log',
    }),
    OWN,
  );
  writeFileSync(at('secrets.txt'), `${OWN}\n`);
  const flags = ['--redact', '--secrets-file', at('secrets.txt'), '--arrow', '--compression', 'none'];
  expect((await tracetab(['convert', logs, '-o', at('redacted'), ...flags])).code).toBe(0);
  await convert(logs, at('raw'), { compression: 'none' });
  [raw, redacted] = [await TraceDataset.open(at('raw')), await TraceDataset.open(at('redacted'))];
});
afterAll(() => Promise.all([raw?.close(), redacted?.close()]));

const plantedIn = (...files) => PLANTED.filter((secret) => files.some((file) => readFileSync(file).includes(secret)));
const filesOf = (name) => readdirSync(at(name)).map((file) => join(at(name), file));

describe('a redacted dataset', () => {
  test('has no planted secret in any byte', () => {
    expect(plantedIn(...filesOf('raw'))).toEqual(PLANTED);
    expect(plantedIn(...filesOf('redacted'))).toEqual([]);
  });

  test('nor has a flat file', SLOW, async () => {
    await convert(logs, at('flat.parquet'), { redact: true, secrets: [OWN], compression: 'none' });
    expect(plantedIn(at('flat.parquet'))).toEqual([]);
    expect(readFileSync(at('flat.parquet')).includes('Nothing to hide here.')).toBe(true);
  });

  test.each(Object.entries(BREACHES))('has no %s', async (_, query) => {
    expect(Object.values((await redacted.rows(query))[0])).toEqual([0]);
  });

  test('keeps its rows, totals and joins', async () => {
    const counts = `SELECT (SELECT count(*) FROM content) AS texts, (SELECT count(output) FROM tool_calls) AS outputs,
      (SELECT count(*) FROM sessions JOIN files USING (source_file)) AS sources,
      (SELECT count(*) FROM sessions WHERE root_session_id = session_id) AS roots, * FROM summary`;
    expect(await redacted.rows(counts)).toEqual(await raw.rows(counts));
    expect(await redacted.rows(counts)).toMatchObject([{ n_sessions: 2, outputs: 2, sources: 2, roots: 2 }]);
  });

  test('keeps the text around a secret', async () => {
    const [{ msg }] = await redacted.rows('SELECT msg FROM user_messages WHERE turn = 1');
    expect(msg.replace(/_[\da-f]{12}/g, '')).toBe('🔑\0 [SECRET] for [SECRET]');
  });

  test('says so in its manifest', () => {
    const options = (name) => JSON.parse(readFileSync(join(at(name), 'tracetab.json'), 'utf8')).options;
    expect([options('raw').redact, options('redacted').redact]).toEqual([false, true]);
  });

  test.each([
    ['raw', 1],
    ['redacted', 2],
  ])('equals a redacted copy of the %s one, made on %i threads', SLOW, async (name, threads) => {
    const [source, target] = [await openDataset(at(name)), at(`copy-of-${name}`)];
    await replaceFolder(target, false, (space) => writeRedactedDataset(source, space, { secrets: [OWN], threads }));
    const copy = await TraceDataset.open(target);
    expect(await allRows(copy)).toEqual(await allRows(redacted));
    expect(plantedIn(...filesOf(`copy-of-${name}`))).toEqual([]);
    await Promise.all([source.close(), copy.close()]);
  });

  test("keeps tracetab's own words, even if they are among the secrets", SLOW, async () => {
    const dataset = await TraceDataset.fromDir(logs, { redact: true, secrets: ['user', 'pi'] });
    expect(await dataset.rows('SELECT agent, count(*) AS n FROM user_messages GROUP BY agent')).toEqual([
      { agent: 'pi', n: 4 },
    ]);
    await dataset.close();
  });

  test('is not left half made by an abort', async () => {
    const [source, stop] = [await openDataset(at('raw')), new AbortController()];
    const copying = replaceFolder(at('aborted'), false, (space) => {
      setImmediate(() => stop.abort());
      return writeRedactedDataset(source, space, { signal: stop.signal });
    });
    await expect(copying).rejects.toMatchObject({ code: 'ABORTED' });
    expect(readdirSync(root)).not.toContain('aborted');
    await source.close();
  });
});

describe('a scan', () => {
  test('names each place, and no value', async () => {
    const report = await raw.scan({ secrets: [OWN], limit: 100 });
    const columns = (kind) => new Set(report.places.filter((place) => place.kind === kind).map(({ column }) => column));
    expect([...columns('github-key')]).toEqual(
      expect.arrayContaining([
        ...['content_text', 'thinking', 'tool_input', 'details'].map((column) => `content.${column}`),
        ...['sessions.title', 'sessions.log_id', 'events.tool_call_id', 'files.source_file'],
      ]),
    );
    expect(columns('own-secret')).toContain('tracetab.json');
    expect(report.kinds).toContainEqual({ kind: 'password', count: 2, places: 2 });
    expect(PLANTED.filter((secret) => JSON.stringify(report).includes(secret))).toEqual([]);
    const brief = await raw.scan({ secrets: [OWN], limit: 1 });
    expect([brief.kinds, brief.places.length]).toEqual([report.kinds, report.kinds.length]);
  });

  test('of a redacted dataset finds nothing', async () => {
    expect(await redacted.scan({ secrets: [OWN] })).toEqual({ secrets: 0, personal: 0, kinds: [], places: [] });
  });

  test('on the command line', async () => {
    const { code, stdout, stderr } = await tracetab(['scan', at('raw'), '--secrets-file', at('secrets.txt')]);
    expect(code).toBe(0);
    expect(stdout).toMatch(/password +1 +content\.tool_input +\S+ #\d/);
    expect(PLANTED.filter((secret) => (stdout + stderr).includes(secret))).toEqual([]);
  });

  test('of text files gives lines', async () => {
    const lines = [
      '# Notes',
      JSON.stringify({ password: 'swordfish' }),
      urlWith(`a:${PASSWORD}`),
      ...KEY_LINES,
      '',
      'a@corp.io',
    ];
    writeFileSync(at('notes.md'), lines.join('\r\n'));
    const report = await scanFiles([at('notes.md')]);
    expect(report.places.map(({ kind, line }) => `${kind} ${line}`)).toEqual([
      'password 2',
      'private-key 4',
      'url-credential 3',
      'email 10',
    ]);
    expect(report).toMatchObject({ secrets: 3, personal: 1 });
    await expect(scanFiles([at('raw/events.parquet')])).rejects.toThrow('not UTF-8 text');
    await expect(scanFiles([at('absent')])).rejects.toMatchObject({ code: 'INPUT_NOT_FOUND' });
  });
});

async function writeRedactedDataset(source, space, options) {
  const writer = new DatasetWriter(space, source.manifest.options.compression);
  await writer.finish(await redactDataset(source, writer, options));
}
