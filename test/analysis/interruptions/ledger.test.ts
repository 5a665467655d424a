import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text as bodyOf } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { convert, TraceDataset } from '../../../dist/index.js';
import { githubKey } from '../../redact/fakes';
import { tracetab } from '../../support/cli';
import { logFolder, tempFolder } from '../../support/files';
import { SLOW } from '../../support/slow';
import { answer, cutOff, pressEsc, say, session } from './logs';

const times = (count, ...steps) => Array.from({ length: count }, () => steps.flat());
const calm = (count) => times(count, say('Next task'), answer);
const corrected = (count, tool, text) => times(count, say('Next task'), cutOff(tool), say(text), answer);
const PRIVATE = [githubKey('ledger'), 'wiki.corp.io', '48151623', 'lovelace'];
const LEAKY = `Never deploy staging <b>|</b> \x1b[31m ${PRIVATE[0]} https://${PRIVATE[1]}/a ${PRIVATE[2]} /home/${PRIVATE[3]}/x`;

const rules = logFolder({
  'comments.md':
    '---\nname: No comments\ndate: 2020-01-01\nmetadata:\n  modified: 2026-03-05T08:00:00+02:00\n---\nDo not add comments.',
  'deep/20260301-staging.md': '# 2020-01-01\nNever deploy to staging from /home.',
  'front.md': '---\ndescription: loose: yaml\ndate: "2026-03-20"\n---\nDo not add comments.',
  'heading.md': '# Tabs (2026年3月2日)\nIndent with tabs.',
  'undated-2026-02-31.md': 'Do not add comments. 2026-03-01',
});
const traces = join(tempFolder(), 'traces');
let dataset: TraceDataset;

beforeAll(async () => {
  const logs = logFolder({
    ...session(
      'before',
      '2026-03-01',
      calm(26),
      corrected(8, 'Edit', "Don't add comments"),
      corrected(2, 'Edit', 'stop adding comments'),
      corrected(2, 'Bash', LEAKY),
    ),
    ...session(
      'after',
      '2026-03-10',
      calm(98),
      say('Next task'),
      cutOff('Edit'),
      pressEsc,
      say("Don't add comments"),
      answer,
    ),
  });
  await convert(logs, traces);
  dataset = await TraceDataset.open(traces);
});
afterAll(() => dataset?.close());

const leaks = (text) => [...PRIVATE, '\x1b'].filter((secret) => text.includes(secret));

test('clusters have a label, a size, dates and examples', async () => {
  const clusters = await dataset.interruptions.cluster();
  expect(clusters.map(({ size }) => size)).toEqual([11, 2]);
  expect(clusters[0]).toMatchObject({
    id: 1,
    label: "Don't add comments",
    n_sessions: 2,
    examples: ["Don't add comments", 'stop adding comments'],
  });
  expect([clusters[0].first_at, clusters[0].last_at].map((time) => time.toJSON().slice(0, 10))).toEqual([
    '2026-03-01',
    '2026-03-10',
  ]);
  expect(await dataset.interruptions.cluster({ minSize: 3 })).toHaveLength(1);
  expect((await dataset.interruptions.cluster({ until: '2026-03-01' }))[0].size).toBe(10);
});

test('recurrence compares rates around each dated rule, and lists the others', async () => {
  const recurrence = await dataset.interruptions.recurrence({ rules });
  const brief = ({ file, date, clusters, before, after, verdict }) =>
    `${file} ${date} #${clusters} ${before.corrections}/${before.prompts} ${after.corrections}/${after.prompts} ${verdict}`;
  expect(recurrence.rules.map(brief)).toEqual([
    'comments.md 2026-03-05T06:00:00.000Z #1 10/50 1/100 fell',
    'deep/20260301-staging.md 2026-03-01 #2 2/50 0/100 too little data',
    'front.md 2026-03-20 #1 11/150 0/0 too little data',
  ]);
  expect(recurrence.rules[0]).toMatchObject({ before: { rate: 20 }, after: { rate: 1 } });
  expect(recurrence).toMatchObject({ undated: ['undated-2026-02-31.md'], unmatched: ['heading.md'] });
  expect((await dataset.interruptions.recurrence({ rules: join(rules, 'comments.md') })).rules).toHaveLength(1);
  await expect(dataset.interruptions.recurrence({ rules: join(rules, 'absent') })).rejects.toThrow(
    /absent: no such file/,
  );
  await expect(dataset.interruptions.recurrence({ rules: traces })).rejects.toThrow('no Markdown files');
});

test.each([
  [['list'], /stopped Bash\n {2}next {4}Never deploy/],
  [['cluster'], /1\. Don't add comments\n {3}11 times in 2 sessions, 2026-03-01 to 2026-03-10/],
  [
    ['recurrence', '--rules', rules],
    /fell\n.*\n {2}before {2}20\.0 \(11\.2 to 33\.0\), 10\/50[\s\S]*No cluster matched: heading/,
  ],
  [['rules'], /^- When editing files, do not add comments\. \(11 corrections\)/],
  [['list', '--json', '--until', '2026-03-01'], /^\[\{"session_id"(?![\s\S]*2026-03-10)/],
])('the command %j', async (words, expected) => {
  const { code, stdout } = await tracetab(['interruptions', ...words, traces]);
  expect([code, leaks(stdout)]).toEqual([0, []]);
  expect(stdout).toMatch(expected);
});

test('the report is Markdown in which log text stays text', async () => {
  const output = join(tempFolder(), 'report.md');
  expect((await tracetab(['interruptions', 'report', traces, '--rules', rules, '-o', output])).code).toBe(0);
  const markdown = readFileSync(output, 'utf8');
  expect(leaks(markdown)).toEqual([]);
  expect(markdown).toContain('staging \\<b\\>\\|\\</b\\>');
  expect(markdown).toContain('**Draft rule:** When editing files, do not add comments.');
  expect(markdown).toMatch(/\| comments\.md \|.*\| fell \|/);
  expect((await dataset.interruptions.report({ since: '2027-01-01' })).markdown).toBe(
    '# Interruptions\n\nNone were found.\n',
  );
});

describe('with an LLM', () => {
  async function serve(respond) {
    const requests = [];
    const server = createServer(async (request, response) => {
      requests.push({ url: request.url, authorization: request.headers.authorization, body: await bodyOf(request) });
      respond(response);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    return { requests, baseUrl: `http://127.0.0.1:${server.address().port}/v1/` };
  }
  const saying = (content) => (response) => response.end(JSON.stringify({ choices: [{ message: { content } }] }));

  test('redacted clusters are sent with --llm, and only then', SLOW, async () => {
    const worded = [
      { id: 1, rule: `When writing code, do not explain it to ${PRIVATE[0]}.` },
      { id: 2, rule: 'Be good.' },
    ];
    const { requests, baseUrl } = await serve(saying(`\`\`\`json\n${JSON.stringify({ rules: worded })}\n\`\`\``));
    const env = { TRACETAB_LLM_BASE_URL: baseUrl, TRACETAB_LLM_API_KEY: 'k', TRACETAB_LLM_MODEL: 'small' };
    expect((await tracetab(['interruptions', 'rules', traces], { env })).code).toBe(0);
    expect(requests).toEqual([]);

    const { stdout, stderr } = await tracetab(['interruptions', 'rules', traces, '--llm', '--json'], { env });
    expect(requests).toMatchObject([{ url: '/v1/chat/completions', authorization: 'Bearer k' }]);
    expect(JSON.parse(requests[0].body).model).toBe('small');
    expect(requests[0].body).toContain('Never deploy staging');
    expect(leaks(requests[0].body + stdout)).toEqual([]);
    expect(JSON.parse(stdout).rules.map(({ source }) => source)).toEqual(['llm', 'template']);
    expect(stderr).toContain('worded 1 of 2 rules');
  });

  test.each([
    ['HTTP 500', (response) => response.writeHead(500).end()],
    ['HTTP 307', (response) => response.writeHead(307, { location: '/elsewhere' }).end()],
    ['held no rule', saying('I would rather not.')],
    ['failed', (response) => response.destroy()],
    ['did not answer within 0.05 s', () => {}, 50],
  ])('the templates stay after "%s"', SLOW, async (problem, respond, timeoutMs) => {
    const { baseUrl } = await serve(respond);
    const drafts = await dataset.interruptions.rules({ llm: { baseUrl, apiKey: 'k', model: 'small', timeoutMs } });
    expect(drafts).toEqual({ ...(await dataset.interruptions.rules()), warning: expect.stringContaining(problem) });
  });

  test('missing settings are named', async () => {
    const { warning } = await dataset.interruptions.rules({ llm: { baseUrl: '', apiKey: '', model: '' } });
    expect(warning).toContain('TRACETAB_LLM_BASE_URL');
  });

  test('an abort ends the request', async () => {
    const stop = new AbortController();
    const { baseUrl } = await serve(() => stop.abort());
    const asking = dataset.interruptions.rules({ llm: { baseUrl, apiKey: 'k', model: 'small' }, signal: stop.signal });
    await expect(asking).rejects.toMatchObject({ code: 'ABORTED' });
  });
});
