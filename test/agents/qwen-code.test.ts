import { expect, test } from 'vitest';
import { decode, ofType, total } from '../support/decode';

const sessionId = '5c1e7a30-82d4-4b96-a7f1-3e09d6c4b812';
const chat = (...records) =>
  decode(records.map((record, n) => ({ uuid: `u${n}`, parentUuid: n ? `u${n - 1}` : null, sessionId, ...record })));
const user = (text, more) => ({ type: 'user', message: { role: 'user', parts: [{ text }] }, ...more });
const COUNTS = { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 };
const answer = (parts, usageMetadata = COUNTS) => ({
  type: 'assistant',
  message: { role: 'model', parts },
  usageMetadata,
});
const call = (id) => ({ functionCall: { id, name: 'run_shell_command', args: {} } });
const cancelled = (id, reason) => ({
  type: 'tool_result',
  message: { parts: [{ functionResponse: { id, response: { error: `[Operation Cancelled] Reason: ${reason}` } } }] },
  toolCallResult: { status: 'cancelled' },
});

test('one Esc over two calls is one interruption, and a refusal is none', async () => {
  const { events } = await chat(
    ...[user('Go'), answer([call('a'), call('b')]), cancelled('a', 'stopped'), cancelled('b', 'stopped')],
    ...[user('Again'), answer([call('c')]), cancelled('c', 'User did not allow tool call')],
  );
  expect(ofType(events, 'tool_result').map(({ outcome }) => outcome)).toEqual(['cancelled', 'cancelled', 'declined']);
  expect(ofType(events, 'interruption').map(({ seq, cause_seq }) => [seq, cause_seq])).toEqual([[6, 1]]);
});

test('thoughts are added to the output only where the total shows that they are beside it', async () => {
  const thoughts = { ...COUNTS, thoughtsTokenCount: 4 };
  const { events } = await chat(answer([{ text: 'a' }], thoughts), answer([], { ...thoughts, totalTokenCount: 114 }));
  expect(events.map(({ output_tokens }) => output_tokens)).toEqual([10, 14]);
});

test('a rewind leaves a branch that was paid for', async () => {
  const { events } = await chat(
    ...[user('One'), answer([{ text: '1' }]), user('Two'), answer([{ text: '2' }])],
    ...[{ type: 'system', subtype: 'rewind', parentUuid: 'u1', systemPayload: {} }, user('Three')],
  );
  expect(events.filter(({ is_active }) => !is_active).map(({ content_text }) => content_text)).toEqual(['Two', '2']);
  expect(total(events, 'output_tokens')).toBe(20);
});

test('a compaction spares the messages that it keeps', async () => {
  const compressedHistory = [user('Summary'), answer([{ text: 'Noted.' }]), user('Two')].map(({ message }) => message);
  const { events } = await chat(user('One'), answer([{ text: '1' }]), user('Two'), {
    ...{ type: 'system', subtype: 'chat_compression', systemPayload: { compressedHistory } },
  });
  expect(events.at(-1)).toMatchObject({ content_text: 'Summary', replaces: [0, 1] });
});

test("a fork's copies are inherited, and a notification is no prompt", async () => {
  const { sessions, events } = await chat(
    user('One', { forkedFrom: { sessionId: 'origin' } }),
    user('A job has ended.', { subtype: 'notification', provenance: 'system' }),
  );
  expect(sessions).toMatchObject([{ relation: 'fork', parent_id: 'origin' }]);
  expect(events).toMatchObject([
    { type: 'user_message', is_inherited: true },
    { type: 'context', is_inherited: false },
  ]);
});

test("a stream's total runs on over turns, and has its sub-agent's spend", async () => {
  const usage = (output_tokens) => ({ input_tokens: output_tokens * 10, output_tokens });
  const says = (tokens, parent_tool_use_id) => ({
    ...{ type: 'assistant', parent_tool_use_id },
    message: { content: [{ type: 'text', text: 'Yes.' }], usage: usage(tokens) },
  });
  const result = (tokens) => ({ type: 'result', subtype: 'success', usage: usage(tokens) });
  const records = [{ type: 'system', subtype: 'init', qwen_code_version: '1' }, says(0, 'a'), says(5), result(12)];
  const found = await decode([...records, says(3), result(15)].map((line) => ({ ...line, session_id: sessionId })));
  expect(found.sessions.map(({ relation, format }) => [relation, format])).toEqual([
    ['subagent', 'qwen-code-stream'],
    [null, 'qwen-code-stream'],
  ]);
  expect(ofType(found.events, 'usage')).toMatchObject([{ input_tokens: 70, output_tokens: 7 }]);
  expect(total(found.events, 'output_tokens')).toBe(15);
});
