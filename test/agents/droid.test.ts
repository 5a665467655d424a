import { expect, test } from 'vitest';
import { decode, ofType } from '../support/decode';

const HEADER = { type: 'session_start', id: '2f8b6d14-c7a3-4e50-b912-7d4a0c6e3f85', title: 'Tides' };
const text = (text) => ({ type: 'text', text });
const message = (id, role, content, more) => ({
  ...{ type: 'message', id, parentId: null, timestamp: '2026-08-04T09:00:00Z' },
  message: { role, content, ...more },
});

test('a sub-agent names its parent, and what is attached to a prompt is context', async () => {
  const { sessions, events } = await decode([
    { ...HEADER, callingSessionId: 'lead', callingToolUseId: 'Task_1' },
    message('u', 'user', [text('Read @a.c'), text('Contents of a.c (lines 1–2 of 2):\nint a;')]),
  ]);
  expect(sessions).toMatchObject([{ format: 'droid-session', relation: 'subagent', parent_call_id: 'Task_1' }]);
  expect(ofType(events, 'user_message')).toMatchObject([{ content_text: 'Read @a.c', author: 'agent' }]);
  expect(ofType(events, 'context')).toHaveLength(1);
});

test('a timeout is an error, and the answer to a call that was never written is only a sign of Esc', async () => {
  const result = (tool_use_id, content) => ({ type: 'tool_result', tool_use_id, is_error: false, content });
  const { events } = await decode([
    HEADER,
    message('a', 'assistant', [{ type: 'tool_use', id: 'x', name: 'Execute', input: {} }]),
    message('r', 'user', [result('x', 'Command timed out after 60 seconds.')]),
    message('s', 'user', [result('y', 'Error: Tool execution cancelled by user')], { visibility: 'user_only' }),
  ]);
  expect(events.slice(2)).toMatchObject([{ outcome: 'error' }, { type: 'interruption' }]);
});

test('a summary covers the messages up to its anchor', async () => {
  const { events } = await decode([
    HEADER,
    ...['user', 'assistant', 'user'].map((role, n) => message(`m${n}`, role, [text('Words')])),
    { type: 'compaction_state', summaryText: 'So far.', anchorMessage: { id: 'm1' } },
  ]);
  expect(events.at(-1)).toMatchObject({ type: 'compaction', replaces: [0, 1] });
});
