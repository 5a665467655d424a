// Builders for Gemini CLI's records.
export const ID = '7c1e52aa-3b90-4f0d-8a11-5d2e9c40b7f3';
const timestamp = '2026-06-01T09:00:01.250Z';

export const header = (more = {}) => ({
  sessionId: ID,
  projectHash: 'ab12',
  startTime: '2026-06-01T09:00:00.000Z',
  ...more,
});
export const user = (id, ...parts) => ({
  id,
  timestamp,
  type: 'user',
  content: parts.map((part) => (typeof part === 'string' ? { text: part } : part)),
});
export const notice = (id, content, type = 'info') => ({ id, timestamp, type, content });
export const tokens = { input: 1000, cached: 600, output: 30, thoughts: 20, tool: 0, total: 1050 };
export const gemini = (id, content, more = {}) => ({
  id,
  timestamp,
  type: 'gemini',
  content,
  tokens,
  model: 'gemini-2.5-pro',
  ...more,
});
/** A reply that the CLI wrote itself. */
export const madeUp = (id, ...parts) => ({ ...user(id, ...parts), type: 'gemini' });

const name = 'run_shell_command';
export const response = (id, output) => ({
  functionResponse: { id, name, response: typeof output === 'string' ? { output } : output },
});
export const functionCall = (id) => ({ functionCall: { id, name, args: {} } });
export const call = (id, output, more = {}) => ({
  id,
  name,
  args: { command: 'ls' },
  status: 'success',
  result: [response(id, output)],
  ...more,
});
export const scheduled = (id) => ({ id, name, args: { command: 'ls' }, status: 'scheduled' });
