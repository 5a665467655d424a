import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { spawnTracetab, tracetab } from '../support/cli';
import { query } from '../support/datasets';
import { jsonl, logFolder, newOutput, SAMPLES, samplesDataset, tempFolder } from '../support/files';
import { piLog } from '../support/pi-log';
import { SLOW } from '../support/slow';

const DATASET = [
  'content.parquet',
  'events.parquet',
  'files.parquet',
  'sessions.parquet',
  'tracetab.json',
  'views.sql',
];

describe('convert', () => {
  test('a bad line costs that line, a failed file exits 3, and the ledger has every file', async () => {
    const [header, ...rest] = piLog([{}]);
    const logs = logFolder({
      'a.jsonl': [header, '{"cut', ...rest],
      'notes.txt': 'hello',
      'lfs.jsonl': 'version https://git-lfs.github.com/spec/v1\n',
    });
    const output = newOutput();
    const { code, stdout, stderr } = await tracetab(['convert', logs, '-o', output]);
    expect({ code, stdout }).toEqual({ code: 3, stdout: '' });
    expect(stderr).toMatch(
      /bad line: logs\/a.jsonl:2: invalid JSON\nfailed: logs\/lfs.jsonl: .*git lfs pull.*\nWrote 1 session and 2 events[\s\S]*tracetab sql /,
    );
    expect(await query(output, 'SELECT source_file, status, first_bad_line FROM files ORDER BY 1')).toEqual([
      { source_file: 'logs/a.jsonl', status: 'converted', first_bad_line: 2 },
      { source_file: 'logs/lfs.jsonl', status: 'failed', first_bad_line: null },
      { source_file: 'logs/notes.txt', status: 'skipped', first_bad_line: null },
    ]);
  });

  test('--strict stops at a bad line, but not at a file that is no log', async () => {
    const logs = logFolder({ 'a.jsonl': [...piLog([{}]), 'oops'], 'README.md': '# Logs' });
    const output = newOutput();
    const { code, stderr } = await tracetab(['convert', logs, '-o', output, '--strict']);
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${join(logs, 'a.jsonl')}:4: not a JSON object`)]);
    expect(existsSync(output)).toBe(false);
  });

  test('no session is an error that says what was looked at', async () => {
    const { code, stderr } = await tracetab([
      'convert',
      logFolder({ 'a.json': { hello: 1 }, empty: '' }),
      '-o',
      newOutput(),
    ]);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(
        /No session found in .*Looked at 2 files:\n {2}logs\/a.json: JSON, but .*\n {2}logs\/empty: empty/,
      ),
    ]);
  });

  test('an output inside the input is refused, then replaced, and is never read; other files stay', SLOW, async () => {
    const logs = logFolder({ 'a.jsonl': piLog([{}]), 'out/mine.jsonl': piLog([{}]) });
    const output = join(logs, 'out');
    expect((await tracetab(['convert', logs, '-o', output, '--arrow'])).code).toBe(0);
    expect(await tracetab(['convert', logs, '-o', output])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--overwrite'),
    });
    const { stdout } = await tracetab(['convert', logs, '-o', output, '--overwrite', '--json']);
    expect(JSON.parse(stdout)).toMatchObject({ sessions: 1, read: { files: 1 }, problems: [] });
    expect(readdirSync(output).sort()).toEqual([...DATASET, 'mine.jsonl'].sort());
  });

  test("--overwrite does not replace someone else's file of the same name", async () => {
    const output = tempFolder();
    writeFileSync(join(output, 'views.sql'), 'mine');
    expect((await tracetab(['convert', SAMPLES, '-o', output, '--overwrite'])).stderr).toContain(
      'views.sql is in the way',
    );
    expect([readdirSync(output), readFileSync(join(output, 'views.sql'), 'utf8')]).toEqual([['views.sql'], 'mine']);
  });

  test('reads standard input, and writes the flat table to x.parquet', SLOW, async () => {
    const cwd = tempFolder();
    const input = jsonl([...piLog([{}]), ...piLog([{}, {}])]);
    expect((await spawnTracetab(['convert', '-', '-o', 'x.parquet'], { cwd, input }).done).code).toBe(0);
    expect(readdirSync(cwd)).toEqual(['x.parquet']);
    const sql =
      "SELECT count(DISTINCT session_id) AS sessions, count(content_text) AS texts, min(source_file) AS file FROM 'x.parquet'";
    const { stdout } = await tracetab(['sql', samplesDataset(), sql, '--format', 'jsonl'], { cwd });
    expect(stdout).toBe('{"sessions":2,"texts":6,"file":"stdin"}\n');
  });

  test('--since, --until, --agent and --no-content select, and the ledger says why', async () => {
    const on = (day) => piLog([{}], { at: `2026-03-0${day}T23:59:59.500Z` });
    const logs = logFolder({ 1: on(1), 2: on(2), 3: on(3), 4: on(4) });
    const output = newOutput();
    const flags = ['--since', '2026-03-02', '--until', '2026-03-03', '--agent', 'pi', '--no-content'];
    await tracetab(['convert', logs, join(SAMPLES, 'codex/everyday'), '-o', output, ...flags]);
    expect(
      await query(
        output,
        'SELECT list(source_file ORDER BY source_file) AS kept, (SELECT count(*) FROM content) AS texts FROM sessions',
      ),
    ).toEqual([{ kept: ['logs/2', 'logs/3'], texts: 0 }]);
    const reasons = (await query(output, 'SELECT reason FROM files')).map(({ reason }) => reason);
    expect(reasons).toEqual(
      expect.arrayContaining(['no activity in the period asked for', 'not one of the agents asked for']),
    );
  });

  test("--local finds the agents' log folders, honours their variables, and reads nothing else", async () => {
    const HOME = logFolder({
      '.pi/agent/sessions/--w--/a.jsonl': piLog([{}]),
      '.pi/agent/auth.json': { key: 1 },
      'moved/sessions/b.jsonl': piLog([{}]),
      '.codex/sessions/c.jsonl': piLog([{}]),
    });
    const sql = 'SELECT source_file FROM files ORDER BY 1';
    const { stdout } = await tracetab(['sql', '--local', sql, '--format', 'csv'], {
      env: { HOME, CODEX_HOME: join(HOME, 'moved') },
    });
    expect(stdout).toBe('source_file\nagent/sessions/--w--/a.jsonl\nmoved/sessions/b.jsonl\n');
    expect(await tracetab(['convert', '--local', '-o', newOutput()])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Looked for:'),
    });
  });

  test.each([
    [[], 'Usage:'],
    [['convert', 'x'], 'Name an output with -o'],
    [['convert', '-o', 'out'], 'No input was given'],
    [['convert', '.', '-o', 'out', '--since', '2026-02-30'], 'Invalid since "2026-02-30"'],
    [['convert', '.', '-o', 'out', '--agent', 'claude'], 'claude-code'],
    [['convert', '.', '-o', 'out', '--memory', '5'], 'at least 64MB'],
    [['convert', '.', '-o', 'out', '--threads', '0'], 'whole number'],
    [['convert', '.', '-o', 'out', '--decoder', 'none.mjs'], 'Cannot use the decoder'],
    [['covert'], 'Did you mean convert?'],
  ])('wrong usage exits 2: %j', async (args, message) => {
    expect(await tracetab(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  });
});
