import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tracetab } from '../support/cli';
import { useLogs } from '../support/datasets';
import { tempFolder } from '../support/files';
import { SLOW } from '../support/slow';
import { claudeLog, exported, idOf, named, outline, piLog, piLogs, prose, result, says, user } from './support';

const call = (id, input = {}, name = 'bash') => says('', { calls: [[id, input, name]] });
const picture = { type: 'image', data: 'AAAA', mimeType: 'image/png' };
const REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected.";

const logs = useLogs({
  ...piLogs({
    cut: [user('one'), says('first'), user('two'), says('sec', { stop: 'aborted' }), user('again'), says('second')],
    unrun: [user('go'), says('So', { calls: [['c', {}]], stop: 'aborted' }), user('stop'), says('Stopped.')],
    seen: [user('look'), call('c', { path: 'a.png' }, 'read'), result('c', '', { content: [picture] }), says('A cat.')],
    shown: [user('hi'), says('hello'), { message: { role: 'user', content: [picture] } }, says('A dog.')],
    stray: [user('hi'), says('hello'), result('gone', 'output'), says('As it shows.')],
    begun: [call('c'), result('c', 'out'), user('and now?'), says('As I found.')],
    grep: [
      user('find'),
      call('c', { pattern: 'a', limit: 5 }, 'grep'),
      result('c', `a${'😀'.repeat(500)}z`),
      says('ok'),
    ],
    grepped: [user('find'), call('c', { pattern: 'b', limit: 0.5, glob: ['*'] }, 'grep'), result('c', ''), says('no')],
    dreamt: [user('fly'), call('c', {}, 'fly'), result('c', 'No such tool', { isError: true }), says('I cannot.')],
    told: [{ type: 'custom_message', customType: 'memo', content: 'Mind the gap.' }, user('go'), says('Gone.')],
  }),
  'home/ada/paths.jsonl': piLog(
    'paths',
    [user('Copy /home/grace/a'), call('c', { command: 'cp /home/grace/a /home/ada/a' }), result('c', 'ok')],
    { id: 'short', cwd: '/home/ada/shop' },
  ),
  'refused.jsonl': claudeLog(
    'refused',
    ['user', 'clean up'],
    ['assistant', [{ type: 'tool_use', id: 't', name: 'Bash', input: { command: 'rm -r /' } }]],
    ['user', [{ type: 'tool_result', tool_use_id: 't', content: REFUSAL, is_error: true }]],
    ['assistant', [{ type: 'text', text: 'No response requested.' }], { model: '<synthetic>' }],
    ['user', 'only the cache'],
    ['assistant', [{ type: 'text', text: 'Cleared.' }]],
  ),
});

const of = (name, options?) => exported(logs, { where: named(name), ...options });
const learned = (rows) =>
  rows.map(({ completion }) => outline(completion.filter(({ role }) => role === 'assistant')).join(' | '));

describe('what is learned', () => {
  test('each good response once, and each other has its reason', async () => {
    const where = named('cut', 'unrun', 'seen', 'shown', 'stray', 'begun', 'refused');
    const { rows, report } = await exported(logs, { where });
    expect(learned(rows).sort()).toEqual(
      [' [c]', 'Cleared.', 'Stopped.', 'first', 'hello', 'hello', 'second'].map((text) => `assistant: ${text}`),
    );
    expect(report.dropped.responses).toEqual({
      cut_short: 2,
      picture: 2,
      missing_history: 2,
      no_prompt: 1,
      refused_call: 1,
    });
    expect(report).toMatchObject({ targets: 7, context: { synthetic: 1 } });
    const promptOf = (text) => outline(rows.find(({ completion }) => completion[0].content === text).prompt);
    expect(promptOf('second')).toEqual(['user: one', 'assistant: first', 'user: two', 'assistant: sec', 'user: again']);
    expect(promptOf('Stopped.')).toEqual(['user: go\n\nstop']);
  });

  test('messages weighs what trl divides, and sharegpt leaves out what it cannot mask', async () => {
    const [{ messages, targets }] = (await of('cut', { format: 'messages' })).rows;
    expect([messages.flatMap(({ weight }) => weight ?? []), targets]).toEqual([
      [1, 0, 1],
      [1, 5],
    ]);
    const { rows, report } = await exported(logs, { where: named('cut', 'refused'), format: 'sharegpt' });
    expect(rows.map(({ conversations }) => conversations.map(({ value }) => value))).toEqual([
      ['one', 'first', 'two\n\nagain', 'second'],
    ]);
    expect(report.dropped.responses).toEqual({ cut_short: 1, refused_call: 1, cannot_mask: 1 });
  });

  test('an export of nothing is an error that says why, and leaves no file', async () => {
    const folder = tempFolder();
    await expect(logs.dataset.export(join(folder, 'x.jsonl'), { where: named('cut'), maxTokens: 5 })).rejects.toThrow(
      /nothing to export[\s\S]*1 too long[\s\S]*Raise --max-tokens/,
    );
    expect(readdirSync(folder)).toEqual([]);
  });
});

describe('tools and context', () => {
  test('a tool has one schema for an agent, which is offered all that worked', async () => {
    const { rows } = await exported(logs, { where: named('grep', 'grepped', 'dreamt', 'cut') });
    const toolsOf = (name) => rows.find(({ session_id }) => session_id === idOf(name)).tools.map((t) => t.function);
    const parameters = {
      type: 'object',
      properties: {
        pattern: { type: 'string' },
        limit: { type: 'number' },
        glob: { type: 'array', items: { type: 'string' } },
      },
      required: ['pattern', 'limit'],
    };
    for (const name of ['grep', 'grepped', 'cut'])
      expect(toolsOf(name)).toEqual([{ name: 'grep', description: '', parameters }]);
    expect(toolsOf('dreamt').map(({ name }) => name)).toEqual(['fly', 'grep']);
  });

  test('--tools and --system supply what the log lacks', async () => {
    const [tools, system] = ['tools.json', 'system.txt'].map((name) => join(tempFolder(), name));
    const input_schema = { type: 'dict', properties: { type: { type: 'str' } } };
    writeFileSync(tools, JSON.stringify([{ name: 'grep', description: 'Finds.', input_schema }]));
    writeFileSync(system, '\ufeffBe brief.\r\nBe kind.\r\n');
    const parameters = { type: 'object', properties: { type: { type: 'string' } } };
    expect((await of('grep', { tools, system })).rows).toMatchObject([
      {
        prompt: [{ role: 'system', content: 'Be brief.\nBe kind.' }, { content: 'find' }],
        tools: [{ function: { name: 'grep', description: 'Finds.', parameters } }],
        tools_source: 'supplied',
      },
    ]);
    writeFileSync(tools, '[{"name":"a"},{}]');
    await expect(of('grep', { tools })).rejects.toThrow(`${tools}: tool 2 has no name`);
    writeFileSync(tools, '[\r\n{"name":"a",}]');
    await expect(of('grep', { tools })).rejects.toThrow(`${tools}:2: not valid JSON`);
  });

  test('results are shortened, and context is dropped by its kind', async () => {
    const { rows } = await exported(logs, { where: named('grep', 'told'), maxResultChars: 100, dropContext: 'memo' });
    const [long, told] = ['grep', 'told'].map((name) => rows.find(({ session_id }) => session_id === idOf(name)));
    expect(long.completion[1].content).toMatch(/^a😀{32}\n\[... 437 characters left out ...\]\n😀{31}z$/u);
    expect(outline(told.prompt)).toEqual(['user: go']);
    await expect(of('told', { dropContext: 'nemo' })).rejects.toThrow(/Invalid --drop-context "nemo".*memo/);
  });

  test('--redact gives plausible user names, and ids that tell nothing of a path', SLOW, async () => {
    const options = { where: "log_id = 'short'", redact: true };
    const [row] = (await exported(logs, options)).rows;
    expect(row.prompt[0].content).toBe('Copy /home/user2/a');
    expect(row.completion[0].tool_calls[0].function.arguments.command).toBe('cp /home/user2/a /home/user1/a');
    const { path } = await exported(logs, { ...options, format: 'tables' }, 'tables');
    expect(row.session_id).not.toBe(await logs.value("SELECT session_id FROM sessions WHERE log_id = 'short'"));
    expect(row.session_id).toBe(await logs.value(`SELECT session_id FROM '${path}/sessions.parquet'`));
  });
});

describe('where rows go', () => {
  const options = {
    where: named('cut', 'grep'),
    columns: 'cwd, agent, n_turns * 0.5::DOUBLE AS half',
    keepSecrets: true,
  };

  test('a program and a dry run get what a file does', async () => {
    const { rows, report } = await exported(logs, options);
    const streamed = [];
    for await (const row of logs.dataset.examples(options)) streamed.push(row);
    expect(streamed).toEqual(rows);
    expect(rows.map(({ cwd, half }) => [cwd, half]).sort()).toEqual(
      [0.5, 1.5, 1.5].map((half) => ['/work/shop', half]),
    );
    const lengths = rows.map(({ n_tokens }) => n_tokens).sort((a, b) => a - b);
    expect(report.tokens).toMatchObject({ isEstimate: true, min: lengths[0], p50: lengths[1], max: lengths[2] });
    const folder = tempFolder();
    expect(await logs.dataset.export(join(folder, 'out.jsonl'), { ...options, dryRun: true })).toEqual(report);
    expect(readdirSync(folder)).toEqual([]);
  });

  test('a program may stop early', async () => {
    const rows = logs.dataset.examples(options);
    expect((await rows.next()).value).toHaveProperty('completion');
    expect(await rows.return()).toMatchObject({ done: true });
  });

  test.each(['x.jsonl', 'x.parquet'])('show marks what is learned in a row of %s', SLOW, async (name) => {
    const { path } = await exported(logs, { where: named('cut') }, name);
    const { stdout } = await tracetab(['show', path, '2']);
    expect(stdout).toMatch(
      /^Row 2 of 2 \(trl\)[\s\S]*\nassistant\n {2}sec\n[\s\S]*\nassistant {2}\(learned\)\n┃ second\n$/,
    );
    expect((await tracetab(['show', path, '3'])).stderr).toContain('There is no row 3');
  });
});

describe('at size', SLOW, () => {
  const range = (count) => Array.from({ length: count }, (_, n) => n);
  const filler = 'x'.repeat(1_000_000);
  const shared = prose('output', 400).join(' ');
  const big = useLogs({
    'big.jsonl': piLog('big', [
      ...range(5).flatMap((n) => [user(`${n} ${filler}`), says(`answer ${n}`)]),
      user('last'),
      call('c'),
    ]),
    ...piLogs(
      Object.fromEntries(
        range(20).map((n) => [`near${n}`, [user(`Job ${'abcdefghijklmnopqrst'[n]}`), says(`${shared} ${n}`)]]),
      ),
    ),
  });

  test('a row that shows a new key comes before datasets has typed the file, and keeps its provenance', async () => {
    const { rows, read, report } = await exported(big, { where: named('big'), format: 'openai', perTurn: true });
    expect(rows.map(({ messages }) => messages.length)).toEqual([2, 4, 6, 8, 10, 12]);
    expect(read('out.jsonl.provenance.jsonl').map(({ line }) => line)).toEqual([1, 2, 3, 4, 5, 6]);
    const late = await exported(big, { where: named('big'), perTurn: true });
    expect(late.rows.map(({ prompt }) => prompt.length)).toEqual([1, 11, 3, 5, 7, 9]);
    expect([report.warnings, late.report.warnings]).toEqual([[], []]);
  });

  test('near duplicates never straddle a split', async () => {
    const { report } = await exported(big, { where: `NOT ${named('big')}`, split: { a: 0.5, b: 0.5 } });
    const [none, some] = report.files.map(({ sessions }) => sessions).sort((a, b) => a - b);
    expect([none, some + report.dropped.sessions.duplicate_in_other_split]).toEqual([0, 20]);
    expect(some).toBeGreaterThan(4);
  });
});
