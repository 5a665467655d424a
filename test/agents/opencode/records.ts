// Builders for OpenCode's records. Times are seconds after `T0`.
export const T0 = Date.UTC(2026, 5, 1, 9) + 137;
export const at = (seconds) => T0 + seconds * 1000;
export const idOf = (name) => `ses_${name.padEnd(26, '0')}`;

export const tokens = (input, output, more = {}) => ({
  input,
  output,
  reasoning: 0,
  cache: { read: 0, write: 0 },
  ...more,
});
export const text = (text, more = {}) => ({ type: 'text', text, ...more });
export const start = { type: 'step-start' };
export const finish = (tokens, reason = 'stop') => ({ type: 'step-finish', reason, tokens, cost: 0 });
export const tool = (callID, state, name = 'bash') => ({
  type: 'tool',
  callID,
  tool: name,
  state: { status: 'completed', input: { command: 'ls' }, ...state },
});

export const user = (time, ...parts) => ({
  info: { id: `msg_${time}`, role: 'user', time: { created: at(time) } },
  parts: parts.map((part) => (typeof part === 'string' ? text(part) : part)),
});

export const assistant = (time, parts, more = {}) => ({
  info: {
    id: `msg_${time}`,
    role: 'assistant',
    modelID: 'gpt-5',
    providerID: 'openai',
    time: { created: at(time), completed: at(time + 0.5) },
    tokens: parts.findLast((part) => part.tokens)?.tokens ?? tokens(0, 0),
    ...more,
  },
  parts,
});

export const answer = (time, words, usage = tokens(100 + time, 10), more = {}) =>
  assistant(time, [start, text(words), finish(usage)], more);

export const ABORTED = { error: { name: 'MessageAbortedError', data: { message: 'Aborted' } } };

export const exported = (name, messages, info = {}) => ({
  info: { id: idOf(name), version: '1.19.5', directory: '/work/app', title: name, time: { created: T0 }, ...info },
  messages,
});

/** A 2.x message. */
export const row = (time, type, fields = {}) => ({ id: `msg_${time}`, type, time: { created: at(time) }, ...fields });

export const reply = (time, content, fields = {}) =>
  row(time, 'assistant', {
    model: { id: 'gpt-5', providerID: 'openai' },
    content,
    finish: 'stop',
    tokens: tokens(100 + time, 10),
    ...fields,
  });
