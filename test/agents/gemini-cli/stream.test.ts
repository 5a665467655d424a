import { expect, test } from 'vitest';
import { decode, ofType } from '../../support/decode';
import { ID } from './records';

const init = { type: 'init', timestamp: '2026-06-01T09:00:00.000Z', session_id: ID, model: 'gemini-2.5-pro' };
const piece = (content) => ({ type: 'message', role: 'assistant', content, delta: true });
const use = (tool_id, tool_name) => ({ type: 'tool_use', tool_id, tool_name, parameters: {} });
const counts = { total_tokens: 1050, input_tokens: 1000, output_tokens: 30, cached: 600, input: 400 };
const USAGE = {
  subtype: 'remainder',
  input_tokens: 400,
  cache_read_tokens: 600,
  output_tokens: 50,
  reasoning_tokens: 20,
};

test('joins the pieces of an answer, and gives each model its total once', async () => {
  const models = { 'gemini-2.5-pro': counts, 'gemini-2.5-flash': counts };
  const stats = { total_tokens: 2100, input_tokens: 2000, output_tokens: 60, cached: 1200, models };
  const { events, sessions } = await decode([
    init,
    piece('Hel'),
    piece('lo'),
    { type: 'result', status: 'success', stats },
  ]);
  expect(events).toMatchObject([
    { content_text: 'Hello', stop_reason: 'end', output_tokens: null },
    { model: 'gemini-2.5-pro', ...USAGE },
    { model: 'gemini-2.5-flash', ...USAGE },
  ]);
  expect(sessions).toMatchObject([{ session_id: ID, ending: 'completed' }]);
});

test('does not call a command ok, since its exit code is not shown', async () => {
  const { events, sessions } = await decode([
    init,
    use('c1', 'run_shell_command'),
    use('c2', 'read_file'),
    use('c3', 'read_file'),
    { type: 'tool_result', tool_id: 'c1', status: 'success', output: 'FAIL' },
    { type: 'tool_result', tool_id: 'c2', status: 'success' },
    { type: 'tool_result', tool_id: 'c3', status: 'error', error: { message: 'Not found' } },
  ]);
  expect(ofType(events, 'tool_result').map((event) => event.outcome)).toEqual([null, 'ok', 'error']);
  expect(ofType(events, 'assistant_message')).toHaveLength(1);
  expect(sessions[0].ending).toBe('open');
});

test('a failed run keeps its spend', async () => {
  const result = { type: 'result', status: 'error', error: { type: 'Error', message: 'Quota' }, stats: counts };
  const { events, sessions } = await decode([init, result]);
  expect(events).toMatchObject([{ type: 'api_error', content_text: 'Quota' }, USAGE]);
  expect(sessions[0].ending).toBe('error');
});

test('reads the one document of --output-format json', async () => {
  const tokens = { input: 400, prompt: 1000, candidates: 30, total: 1050, cached: 600, thoughts: 20, tool: 0 };
  const { events } = await decode([
    { session_id: ID, response: 'Hi', stats: { models: { m: { tokens } }, tools: {} } },
  ]);
  expect(events).toMatchObject([{ content_text: 'Hi' }, USAGE]);
});
