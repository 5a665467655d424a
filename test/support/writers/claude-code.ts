import { hex, Log, token, USAGE, uuid } from './log';

export function claudeUsage({ input = 0, read = 0, write = 0, write1h = 0, output = 0, service = {} }) {
  return {
    input_tokens: input,
    cache_creation_input_tokens: write,
    cache_read_input_tokens: read,
    cache_creation: { ephemeral_5m_input_tokens: write - write1h, ephemeral_1h_input_tokens: write1h },
    output_tokens: output,
    ...service,
  };
}

export class ClaudeLog extends Log {
  /** The line that the next one follows. */
  leaf = null;

  constructor({ start, id = uuid(), model = 'claude-sonnet-4-5-20250929', ...envelope } = {}) {
    super(start);
    Object.assign(this, { id, model });
    this.envelope = { isSidechain: false, cwd: '/home/dev/shop', version: '2.1.112', gitBranch: 'main', ...envelope };
  }

  get name() {
    const { agentId } = this.envelope;
    return agentId ? `${this.id}/subagents/agent-${agentId}.jsonl` : `${this.id}.jsonl`;
  }

  line(type, fields) {
    const link = { parentUuid: this.leaf, uuid: uuid(), sessionId: this.id, timestamp: this.tick() };
    this.leaf = link.uuid;
    return this.add({ type, ...link, ...this.envelope, ...fields });
  }

  user(content, fields) {
    return this.line('user', { message: { role: 'user', content }, ...fields });
  }

  prompt(content, fields) {
    this.tick(21_300);
    return this.user(content, fields);
  }

  /**
   * One line for each block. `calls` are [name, input] pairs; their blocks are returned, for `result`. With `early`,
   * lines have that output count and no stop reason, except for the last if the response `closes`.
   */
  reply(text, { calls = [], thinking, usage = USAGE, early, closes = true, message = {}, ...fields } = {}) {
    const uses = calls.map(([name, input]) => ({ type: 'tool_use', id: `toolu_01${token(22)}`, name, input }));
    const blocks = [thinking && { type: 'thinking', thinking }, text && { type: 'text', text }, ...uses].filter(
      Boolean,
    );
    const [id, requestId] = [`msg_01${token(22)}`, `req_011${token(21)}`];
    this.think(usage);
    for (const block of blocks) {
      const isFinal = early === undefined || (closes && block === blocks.at(-1));
      const stop_reason = isFinal ? (calls.length ? 'tool_use' : 'end_turn') : null;
      const counts = claudeUsage(isFinal ? usage : { ...usage, output: early });
      const body = { id, role: 'assistant', model: this.model, content: [block], stop_reason, usage: counts };
      this.line('assistant', { requestId, message: { ...body, ...message }, ...fields });
    }
    return uses;
  }

  result(call, content, { is_error, ...fields } = {}) {
    this.tick(410);
    return this.user([{ type: 'tool_result', tool_use_id: call.id, content, is_error }], fields);
  }

  turn(prompt, answer, options) {
    this.prompt(prompt);
    this.reply(answer, options);
    return this;
  }

  compact(summary, compactMetadata = { trigger: 'auto' }) {
    this.tick(9000);
    const link = { parentUuid: null, logicalParentUuid: this.leaf };
    this.line('system', { subtype: 'compact_boundary', ...link, content: 'Conversation compacted', compactMetadata });
    this.user(summary, { isCompactSummary: true });
  }

  subagent(options = {}) {
    const agent = { isSidechain: true, agentId: `a${hex(16)}` };
    return new ClaudeLog({ start: this.now, id: this.id, model: this.model, ...this.envelope, ...agent, ...options });
  }

  /** What `--fork-session` writes: the same lines under a new `sessionId`, with no pointer back. */
  fork(options = {}) {
    const fork = new ClaudeLog({ start: this.now + 60_000, model: this.model, ...this.envelope, ...options });
    fork.records = this.records.map((record) => ({ ...structuredClone(record), sessionId: fork.id }));
    fork.leaf = this.leaf;
    return fork;
  }

  /** What `--output-format stream-json` prints for the same run: no prompt, and output counts only in the result. */
  stream() {
    const session_id = this.id;
    const lines = this.records.filter(({ message }) => Array.isArray(message?.content));
    const events = lines.map(({ type, uuid, message }) => {
      const early = type === 'assistant' && { stop_reason: null, usage: { ...message.usage, output_tokens: 1 } };
      return { type, message: { ...message, ...early }, parent_tool_use_id: null, session_id, uuid };
    });
    const usages = new Map(lines.map(({ message }) => [message.id, message.usage]));
    const sum = (key) => [...usages.values()].reduce((total, usage) => total + (usage?.[key] ?? 0), 0);
    const totals = {
      inputTokens: sum('input_tokens'),
      outputTokens: sum('output_tokens'),
      cacheReadInputTokens: sum('cache_read_input_tokens'),
      cacheCreationInputTokens: sum('cache_creation_input_tokens'),
    };
    const { cwd, version } = this.envelope;
    return [
      { type: 'system', subtype: 'init', session_id, cwd, model: this.model, claude_code_version: version },
      ...events,
      { type: 'result', subtype: 'success', is_error: false, session_id, modelUsage: { [this.model]: totals } },
    ];
  }
}
