// What the model saw and a row cannot show: attached files, messages of unknown roles, and bad lines.
import { expect, test } from 'vitest';
import { useLogs } from '../support/datasets';
import { jsonl } from '../support/files';
import { claudeLog, exported, outline, piLog, piLogs, result, says, user } from './support';

const pdf = { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: 'AAAA' } };
const text = (text) => ({ type: 'text', text });
const chat = (...turns) => ({ messages: turns.map(([role, content]) => ({ role, content })) });
const shareGpt = (...turns) => ({ conversations: turns.map(([from, value]) => ({ from, value })) });
const torn = piLog('torn', [user('a'), says('A.'), says('Also.'), user('lost'), says('B.'), user('c'), says('C.')]);
const looking = says('Looking.', { calls: [['c', {}]] });
const steered = piLog('steered', [user('d'), looking, result('c', 'ok'), user('lost'), says('D.')]);

const logs = useLogs({
  'steered.jsonl': jsonl(steered).replace('"lost"', '"lo'),
  'cut.jsonl': `${jsonl(piLog('cut', [user('e'), says('E.')]))}{"type":"mess`,
  'torn.jsonl': jsonl(torn).replace('"lost"', '"lo'),
  'damaged.jsonl': [
    chat(['user', 'one'], ['assistant', '1'], [undefined, 'two'], ['assistant', '2']),
    chat(['user', 'three'], ['assistant', 'Well.'], ['assistant', '3']),
    chat(['user', 'four'], [undefined, 'Four?'], ['user', 'yes'], ['assistant', '4']),
  ],
  'chats.jsonl': [
    chat(['user', 'hi'], ['assistant', 'hello'], ['user', [text('Sum up'), pdf]], ['assistant', 'Cats.']),
    chat(['user', [{ type: 'input_audio', input_audio: { data: 'AAAA' } }]], ['assistant', 'I heard you.']),
    chat(['user', 'Draw'], ['assistant', [text('Here.'), { type: 'image' }]], ['user', 'And?'], ['assistant', 'So.']),
    chat(['user', 'A number'], ['assistant', '5?'], ['Referee', 'It is 42'], ['assistant', '42.']),
    chat(['user', 'Sign off'], ['assistant', 'Bye.'], ['referee', 'Well done']),
    chat(['user', 'Keep books'], ['_usage', '11'], ['assistant', 'Kept.']),
    chat(['user', [text('Mail ada@acme.dev'), pdf]], ['assistant', 'Sent.']),
  ],
  'turns.jsonl': [shareGpt(['human', 'A word'], ['gpt', 'Cat?'], ['judge', 'It is dog'], ['gpt', 'Dog.'])],
  'read.jsonl': claudeLog(
    'read',
    ['user', 'Read a.pdf'],
    ['assistant', [text('Reading.'), { type: 'tool_use', id: 't', name: 'Read', input: { file_path: 'a.pdf' } }]],
    ['user', [{ type: 'tool_result', tool_use_id: 't', content: 'PDF file read: a.pdf (3 bytes)' }]],
    ['user', [pdf], { isMeta: true }],
    ['assistant', [text('It is about dogs.')]],
  ),
  ...piLogs({ newer: [user('go'), { type: 'future_bookkeeping', source: 'cache' }, says('Gone.')] }),
});

test('no response is learned after it', async () => {
  const { rows, report } = await exported(logs, {});
  expect(rows.flatMap(({ completion }) => outline(completion)).sort()).toEqual(
    [
      '3',
      '5?',
      'A.',
      'Also.',
      'Bye.',
      'Cat?',
      'E.',
      'Gone.',
      'Kept.',
      'Looking. [c]',
      'Reading. [t]',
      'Well.',
      'hello',
    ].map((text) => `assistant: ${text}`),
  );
  expect(report.dropped.responses).toEqual({ attachment: 4, picture: 2, unknown_message: 2, missing_history: 6 });
  expect(report.dropped.parts).toEqual({ attachment: 4, image: 1 });
});

test('a redacted copy of the tables still counts the attachments', async () => {
  const { path } = await exported(logs, { format: 'tables', redact: true }, 'copy');
  const query = `SELECT content_text FROM '${path}/content.parquet' WHERE n_attachments = 1 ORDER BY 1 NULLS FIRST`;
  expect(await logs.column(query)).toEqual([null, null, expect.stringMatching(/^Mail \[EMAIL_/), 'Sum up']);
});
