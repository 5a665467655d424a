import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { useLogs } from '../support/datasets';
import { jsonl, logFolder, tempFolder } from '../support/files';
import { SLOW } from '../support/slow';
import { zstd } from '../support/writers/archives';
import { exported, idOf, named, piLog, piLogs, prose, result, says, user } from './support';

const text = (topic, count) => prose(topic, count).join(' ');
const run = (prompt, output, answer, input = { command: 'ls', all: true }) => [
  user(prompt),
  says('', { calls: [['c', input]] }),
  result('c', output),
  says(answer),
];
const TEMPLATE = [0, 1, 2, 3].map((n) => text(`template ${n}`, 200)).join('\n');
const PATCH = prose('patch', 16);
const range = (count) => Array.from({ length: count }, (_, n) => n);

describe('cleaning', () => {
  const logs = useLogs(
    piLogs({
      original: run('Fix the cart', text('output', 400), text('answer', 80)),
      respaced: run(' fix  the\nCART', text('output', 400), text('answer', 80), { all: true, command: 'ls' }),
      similar: run('Fix the cart', `${text('output', 390)} took 3 s`, text('answer', 80)),
      otherAnswer: run('Fix the cart', `${text('output', 400)} `.repeat(2), text('unlike', 30)),
      plus: run('a + b', 'x', 'ok'),
      minus: run('a - b', 'y', 'no'),
      ...Object.fromEntries(
        range(5).map((n) => [`task${n}`, run(`${TEMPLATE}\n${text(`task ${n}`, 20)}`, 'ok', 'All done.')]),
      ),
      peeked: run(
        'Look',
        JSON.stringify({ out: PATCH.map((word, n) => `${n + 1}\t${word.toUpperCase()}`).join('\n') }),
        'Seen.',
      ),
      glanced: run('Look', PATCH.slice(0, 11).join(' '), 'Seen.'),
      asked: run(`Please: ${text('question', 8)}?`, 'ok', 'Yes.'),
      chinese: run('请问如何在购物车里面计算所有商品的总价格呢', 'ok', '好'),
    }),
  );
  const removal = (name, reason, match) => ({ session_id: idOf(name), reason, match });

  test('exact duplicates differ only in case, spacing and key order', async () => {
    expect((await exported(logs, { dedup: true })).dropped).toMatchObject([
      removal('respaced', 'duplicate', idOf('original')),
    ]);
  });

  test('a shared template or a shared result does not make a near duplicate', async () => {
    expect((await exported(logs, { dedup: 'near' })).dropped).toMatchObject([
      removal('respaced', 'duplicate', idOf('original')),
      removal('similar', 'near_duplicate', idOf('original')),
    ]);
  });

  test('overlap is found in prompts and numbered results, and names its item', async () => {
    const excludeOverlap = join(tempFolder(), 'bench.jsonl');
    const items = [
      { id: 'big', text: text('filler', 3000) },
      { instance_id: 'p-1', nested: [{ patch: PATCH.join(' ') }] },
    ];
    writeFileSync(
      excludeOverlap,
      jsonl([...items, { q: text('question', 8) }, { q: '如何在购物车里面计算所有商品的总价格' }]),
    );
    const { dropped } = await exported(logs, { excludeOverlap });
    expect(dropped.sort((a, b) => a.match.localeCompare(b.match))).toMatchObject([
      { ...removal('peeked', 'overlap', 'bench.jsonl:2 (p-1)'), seq: 3 },
      removal('asked', 'overlap', 'bench.jsonl:3'),
      removal('chinese', 'overlap', 'bench.jsonl:4'),
    ]);
  });

  test('a benchmark may be compressed, UTF-16 or Parquet', SLOW, async () => {
    const item = { id: 'q-1', question: text('question', 8) };
    const folder = logFolder({
      'bench.gz': gzipSync(jsonl([item])),
      'bench.zst': zstd(jsonl([item])),
      'bench.txt': Buffer.from(`\ufeff${JSON.stringify(item)}\r`, 'utf16le'),
    });
    await logs.rows(`COPY (SELECT 'q-1' AS id, '${item.question}' AS question) TO '${join(folder, 'bench.parquet')}'`);
    for (const name of ['bench.gz', 'bench.zst', 'bench.txt', 'bench.parquet']) {
      const { dropped } = await exported(logs, { excludeOverlap: join(folder, name) });
      expect(dropped).toMatchObject([removal('asked', 'overlap', `${name}:1 (q-1)`)]);
    }
  });

  test.each([
    [gzipSync(jsonl([{ q: text('question', 80) }])).subarray(0, -4), 'bench.jsonl: gzip data is cut short'],
    ['%PDF-1.7', 'bench.jsonl is a PDF file'],
    ['{"q":"short"}\n', 'has no text of 8 words'],
    ['\n{"q":\n', 'bench.jsonl:2: invalid JSON'],
  ])('a useless benchmark is refused', async (content, message) => {
    const excludeOverlap = join(tempFolder(), 'bench.jsonl');
    writeFileSync(excludeOverlap, content);
    await expect(exported(logs, { excludeOverlap })).rejects.toThrow(message);
  });

  test('a query can use tables that the caller made, and meets the condition too', async () => {
    await logs.rows(`CREATE TABLE mine AS FROM sessions WHERE ${named('plus', 'minus')}`);
    const { rows } = await exported(logs, { sessions: 'FROM mine;', where: `${named('plus', 'asked')} -- why` });
    expect(rows.map(({ session_id }) => session_id)).toEqual([idOf('plus')]);
  });

  test.each([
    [{ where: 'n_tools > 1' }, /Invalid --where: .*n_tools[\s\S]*tracetab schema sessions/],
    [{ where: 'title::INTEGER > 1 OR cwd::INTEGER > 1' }, /Invalid --where: Conversion Error/],
    [{ sessions: 'SELECT agent FROM sessions' }, /Invalid --sessions[\s\S]*must give a session_id/],
    [{ format: 'kto' }, /kto needs --label/],
    [{ format: 'atif', perTurn: true }, /--per-turn does not apply to atif/],
    [{ secrets: ['abc'] }, /needs --redact/],
    [{ split: { train: 0.9, test: 0.2 } }, /add up to 1.1/],
    [{ split: { '../x': 1 } }, /Invalid split/],
    [{ sample: 0 }, /Invalid --sample/],
  ])('%j is refused', async (options, message) => {
    await expect(exported(logs, options)).rejects.toMatchObject({
      code: 'INVALID_OPTION',
      message: expect.stringMatching(message),
    });
  });
});

describe('splits and samples', () => {
  const task = (n) => [user(`task ${n}`), says(`answer ${n}`)];
  const some = (prefix, count, entriesOf, header) =>
    Object.fromEntries(
      range(count).map((n) => [`${prefix}${n}.jsonl`, piLog(`${prefix}${n}`, entriesOf(n), header(n))]),
    );
  const old = some('old', 60, task, () => ({ day: 5 }));
  const before = useLogs(old);
  const after = useLogs({
    ...old,
    ...some(
      'old',
      10,
      (n) => [...task(n), user('more'), says('grown')],
      () => ({ day: 5 }),
    ),
    ...some(
      'copy',
      10,
      (n) => task(n + 10),
      () => ({ day: 1 }),
    ),
    ...some(
      'fork',
      10,
      (n) => task(`fork ${n}`),
      (n) => ({ day: 9, parentSession: `/x/${idOf(`old${n}`)}.jsonl` }),
    ),
    ...some(
      'echo',
      10,
      (n) => task(n + 30),
      (n) => ({ day: 9, parentSession: `/x/${idOf(`old${n}`)}.jsonl` }),
    ),
  });

  async function splitsOf(logs, options = {}) {
    const { read } = await exported(logs, { split: { train: 0.7, test: 0.3 }, ...options });
    const entries = ['train', 'test'].flatMap((split) =>
      read(`out.${split}.jsonl`).map((row) => [row.source_file.slice(5, -6), split]),
    );
    return Object.fromEntries(entries);
  }

  test('new data moves no row, and neither families nor copies straddle', SLOW, async () => {
    const [was, is] = [await splitsOf(before), await splitsOf(after)];
    expect(Object.values(was).filter((split) => split === 'test').length).toBeCloseTo(18, -1.3);
    expect(is).toMatchObject(was);
    for (const n of range(10)) {
      expect([is[`copy${n}`], is[`fork${n}`]]).toEqual([is[`old${n + 10}`], is[`old${n}`]]);
      // It belongs to one family and repeats another, so it can stay only where they agree.
      expect(is[`echo${n}`]).toBe(is[`old${n}`] === is[`old${n + 30}`] ? is[`old${n}`] : undefined);
    }
    expect(await splitsOf(after, { where: named('fork1', 'fork2') })).toEqual({ fork1: is.fork1, fork2: is.fork2 });
    expect(await splitsOf(before, { seed: 1 })).not.toEqual(was);
  });

  describe('by repository', SLOW, () => {
    const clone = (n, repository_url) =>
      [
        { type: 'session_meta', payload: { id: idOf(`clone${n}`), cwd: `/src/${n}`, git: { repository_url } } },
        ...['user', 'assistant'].map((role) => ({
          type: 'response_item',
          payload: { type: 'message', role, content: [{ type: 'input_text', text: text(`${role} ${n}`, 9) }] },
        })),
      ].map((record) => ({ timestamp: `2026-03-01T10:00:${10 + n}Z`, ...record }));
    const clones = useLogs(
      Object.fromEntries(range(12).map((n) => [`${n}.jsonl`, clone(n, `git@example.com:owner${n}/Shop.git`)])),
    );

    test('forks of one repository share a split', async () => {
      const { report } = await exported(clones, { split: { a: 0.5, b: 0.5 }, groupBy: 'repo' });
      expect([report.files.map(({ sessions }) => sessions).sort(), report.ungrouped]).toEqual([[0, 12], 0]);
    });
  });

  test('a sample has its size, and the same seed gives the same bytes', async () => {
    const [a, b, c] = await Promise.all(
      [{ threads: 1 }, { threads: 2 }, { seed: 1 }].map((more) => exported(before, { sample: 7, ...more })),
    );
    const bytes = ({ path }) => readFileSync(path, 'utf8') + readFileSync(`${path}.report.json`, 'utf8');
    expect(a.report).toMatchObject({ examples: 7, dropped: { sessions: { not_sampled: 53 } } });
    expect(bytes(a)).toBe(bytes(b));
    expect(c.rows).not.toEqual(a.rows);
  });
});
