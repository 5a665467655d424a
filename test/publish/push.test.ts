import { cpSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { convert, pushToHub, TraceDataset } from '../../dist/index.js';
import { allRows } from '../support/datasets';
import { logFolder, tempFolder } from '../support/files';
import { useHub } from '../support/hub';
import { ERRORS, expiredSignature, lostReply, unavailable } from '../support/hub-faults.mjs';
import { TOKEN } from '../support/hub-server.mjs';
import { numberedLog } from '../support/pi-log';
import { SLOW } from '../support/slow';

const hub = await useHub();
const SECRET = ['ghp', 'x7Kq2Lm9Vb4Nc8Rt1Yw5Ze3Ua6Si0Od2Pf4G'].join('_');
const TABLES = ['content', 'events', 'files', 'sessions'].map((table) => `${table}.parquet/part-00000.parquet`);

const push = (folder, options = {}) => pushToHub(folder, 'me/data', { token: TOKEN, ...options });
const pushed = () => hub.repositories.get('me/data');
const paths = () => [...pushed().files().keys()].filter((path) => !path.startsWith('.')).sort();
const text = (path) => `${pushed().files().get(path).bytes}`;
const fields = () => parse(text('README.md').split('---\n')[1]);

let plain = '';
beforeAll(async () => {
  plain = tempFolder();
  await convert(logFolder({ 'a.jsonl': numberedLog(1) }), plain);
});

test('personal data stops a public push, and not a private one', SLOW, async () => {
  const folder = tempFolder();
  await convert(
    logFolder({
      'a.jsonl': [
        {
          messages: [
            { role: 'user', content: 'Ask ada@corp.io' },
            { role: 'assistant', content: 'ok' },
          ],
        },
      ],
    }),
    folder,
  );
  await expect(push(folder, { public: true })).rejects.toMatchObject({
    code: 'SECRETS_FOUND',
    message: expect.stringMatching(/1 personal detail\.\n +email in content\.content_text/),
  });
  expect(hub.requests).toEqual([]);
  expect(await push(folder, { dryRun: true })).toMatchObject({ private: true });
  expect(await push(folder, { public: true, allowSecrets: true })).toMatchObject({ private: false });
});

test('a licence that the Hub does not know stops the push before anything is made', SLOW, async () => {
  await expect(push(plain, { license: 'Apache 2.0', dryRun: true })).rejects.toThrow('such as apache-2.0');
  await expect(push(plain, { license: 'apache-3.0' })).rejects.toThrow(/card is not valid.*must be one of/);
  expect(hub.repositories.size).toBe(0);
  hub.add('me/data', {}, { private: true });
  await expect(push(plain, { license: 'apache-3.0' })).rejects.toThrow('card is not valid');
  expect(hub.objects.size).toBe(0);
});

describe('a dataset', () => {
  test('goes up private with its card, and comes back the same', async () => {
    const commit = hub.add('o/source', { 'a.jsonl': numberedLog(2) }, { tags: ['license:mit'] }).resolve();
    const local = logFolder({ 'b.jsonl': numberedLog(3) });
    const dataset = await TraceDataset.fromFiles(['hf://datasets/o/source', local], { content: false });
    hub.partSize = 1000;
    const report = await dataset.pushToHub('me/data', { token: TOKEN, license: 'mit' });
    expect(report).toMatchObject({ url: `${hub.url}/datasets/me/data`, commit: pushed().resolve(), private: true });
    expect(paths()).toEqual(['README.md', ...TABLES, 'tracetab.json', 'views.sql']);
    expect(fields()).toMatchObject({ source_datasets: ['o/source'] });
    expect(fields().configs).toEqual(
      ['sessions', 'events', 'files'].map((name) => ({
        config_name: name,
        ...(name === 'sessions' && { default: true }),
        data_files: [{ split: 'train', path: [`${name}.parquet/part-00000.parquet`] }],
      })),
    );
    expect(text('README.md')).toContain('license: "mit"');
    expect(text('README.md')).toContain(`| \`${commit}\` | mit |`);
    expect(text('README.md')).toContain('| `cost_total` | `DOUBLE` |');
    expect(text('README.md') + text('tracetab.json')).not.toContain(local);

    const again = await TraceDataset.fromHub('me/data', { token: TOKEN });
    expect(await allRows(again)).toEqual(await allRows(dataset));
    await Promise.all([again.close(), dataset.close()]);
    await expect(convert('me/data', tempFolder(), { token: TOKEN })).rejects.toThrow('holds converted tables');
    await expect(TraceDataset.fromHub('me/data', { token: TOKEN, since: '7d' })).rejects.toThrow('already converted');
  });

  test(
    "pushed again loses its stale parts in the same commit, and keeps the owner's files and words",
    SLOW,
    async () => {
      const parted = tempFolder();
      cpSync(plain, parted, { recursive: true });
      rmSync(join(parted, 'events.parquet'));
      mkdirSync(join(parted, 'events.parquet'));
      for (const n of [0, 1]) cpSync(join(plain, 'events.parquet'), join(parted, `events.parquet/part-${n}.parquet`));
      await push(parted);
      const edited = text('README.md')
        .replace('---\n', '---\npretty_name: Mine\n')
        .replace('configs:\n', 'configs:\n  - config_name: notes\n    data_files: notes.csv\n');
      pushed().commit({ 'README.md': `${edited}\nMy own words.\n`, 'notes.csv': 'a\n1\n' });

      const commits = pushed().commits.size;
      expect((await push(plain)).deleted).toEqual(['events.parquet/part-00001.parquet']);
      expect(paths()).toEqual(['README.md', ...TABLES, 'notes.csv', 'tracetab.json', 'views.sql'].sort());
      expect(fields()).toMatchObject({ pretty_name: 'Mine' });
      expect(fields().configs.map(({ config_name }) => config_name)).toEqual([
        'sessions',
        'events',
        'content',
        'files',
        'notes',
      ]);
      expect(text('README.md').match(/My own words|## Schema/g)).toEqual(['## Schema', 'My own words']);
      expect(await push(plain)).toMatchObject({ uploaded: [], deleted: [] });
      expect(pushed().commits.size).toBe(commits + 1);
    },
  );

  test('lands once through a busy Hub, an expired address, a rival commit and a lost answer', SLOW, async () => {
    hub.inject(/repos\/create/, ERRORS.busy);
    hub.inject(/repos\/create/, lostReply);
    hub.inject(/preupload/, unavailable(503));
    hub.inject(/PUT/, expiredSignature);
    hub.inject(/\/commit\//, (exchange) => pushed().commit({ 'rival.txt': '!' }) && exchange.serve());
    hub.inject(/\/commit\//, lostReply);
    const { commit } = await push(plain);
    expect([commit, pushed().commits.size]).toEqual([pushed().resolve(), 3]);
    expect(pushed().files().get(TABLES[1]).bytes).toEqual(readFileSync(join(plain, 'events.parquet')));
  });

  test('gives up on an outage after five retries, and leaves nothing half done', async () => {
    hub.inject(/preupload/, unavailable(503), 100);
    await expect(push(plain)).rejects.toMatchObject({ code: 'HUB_FAILED' });
    expect(hub.requests.filter(({ line }) => line.includes('preupload'))).toHaveLength(6);
    expect(paths()).toEqual([]);
  });

  test('is not put where it would be public, or over files of others, unasked', SLOW, async () => {
    hub.add('me/data', { 'views.sql': '-- mine' });
    await expect(push(plain)).rejects.toThrow('exists and is public');
    await expect(push(plain, { public: true })).rejects.toThrow('views.sql, which tracetab did not push');
    expect(pushed().commits.size).toBe(1);
    expect(await push(plain, { public: true, overwrite: true })).toMatchObject({ private: false });
  });

  test('needs a token that may write, a name and a dataset', async () => {
    await expect(push(plain, { token: '' })).rejects.toThrow('needs a token');
    await expect(pushToHub(plain, 'data')).rejects.toThrow('expected owner/name');
    await expect(push(tempFolder())).rejects.toThrow('is not a tracetab dataset');
    expect(hub.requests).toEqual([]);
    hub.inject(/repos\/create/, ERRORS.forbidden);
    await expect(push(plain)).rejects.toMatchObject({
      code: 'HUB_DENIED',
      message: expect.stringMatching(/^Cannot push to me\/data: /),
    });
  });

  test('with a secret stops before any request, unless told to go on', async () => {
    const folder = tempFolder();
    await convert(logFolder({ 'a.jsonl': numberedLog(1, `Use ${SECRET} for this`) }), folder);
    const run = (...flags) => hub.tracetab(['push', folder, 'me/data', ...flags], { env: { HF_TOKEN: TOKEN } });
    const stopped = await run();
    expect(stopped).toMatchObject({ code: 1, stderr: expect.stringContaining('content.content_text') });
    expect(stopped.stderr).not.toContain(SECRET);
    expect(await run('--allow-secrets', '--dry-run')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('## Schema'),
    });
    expect(hub.requests).toEqual([]);
    expect(await run('--allow-secrets', '--public')).toMatchObject({
      code: 0,
      stdout: `${hub.url}/datasets/me/data\n`,
    });
    expect(pushed().private).toBe(false);
  });
});
