import { hex, Log, token, USAGE, uuidV7 } from './log';

export function codexUsage({ input = 0, read = 0, output = 0, reasoning = 0 }) {
  return {
    input_tokens: input + read,
    cached_input_tokens: read,
    output_tokens: output,
    reasoning_output_tokens: reasoning,
    total_tokens: input + read + output,
  };
}

export const exited = (code, text) =>
  `Chunk ID: ${hex(6)}\nWall time: 0.4 seconds\nProcess exited with code ${code}\nOutput:\n${text}`;

export const running = (process) =>
  `Chunk ID: ${hex(6)}\nWall time: 1.0 seconds\nProcess running with session ID ${process}\nOutput:\n`;

/** What a code-mode script answers: its status, then whatever it printed. */
export const scriptOutput = (status, ...printed) =>
  [`Script ${status}\nWall time 0.1 seconds\nOutput:\n`, ...printed].map((part) => ({
    type: 'input_text',
    text: typeof part === 'string' ? part : JSON.stringify({ chunk_id: hex(6), wall_time_seconds: 1, ...part }),
  }));

/** A rollout with envelopes. A `paginated` one has ordinals and completed items; `turnIds` came in between. */
export class CodexLog extends Log {
  total = codexUsage({});

  constructor({ start, model = 'gpt-5.4', paginated = false, turnIds = true, usageRecords = false, ...header } = {}) {
    super(start);
    Object.assign(this, { model, paginated, turnIds, usageRecords, id: header.id ?? uuidV7(this.now) });
    this.header = this.line('session_meta', {
      id: this.id,
      timestamp: this.tick(0),
      cwd: '/home/dev/shop',
      originator: 'codex_cli_rs',
      cli_version: paginated ? '0.177.3' : '0.118.0',
      source: 'cli',
      model_provider: 'openai',
      ...(paginated && { history_mode: 'paginated' }),
      ...header,
    }).payload;
  }

  get name() {
    return `rollout-${this.header.timestamp.slice(0, 19).replaceAll(':', '-')}-${this.id}.jsonl`;
  }

  line(type, payload) {
    return this.add({
      timestamp: this.tick(3),
      ...(this.paginated && { ordinal: this.records.length }),
      type,
      payload,
    });
  }

  item(type, fields) {
    return this.line('response_item', { type, ...fields }).payload;
  }

  event(type, fields) {
    return this.line('event_msg', { type, ...fields });
  }

  completed(type, fields) {
    return this.event('item_completed', { turn_id: this.turnId, item: { type, ...fields } });
  }

  message(role, text, fields) {
    const type = role === 'assistant' ? 'output_text' : 'input_text';
    return this.item('message', { role, content: [{ type, text }], ...fields });
  }

  startTurn() {
    this.tick(21_300);
    if (this.turnIds) this.turnId = this.event('task_started', { turn_id: uuidV7(this.now) }).payload.turn_id;
    this.line('turn_context', { turn_id: this.turnId, cwd: this.header.cwd, model: this.model });
  }

  prompt(text) {
    this.startTurn();
    this.message('user', text);
    if (this.paginated) this.completed('UserMessage', { content: [{ type: 'text', text }] });
    else this.event('user_message', { message: text });
  }

  /** `calls` are [name, arguments] pairs, with text as the arguments of a custom tool. Returns them, for `result`. */
  reply(text, { calls = [], thinking, usage = USAGE } = {}) {
    this.think(usage);
    if (thinking) this.item('reasoning', { summary: [{ type: 'summary_text', text: thinking }] });
    if (text && this.paginated) this.completed('AgentMessage', { content: [{ type: 'Text', text }] });
    else if (text) this.event('agent_message', { message: text });
    if (text) this.message('assistant', text, { phase: calls.length ? 'commentary' : 'final_answer' });
    const items = calls.map(([name, input]) => {
      const call = { name, call_id: `call_${token(24)}` };
      if (typeof input === 'string') return this.item('custom_tool_call', { ...call, input });
      return this.item('function_call', { ...call, arguments: JSON.stringify(input) });
    });
    if (this.usageRecords) this.usageRecord(usage);
    this.count(usage);
    if (!calls.length && this.turnIds) this.event('task_complete', { turn_id: this.turnId });
    return items;
  }

  usageRecord(usage) {
    const fields = { thread_id: this.id, response_id: `resp_${hex(32)}`, model: this.model, usage: codexUsage(usage) };
    return this.line('token_usage_record', fields).payload;
  }

  count(usage) {
    this.last = codexUsage(usage);
    this.total = Object.fromEntries(Object.entries(this.total).map(([key, sum]) => [key, sum + this.last[key]]));
    this.resendCount();
  }

  resendCount() {
    this.event('token_count', { info: { total_token_usage: this.total, last_token_usage: this.last } });
  }

  result(call, output) {
    this.tick(410);
    return this.item(`${call.type}_output`, { call_id: call.call_id, output });
  }

  /** A response that makes one call, and that call's result. */
  call(name, input, output) {
    const [call] = this.reply(null, { calls: [[name, input]] });
    this.result(call, output);
    return call;
  }

  turn(prompt, answer, options) {
    this.prompt(prompt);
    this.reply(answer, options);
    return this;
  }

  /** A new thread that goes on from this one's counters, after a restamped copy of what `copies` selects. */
  fork({ copies = () => true, ...header } = {}) {
    const { model, paginated, turnIds, usageRecords, total, last } = this;
    const shared = { model, paginated, turnIds, usageRecords, cwd: this.header.cwd, git: this.header.git };
    const fork = new CodexLog({ start: this.now + 1500, ...shared, forked_from_id: this.id, ...header });
    for (const { type, payload } of this.records.filter(copies)) fork.line(type, payload);
    return Object.assign(fork, { total, last });
  }
}

/** One run of `codex exec --json`, with the thread's total at its end. */
export function execStream(thread_id, items, total) {
  return [
    { type: 'thread.started', thread_id },
    { type: 'turn.started' },
    ...items.map((item, index) => ({ type: 'item.completed', item: { id: `item_${index}`, ...item } })),
    { type: 'turn.completed', usage: { ...codexUsage(total), total_tokens: undefined } },
  ];
}
