import { expect, test } from 'vitest';
import { decode, ofType } from '../support/decode';

const thread = (messages, more) => decode([{ v: 1, id: 'T-019f3b52-7c41-7d08-9e6a-24b8c0d5f173', messages, ...more }]);

test('a response with no usage takes it from the ledger', async () => {
  const usageLedger = { events: [{ toMessageId: 1, model: 'gpt-5', tokens: { input: 70, output: 4 } }] };
  const { events } = await thread([{ role: 'assistant', messageId: 1, content: 'Yes.' }], { usageLedger });
  expect(events).toMatchObject([{ type: 'assistant_message', model: 'gpt-5', input_tokens: 70, output_tokens: 4 }]);
});

test('each status of a run has its outcome, and a run that goes on has no result', async () => {
  const runs = [
    { status: 'done', result: ['a.c', 'b.c'] },
    { status: 'error', error: { message: 'No such file' } },
    { status: 'rejected-by-user', reason: 'Not that one' },
    { status: 'in-progress' },
  ];
  const { events } = await thread([
    { role: 'assistant', content: runs.map((_, n) => ({ type: 'tool_use', id: `c${n}`, name: 'glob', input: {} })) },
    { role: 'user', content: runs.map((run, n) => ({ type: 'tool_result', toolUseID: `c${n}`, run })) },
  ]);
  expect(ofType(events, 'tool_result').map(({ outcome, content_text }) => [outcome, content_text])).toEqual([
    ['ok', '["a.c","b.c"]'],
    ['error', 'No such file'],
    ['declined', 'Not that one'],
  ]);
  expect(ofType(events, 'user_message')).toEqual([]);
});

test('a cancelled response is an interruption, and a Windows folder keeps its drive', async () => {
  const env = { initial: { trees: [{ uri: 'file:///c%3A/Gr%C3%B6%C3%9Fe' }] } };
  const { sessions, events } = await thread([{ role: 'assistant', content: 'I', state: { type: 'cancelled' } }], {
    env,
  });
  expect(events).toMatchObject([{ stop_reason: 'aborted' }, { type: 'interruption', cause_seq: 0 }]);
  expect(sessions[0].cwd).toBe('c:/Größe');
});
