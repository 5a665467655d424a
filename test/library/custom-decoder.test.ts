// What docs/formats.md promises a decoder of one's own about interruptions and compactions.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useLogs } from '../support/datasets';
import { logFolder } from '../support/files';

const decoderOf = (agent, records?) => `export default {
  agent: '${agent}',
  records: ${JSON.stringify(records)},
  detect: (record) => record.bot === '${agent}',
  open(log) {
    let session;
    return ({ bot, verb, ...fields }) => {
      if (bot) session = log.session(fields);
      else session[verb](fields);
    };
  },
};`;

const modules = logFolder({
  'both.mjs': decoderOf('both', ['interruption', 'compaction']),
  'one.mjs': decoderOf('one', ['compaction']),
  'neither.mjs': decoderOf('neither'),
});

const exchange = (text) => [
  { verb: 'prompt', text },
  { verb: 'response', text: `About ${text}` },
];
const eventful = (text) => [
  ...exchange(text),
  { verb: 'interruption', timestamp: '2026-03-02T09:00:05Z' },
  { verb: 'compaction', text: 'The summary' },
  { verb: 'prompt', text: 'Shorter, please' },
];

const logs = useLogs(
  {
    'eventful.jsonl': [{ bot: 'both', id: 'eventful' }, ...eventful('apples')],
    'child.jsonl': [{ bot: 'both', id: 'child', parentId: 'eventful', relation: 'subagent' }, ...eventful('pears')],
    'undeclared.jsonl': [{ bot: 'neither', id: 'undeclared' }, ...eventful('plums')],
    'quiet-both.jsonl': [{ bot: 'both', id: 'quiet-both' }, ...exchange('figs')],
    'quiet-one.jsonl': [{ bot: 'one', id: 'quiet-one' }, ...exchange('limes')],
    'quiet-neither.jsonl': [{ bot: 'neither', id: 'quiet-neither' }, ...exchange('dates')],
  },
  { decoder: ['both', 'one', 'neither'].map((name) => join(modules, `${name}.mjs`)) },
);

const eventAt = async (id, seq) =>
  (
    await logs.rows(
      `SELECT type, timestamp, cause_seq, replaces, content_text FROM flat
       WHERE seq = ? AND session_id IN (SELECT session_id FROM sessions WHERE log_id = ?)`,
      [seq, id],
    )
  )[0];

test('an interruption points to the response that it stopped, and reaches the view', async () => {
  expect(await eventAt('eventful', 2)).toMatchObject({
    type: 'interruption',
    timestamp: new Date('2026-03-02T09:00:05Z'),
    cause_seq: 1,
  });
  expect(await logs.rows("SELECT prompt, next_prompt FROM interruptions WHERE agent = 'both'")).toEqual([
    { prompt: 'apples', next_prompt: 'Shorter, please' },
  ]);
});

test('in a sub-agent it is a meta event, since no person stopped it', async () => {
  expect(await eventAt('child', 2)).toMatchObject({ type: 'meta', cause_seq: 1 });
});

test('a compaction replaces the conversation so far with its summary', async () => {
  expect(await eventAt('eventful', 3)).toMatchObject({
    type: 'compaction',
    replaces: [0, 1],
    content_text: 'The summary',
  });
});

test('`records` decides whether a session with no such event counts 0 or NULL', async () => {
  const rows = await logs.rows('SELECT log_id, n_interruptions, n_compactions FROM sessions ORDER BY log_id');
  expect(rows.map(Object.values)).toEqual([
    ['child', 0, 1],
    ['eventful', 1, 1],
    ['quiet-both', 0, 0],
    ['quiet-neither', null, null],
    ['quiet-one', null, 0],
    ['undeclared', 1, 1],
  ]);
});
