// Chat messages and request records, for the tests of request logs and spans.
export const T = 1783000000;
export const user = (content) => ({ role: 'user', content });
export const says = (content) => ({ role: 'assistant', content });
export const result = (id, content = 'done') => ({ role: 'tool', tool_call_id: id, content });
export const calls = (...ids) => ({
  role: 'assistant',
  tool_calls: ids.map((id) => ({
    id,
    function: { name: 'bash', arguments: JSON.stringify({ command: `echo ${id}` }) },
  })),
});

export const reply = (at, message) => ({
  id: `chatcmpl-${at}aB3dE5fG7hJ9`,
  model: 'gpt-4.1',
  choices: [{ message }],
  usage: { prompt_tokens: 100, completion_tokens: 10 },
});

/** A LiteLLM record of a request sent `at` seconds in. Without an answer it failed. */
export const request = (at, messages, answer?, more = {}) => ({
  id: `request-${at}`,
  call_type: 'acompletion',
  status: answer ? 'success' : 'failure',
  startTime: T + at,
  endTime: T + at + 0.5,
  messages,
  response: answer ? reply(at, answer) : {},
  ...more,
});

const LETTERS = {
  user_message: 'U',
  assistant_message: 'A',
  tool_call: 'c',
  tool_result: 'r',
  nested_call: 'n',
  context: 'x',
  api_error: '!',
  usage: '$',
};

/** A letter for each event. `|3` starts a branch from event 3, brackets hold a replay, and `r?` answers no call. */
export const outlines = ({ sessions }) =>
  sessions.map(({ events }) =>
    events
      .map(({ type, seq, prev_seq, cause_seq, is_inherited }) => {
        const letter = (LETTERS[type] ?? '?') + (type === 'tool_result' && cause_seq === null ? '?' : '');
        return (seq && prev_seq !== seq - 1 ? `|${prev_seq ?? ''}` : '') + (is_inherited ? `(${letter})` : letter);
      })
      .join(''),
  );
