// Bare Pi logs, for tests that need some session and do not care whose. writers/pi.ts writes all that Pi does.
import { jsonl } from './files';

/**
 * A header and its entries. Entry n has the id `e<n>`, and follows the one before it unless it names a `parentId`.
 * `timeOf` gives the time of each line, from the header's at 0.
 */
export function piSession(header, entries, timeOf) {
  return [
    { type: 'session', version: 3, timestamp: timeOf(0), ...header },
    ...entries.map((entry, n) => ({
      type: 'message',
      id: `e${n}`,
      parentId: n ? `e${n - 1}` : null,
      timestamp: timeOf(n + 1),
      ...entry,
    })),
  ];
}

let sessions = 0;

/** A Pi session of one prompt and one response for each of `responses`, which override the response's fields. */
export function piLog(responses, { at = '2026-03-02T09:00:00.500Z', prompt = 'Hello' } = {}) {
  const id = `019cadc5-0000-7000-8000-${String(++sessions).padStart(12, '0')}`;
  const messages = responses.flatMap((fields, n) => [
    { role: 'user', content: prompt },
    {
      role: 'assistant',
      responseId: `msg_${id}_${n}`,
      model: 'claude-sonnet-4-5',
      provider: 'anthropic',
      content: [{ type: 'text', text: 'Hi' }],
      stopReason: 'stop',
      usage: { input: 10, output: 2 },
      ...fields,
    },
  ]);
  return piSession(
    { id, cwd: '/work' },
    messages.map((message) => ({ message })),
    () => at,
  );
}

/** The text of a log of one prompt and one answer. It is the same for the same number, and differs from any other. */
export function numberedLog(number, prompt = `Prompt ${number}`) {
  const timestamp = new Date(Date.UTC(2026, 2, 1, 0, 0, number)).toISOString();
  const id = `019cadc5-7a10-7c21-9e44-${`${number}`.padStart(12, '0')}`;
  const usage = { input: 100 + number, output: 10, cacheRead: 0, cacheWrite: 0 };
  const answer = {
    role: 'assistant',
    content: [{ type: 'text', text: 'Done.' }],
    model: 'gpt-5',
    usage,
    stopReason: 'stop',
  };
  const entries = [{ message: { role: 'user', content: prompt } }, { message: answer }];
  return jsonl(piSession({ id, cwd: '/srv/app' }, entries, () => timestamp));
}
