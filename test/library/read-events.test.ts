import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readEvents } from '../../dist/index.js';
import { start } from '../support/cli';
import { useSamples } from '../support/datasets';
import { SAMPLES } from '../support/files';

const samples = useSamples();
const folder = join(SAMPLES, 'pi/first-steps');
const log = readFileSync(
  join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.jsonl')),
  ),
  'utf8',
);

async function all(input, options?) {
  const events = [];
  for await (const event of readEvents(input, options)) events.push(event);
  return events;
}

test('gives the rows of the tables, from text, bytes or a web stream', async () => {
  const events = await all(log);
  expect(await samples.rows("FROM flat WHERE source_file LIKE '%first-steps%' ORDER BY seq")).toMatchObject(events);
  expect(await all(new Blob([gzipSync(log)]).stream())).toEqual(events);
});

test('puts a response before its calls, though it is finished after them', async () => {
  const [{ source_file }] = await samples.rows(
    "FROM sessions WHERE format = 'claude-code-transcript' ORDER BY n_tool_calls DESC",
  );
  const events = await all(readFileSync(source_file));
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index));
  expect(events.filter(({ type }) => type === 'tool_call').length).toBeGreaterThan(1);
});

test('reports bad lines, and throws in strict mode or when there is no log', async () => {
  const bad = [];
  expect(await all(`${log}{oops\n`, { onBadLine: (line) => bad.push(line) })).toHaveLength(5);
  expect(bad).toMatchObject([{ line: 6 }]);
  await expect(all(`${log}{oops\n`, { name: 'a.jsonl', strict: true })).rejects.toThrow(/^a\.jsonl:6: /);
  await expect(all('plain text')).rejects.toMatchObject({ code: 'NO_SESSIONS' });
  await expect(all(log, { signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'ABORTED' });
});

test('works where native addons, and so DuckDB, cannot load', async () => {
  const script = `
    const { readEvents } = await import(${JSON.stringify(resolve('dist/index.js'))});
    for await (const { seq } of readEvents(process.stdin)) process.stdout.write(String(seq));`;
  const run = start(process.execPath, ['--no-addons', '--input-type=module', '-e', script], { input: log });
  expect(await run.done).toMatchObject({ stdout: '01234', stderr: '' });
});
