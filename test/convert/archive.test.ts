// What protects an archive: refusals, modes, and commits that readers do not notice.
import { randomUUID } from 'node:crypto';
import { appendFileSync, chmodSync, cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { replaceFolder } from '../../dist/dataset/output.js';
import { convert, merge, TraceDataset } from '../../dist/index.js';
import { spawnUnprivileged, start, tracetab } from '../support/cli';
import { jsonl, logFolder, newOutput } from '../support/files';
import { piLog } from '../support/pi-log';
import { rowsIn } from '../support/same-rows';
import { SLOW } from '../support/slow';

const logOf = (prompt, nTurns = 1) => piLog(Array(nTurns).fill({}), { prompt });
const promptsIn = async (folder) =>
  (await rowsIn(folder)).content.flatMap(({ content_text }) => (content_text === 'Hi' ? [] : content_text)).sort();
const modeOf = (...path) => (statSync(join(...path)).mode & 0o777).toString(8);

describe('an archive with the only copy of a session', () => {
  const logs = logFolder({ 'gone.jsonl': logOf('gone'), 'kept.jsonl': logOf('kept') });
  const [archive, other] = [newOutput(), newOutput()];
  const refusal = { code: 'OUTPUT_EXISTS', message: expect.stringContaining('the only copy of 1 session') };
  beforeAll(async () => {
    await convert(logs, archive, { update: true });
    rmSync(join(logs, 'gone.jsonl'));
    await convert(logs, other);
  });

  test('is not replaced by a conversion, a merge, a copy or an export', SLOW, async () => {
    await expect(convert(logs, archive, { overwrite: true })).rejects.toMatchObject(refusal);
    await expect(merge([other], archive, { overwrite: true })).rejects.toMatchObject(refusal);
    const dataset = await TraceDataset.open(other);
    await expect(dataset.toParquet(archive, { overwrite: true })).rejects.toMatchObject(refusal);
    await expect(dataset.export(archive, { format: 'tables', overwrite: true })).rejects.toMatchObject(refusal);
    await dataset.close();
    expect(await promptsIn(archive)).toEqual(['gone', 'kept']);
  });

  test('is never advised to be', async () => {
    for (const options of [{}, { update: true, content: false }, { update: true, redact: true }])
      await expect(convert(logs, archive, options)).rejects.toThrow(/^(?!.*--overwrite).*(another output|copy)/s);
  });

  test('is replaced if --prune is given too', SLOW, async () => {
    await convert(logs, archive, { overwrite: true, prune: true });
    expect(await promptsIn(archive)).toEqual(['kept']);
  });
});

test(
  'an archive is replaced while its logs hold all of it, wherever they have moved, and not once one is cut',
  SLOW,
  async () => {
    const log = logOf('one', 3);
    const logs = logFolder({ 'a.jsonl': log.slice(0, 5) });
    const [archive, copy] = [newOutput(), newOutput()];
    await convert(logs, archive, { update: true });
    cpSync(archive, copy, { recursive: true });
    rmSync(join(logs, 'a.jsonl'));
    writeFileSync(join(logs, 'b.jsonl'), jsonl(log));
    await convert(logFolder({ 'c.jsonl': logOf('other') }), archive, { overwrite: true });
    expect(await promptsIn(archive)).toEqual(['other']);
    writeFileSync(join(logs, 'b.jsonl'), jsonl(log.slice(0, 3)));
    await expect(convert(logs, copy, { overwrite: true })).rejects.toThrow('the only copy');
  },
);

test('files of another input that have the same names, sizes and times are read', SLOW, async () => {
  const [mac, ci, archive] = [logFolder({ a: logOf('mac') }), logFolder({ a: logOf('c-i') }), newOutput()];
  for (const logs of [mac, ci]) {
    await start('touch', ['-t', '202601010000', join(logs, 'a')]).done;
    await convert(logs, archive, { update: true });
  }
  expect(await promptsIn(archive)).toEqual(['c-i', 'mac']);
});

test('an update needs its decoder, and keeps what that no longer understands', SLOW, async () => {
  const decoderFor = (kind) =>
    `export default { agent: 'notebot', detect: (r) => r.kind === '${kind}', open: (log) => (r) => log.session({ id: 'a' }).prompt(r) };`;
  const modules = logFolder({ 'one.mjs': decoderFor('note'), 'two.mjs': decoderFor('memo') });
  const [logs, archive] = [logFolder({ a: [{ kind: 'note', text: 'noted' }] }), newOutput()];
  await convert(logs, archive, { update: true, decoder: join(modules, 'one.mjs') });
  await expect(convert(logs, archive, { update: true })).rejects.toThrow('notebot. Give the same --decoder');
  appendFileSync(join(logs, 'a'), '\n');
  await convert(logs, archive, { update: true, decoder: join(modules, 'two.mjs') });
  expect(await promptsIn(archive)).toEqual(['noted']);
});

const rowOf = (...turns) => ({
  messages: turns.map((content, n) => ({ role: n % 2 ? 'assistant' : 'user', content })),
});

test(
  'a row in which a later version finds calls counts once, and another run in its place does not replace it',
  SLOW,
  async () => {
    const run = (task, output) => rowOf(task, '```bash\nls\n```', output, 'Done');
    const logs = logFolder({ 'rows.jsonl': [run('First', 'a.txt'), run('Second', 'b.txt')] });
    const archive = newOutput();
    await convert(logs, archive, { update: true });
    const manifest = join(archive, 'tracetab.json');
    writeFileSync(manifest, readFileSync(manifest, 'utf8').replace(/(?<="tracetab_version": )"[^"]+"/, '"0.1.0"'));
    // The system prompt stands in for a better decoder: with it, the same turns are read as a call and its result.
    const system = 'Finish with COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT';
    writeFileSync(
      join(logs, 'rows.jsonl'),
      jsonl([run('First', 'a.txt'), run('Second', 'c.txt')].map((row) => ({ ...row, system, uuid: randomUUID() }))),
    );
    await convert(logs, archive, { update: true });
    expect((await rowsIn(archive)).sessions.map(({ n_tool_calls }) => n_tool_calls).sort()).toEqual([0, 1, 1]);
  },
);

test('a later version reads every log again, and its rows take the place of the earlier ones', SLOW, async () => {
  const [archive, now] = [newOutput(), newOutput()];
  cpSync('test/format-1', archive, { recursive: true });
  const { read, sessions } = await convert('data-samples', archive, { update: true });
  const fresh = await convert('data-samples', now);
  expect([read.files, sessions]).toEqual([fresh.read.files, fresh.sessions]);
  const [updated, wanted] = [await rowsIn(archive), await rowsIn(now)];
  expect(updated.events).toEqual(wanted.events);
});

test.runIf(process.platform === 'linux')(
  '--prune spares what it cannot read, and says what it dropped',
  SLOW,
  async () => {
    const logs = logFolder({ 'a/1.jsonl': logOf('deleted'), 'a/2.jsonl': logOf('stays'), 'b/3.jsonl': logOf('shut') });
    const archive = newOutput();
    const glob = join(logs, '**/*.jsonl');
    await convert(glob, archive, { update: true });
    rmSync(join(logs, 'a/1.jsonl'));
    chmodSync(join(logs, 'b'), 0);
    const args = ['convert', glob, '-o', archive, '--update', '--prune', '--include', '*.jsonl'];
    const result = await spawnUnprivileged(args).done;
    chmodSync(join(logs, 'b'), 0o755);
    expect(result).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/logs\/b: permission denied.*Pruned: 1 session /s),
    });
    expect(await promptsIn(archive)).toEqual(['shut', 'stays']);
  },
);

describe('a redacted archive', SLOW, () => {
  const logs = logFolder({ 'a.jsonl': logOf('Ask ada@corp.example about Nightjar') });
  const archive = newOutput();

  test('follows its logs, and stays redacted without being told', async () => {
    await convert(logs, archive, { update: true, redact: true });
    expect(await convert(logs, archive, { update: true, redact: true })).toMatchObject({ written: false });
    writeFileSync(join(logs, 'b.jsonl'), jsonl([rowOf('Tell ada@corp.example of Nightjar', 'Hi')]));
    rmSync(join(logs, 'a.jsonl'));
    await convert(logs, archive, { update: true });
    expect((await promptsIn(archive)).join()).toMatch(/^Ask (\[EMAIL_\w+\]) about Nightjar,Tell \1 of Nightjar$/);
  });

  test('follows new secrets, also where the log is gone, and is not updated without them', async () => {
    await convert(logs, archive, { update: true, redact: true, secrets: ['Nightjar'] });
    expect((await promptsIn(archive)).join()).toMatch(/^Ask \S+ about (\[SECRET_\w+\]),Tell \S+ of \1$/);
    await expect(convert(logs, archive, { update: true })).rejects.toThrow('Give --secrets-file again');
    await convert(logs, archive, { update: true, prune: true, redact: true, secrets: [] });
    expect((await promptsIn(archive)).join()).toMatch(/^Tell \S+ of Nightjar$/);
  });
});

test('a redacted dataset has no hash of its text or names that a guess could be tested against', SLOW, async () => {
  const logs = logFolder({
    '-home-mkowalczyk-shop/a.jsonl': [rowOf('password=Summer2026!', 'Noted')],
  });
  const [plain, redacted] = [newOutput(), newOutput()];
  await convert(logs, plain);
  await convert(logs, redacted, { redact: true });
  const { sessions, files } = await rowsIn(plain);
  const { suffix, digest } = JSON.parse(sessions[0].logged_facts);
  const rows = await rowsIn(redacted);
  for (const hash of [suffix, digest, files[0].checksum]) expect(JSON.stringify(rows)).not.toContain(hash);
  const session_id = `messages~${JSON.parse(rows.sessions[0].logged_facts).suffix}`;
  expect(rows.content).toMatchObject([{ session_id }, { session_id }]);
});

describe.runIf(process.platform !== 'win32')('modes', SLOW, () => {
  const root = logFolder({ 'open/a.jsonl': logOf('open'), 'shut/b.jsonl': logOf('shut'), 'own.jsonl': logOf('own') });
  const usual = modeOf(root, 'open/a.jsonl');
  const [shared, hidden] = [join(root, 'shared'), join(root, 'hidden')];
  const modesIn = (folder) => [...new Set(readdirSync(folder).map((name) => modeOf(folder, name)))];
  chmodSync(join(root, 'shut'), 0o700);
  chmodSync(join(root, 'own.jsonl'), 0o600);

  test('outputs are as private as their logs, and so is what is made from them', async () => {
    await convert(join(root, 'open'), shared, { update: true });
    await convert(join(root, 'shut'), hidden, { update: true });
    await merge([shared, hidden], join(root, 'both'));
    await tracetab(['sql', hidden, 'FROM content', '-o', join(root, 'x.csv')]);
    await tracetab(['export', hidden, '-o', join(root, 'sft')]);
    expect([modesIn(shared), modesIn(hidden), modesIn(join(root, 'both'))]).toEqual([[usual], ['600'], ['600']]);
    expect([modeOf(hidden), modeOf(root, 'x.csv'), modesIn(join(root, 'sft'))]).toEqual(['700', '600', ['600']]);
  });

  test("an update keeps the owner's modes, and closes a dataset that gains its first private log", async () => {
    chmodSync(join(hidden, 'content.parquet'), 0o640);
    chmodSync(join(hidden, 'events.parquet'), 0o644);
    for (const archive of [shared, hidden]) await convert(join(root, 'own.jsonl'), archive, { update: true });
    expect(['content', 'events', 'files'].map((table) => modeOf(hidden, `${table}.parquet`))).toEqual([
      '640',
      '644',
      '600',
    ]);
    expect(modesIn(shared)).toEqual(['600']);
  });

  test('scratch is private', async () => {
    expect(await replaceFolder(newOutput(), false, async ({ scratch }) => modeOf(scratch))).toBe('700');
  });
});

describe.runIf(process.platform === 'linux')('a commit', SLOW, () => {
  const [one, two] = [newOutput(), newOutput()];
  const COUNTS = 'SELECT (SELECT count(*) FROM sessions) || (SELECT count(*) FROM content)::VARCHAR AS n';
  const commits = (output, n) => [
    '--input-type=module',
    '-e',
    `const { replaceFolder } = await import(${JSON.stringify(pathToFileURL(resolve('dist/dataset/output.js')))});
     const { cpSync } = await import('node:fs');
     const [output, ...states] = process.argv.slice(1);
     for (let n = 0; n < ${n}; n++) await replaceFolder(output, true, async ({ folder }) => cpSync(states[n % 2], folder, { recursive: true }));`,
    output,
    two,
    one,
  ];
  beforeAll(async () => {
    await convert(logFolder({ a: logOf('a') }), one);
    await convert(logFolder({ a: logOf('a'), b: logOf('b') }), two);
  });

  test('is never seen halfway, and leaves an open dataset as it was', async () => {
    const output = newOutput();
    cpSync(one, output, { recursive: true });
    const early = await TraceDataset.open(output);
    const { child, done } = start(process.execPath, commits(output, 101));
    do {
      const dataset = await TraceDataset.open(output);
      expect([[{ n: '12' }], [{ n: '24' }]]).toContainEqual(await dataset.rows(COUNTS));
      await dataset.close();
    } while (child.exitCode === null);
    expect(await done).toMatchObject({ code: 0 });
    expect(await early.rows(COUNTS)).toEqual([{ n: '12' }]);
    const saved = newOutput();
    await early.toParquet(saved);
    await early.close();
    expect(readFileSync(join(saved, 'content.parquet'))).toEqual(readFileSync(join(one, 'content.parquet')));
  });

  test('is on the disk before an old file goes', async () => {
    const output = newOutput();
    cpSync(one, output, { recursive: true });
    const spy = `
      import fs from 'node:fs';
      import { syncBuiltinESMExports } from 'node:module';
      const { open, rm } = fs.promises;
      fs.promises.rm = (path, how) => (console.log('rm ' + path), rm(path, how));
      fs.promises.open = async (path, how) => {
        const file = await open(path, how);
        const sync = file.sync.bind(file);
        return Object.assign(file, { sync: () => sync().then(() => console.log('sync ' + path)) });
      };
      syncBuiltinESMExports();`;
    const args = ['--import', `data:text/javascript,${encodeURIComponent(spy)}`, ...commits(output, 1)];
    const steps = (await start(process.execPath, args).done).stdout.split('\n');
    const before = steps.slice(0, steps.indexOf(`rm ${join(output, 'sessions.parquet')}`));
    const flushed = before.filter((step) => step.startsWith('sync ')).map((step) => step.split('/').at(-1));
    expect(flushed).toEqual([...readdirSync(two), 'dataset', 'out']);
  });
});
