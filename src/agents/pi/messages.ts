import type { Conversation } from '../../decode/conversation.js';
import type { Event, EventFields, Outcome, Role, StopReason, ToolKind } from '../../decode/event.js';
import { addExpanded } from '../../decode/expansion.js';
import type { ToolSchema } from '../../decode/session.js';
import { totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import {
  contentOf,
  count,
  detailsOf,
  int,
  joinText,
  joinUnread,
  list,
  num,
  obj,
  objects,
  str,
  toolInput,
  unread,
  unreadContent,
  unreadDetails,
  unreadInput,
  without,
} from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { keep } from '../../read/lifted.js';
import { read, type Text, type Unread } from '../../read/unread.js';
import { namesOfRun } from './places.js';

const STOP_REASONS = new Map<unknown, StopReason>([
  ['stop', 'end'],
  ['toolUse', 'tool_use'],
  ['length', 'length'],
  ['aborted', 'aborted'],
  ['error', 'error'],
]);

const ABORT = /(?:(?:Command|Operation) aborted|\[Command cancelled\])$/;
const SKIP = /^(?:Skipped due to queued user message|\[Command cancelled\])/;
/** Pi asks for no permission itself. An extension that does gives a reason in its own words. */
const REFUSAL =
  /^(?:Tool execution was blocked|(?:Tool (?:call|execution) )?(?:blocked|denied|rejected) by (?:the )?(?:user|policy)|(?:The )?user (?:denied|rejected|declined)|Dangerous command blocked)/i;

/** Fields of a result's `details` that repeat text which has rows of its own. */
const SECOND_COPIES = new Set(['content', 'messages']);

export function piUsage(value: unknown): Usage | null {
  const usage = obj(value);
  return usageOf({
    input: count(usage, 'input'),
    cacheRead: count(usage, 'cacheRead'),
    cacheWrite: count(usage, 'cacheWrite'),
    cacheWrite1h: count(usage, 'cacheWrite1h') ?? count(obj(usage.cttl), 'ephemeral1h'),
    output: count(usage, 'output'),
    reasoning: count(usage, 'reasoning') ?? count(usage, 'reasoningTokens'),
    cost: num(obj(usage.cost).total) ?? num(usage.cost),
  });
}

/** Decodes Pi's messages, which look the same in a session file, in a stream and inside a sub-agent's result. */
export class PiMessages {
  private readonly roles: Role[] = [];
  private readonly sections = new Map<string, string>();
  private readonly tools = new Map<unknown, ToolSchema>();

  constructor(readonly chat: Conversation) {}

  push(message: JsonObject): void {
    const { role } = message;
    if (role === 'user') this.addPrompt(message);
    else if (role === 'assistant') this.addResponse(message);
    else if (role === 'toolResult') this.addResult(message);
    else if (role === 'system') this.setSystem(message, false);
    else if (role === 'bashExecution') this.addShellLine(message);
    else if (role === 'custom' || role === 'hookMessage') this.addCustom(message);
    else this.chat.unknown(message, str(role));
  }

  roleOf(seq: number | undefined): Role {
    return this.roles[seq ?? -1] ?? 'user';
  }

  noteModel(model: string | null, provider: string | null): void {
    this.chat.model = model ?? this.chat.model;
    this.chat.provider = provider ?? this.chat.provider;
  }

  addCustom(message: JsonObject): void {
    const subtype = str(message.customType) ?? 'custom';
    this.chat.session.add('context', { subtype, ...contentOf(message.content), details: detailsOf(message.details) });
  }

  /** Spend outside a response. It is the session's current model's unless `record` names another. Returns its seq. */
  addUsage(subtype: string, usage: Usage | null, record: JsonObject): number | undefined {
    if (!usage || !(totalTokens(usage) || usage.cost)) return undefined;
    const named = str(record.model);
    const provider = named ? str(record.provider) : this.chat.provider;
    return this.chat.session.add('usage', { subtype, model: named ?? this.chat.model, provider, ...usage }).seq;
  }

  /** A system message patches the prompt's sections and the tool list, unless it is a compaction's `whole` copy. */
  setSystem(message: JsonObject, whole: boolean): void {
    const { sections, tools } = this;
    if (whole) {
      sections.clear();
      tools.clear();
    }
    const text = contentOf(message.content).content_text;
    if (text) sections.set('', joinText(sections.get('') ?? null, text) ?? text);
    for (const [name, section] of Object.entries(obj(message.sections))) {
      if (typeof section === 'string') sections.set(name, str(section) ?? '');
      else sections.delete(name);
    }
    for (const tool of list(message.toolsRemoved)) tools.delete(obj(tool).name ?? tool);
    for (const { name, description, parameters } of keep(objects(message.toolsAdded))) {
      tools.set(name, { name: str(name), description: str(description), parameters: parameters ?? null });
    }
    this.chat.session.setSystemPrompt([...sections.values()].join('\n\n'));
    this.chat.session.setTools([...tools.values()]);
  }

  /** For a name that means something else to other agents. Null leaves it to the catalog. */
  protected kindOf(_name: unknown): ToolKind | null {
    return null;
  }

  /** A descendant of Pi may find more in `message` than `fields` say. */
  protected writeResult(_message: JsonObject, fields: EventFields<Unread>): Event<Unread> {
    return this.chat.session.addResult(fields);
  }

  private addPrompt(message: JsonObject): void {
    const { session } = this.chat;
    const content = contentOf(message.content);
    if (message.synthetic === true) {
      session.add('context', { subtype: 'synthetic', ...content });
      return;
    }
    this.chat.lastResponse = null;
    // What a forked sub-agent starts with is its parent's conversation with a person.
    const isCopy = session.stamp.is_inherited && !session.parent;
    const author = message.attribution === 'agent' ? 'agent' : isCopy ? 'human' : null;
    addExpanded(session, { subtype: 'user', author, ...content }, typedIn(content.content_text ?? ''));
  }

  private addResponse(message: JsonObject): void {
    const { session } = this.chat;
    const usage = piUsage(message.usage);
    const stop = STOP_REASONS.get(message.stopReason) ?? null;
    const wasCut = stop === 'aborted' || stop === 'error';
    const model = str(message.responseModel) ?? str(message.model);
    const provider = str(message.provider);
    this.noteModel(model, provider);

    const blocks = objects(message.content);
    const calls = blocks.filter((block) => block.type === 'toolCall');
    const content = unreadContent(message.content);
    let thinking: Text | null = null;
    for (const block of blocks) if (!block.redacted) thinking = joinUnread(thinking, unread(block.thinking));

    // Pi also writes an empty reply for a request that failed or was stopped before the model began.
    if (!wasCut || content.content_text || thinking || calls.length || totalTokens(usage)) {
      const response = session.add('assistant_message', {
        subtype: 'assistant',
        response_id: str(message.responseId),
        model,
        provider,
        stop_reason: stop,
        thinking,
        ...content,
        // All zeros mean that the provider sent no count.
        ...(totalTokens(usage) ? usage : null),
        ...((wasCut || !totalTokens(usage)) && { usage_is_partial: true }),
      });
      this.chat.lastResponse = response;
      this.roles[response.seq] = 'assistant';
      for (const call of calls) {
        const tool_input = unreadInput(call.arguments);
        session.addCall(response, {
          subtype: 'toolCall',
          tool_call_id: callId(call.id),
          tool_name: str(call.name),
          tool_kind: this.kindOf(call.name),
          tool_input,
        });
      }
    }
    if (stop === 'error') {
      session.add('api_error', { subtype: 'error', model, provider, content_text: str(message.errorMessage) });
    } else if (stop === 'aborted') this.chat.interruption();
  }

  private addResult(message: JsonObject): void {
    const { session } = this.chat;
    const usage = piUsage(message.usage);
    const { content_text, n_images, n_attachments } = unreadContent(message.content);
    const details = obj(message.details);
    const nested = objects(obj(message.nestedCalls).calls);
    // Only the words of a failure tell anything.
    const text = message.isError ? (read(content_text) ?? '') : '';
    const ending = text.slice(-200).trimEnd();
    const exitCode = message.isError ? /Command exited with code (-?\d{1,10})$/.exec(ending)?.[1] : undefined;
    const hasFailed = exitCode !== undefined || nested.some((call) => call.status === 'error');
    const outcome = hasFailed ? 'error' : outcomeOf(message.isError, text);
    const tool_name = str(message.toolName);

    const result = this.writeResult(message, {
      subtype: 'toolResult',
      tool_call_id: callId(message.toolCallId),
      tool_name,
      outcome,
      exit_code: exitCode ? Number(exitCode) : outcome === 'ok' && tool_name === 'bash' ? 0 : null,
      duration_ms: int(message.durationMs),
      details: unreadDetails(withoutSecondCopies(details)),
      content_text,
      n_images,
      n_attachments,
    });
    this.roles[result.seq] = 'tool';
    for (const call of nested) {
      session.add('nested_call', {
        subtype: 'nestedCall',
        cause_seq: result.cause_seq,
        model: result.model,
        provider: result.provider,
        tool_call_id: str(call.id),
        tool_name: str(call.name),
        tool_kind: session.catalog.toolKind(str(call.name)),
        tool_input: call.arguments === undefined ? null : toolInput(call.arguments),
        outcome: call.status === 'ok' || call.status === 'error' ? call.status : null,
        duration_ms: int(call.durationMs),
      });
    }

    // A sub-agent's spend can stand on its messages, summed on its run, and on this result. The first that is there counts.
    // It may also have a file of its own, so `children` lets delegation.sql drop the copy here once all files are read.
    const runs = objects(details.results).filter((run) => Array.isArray(run.messages) || run.usage || run.sessionFile);
    const links = runs.map((run, index) => ({
      names: namesOfRun(session, details, run, index),
      ...this.addSubagent(result, index, run),
    }));
    const usage_seq = links.some((link) => link.hasSpend) ? undefined : this.addUsage('toolResult', usage, message);
    const call = { relation: 'subagent', seq: result.cause_seq ?? result.seq } as const;
    for (const { hasSpend, ...link } of links)
      session.info.children.push({ ...call, ...link, usage_seq: link.usage_seq ?? usage_seq });
    if (!links.length && usage_seq !== undefined) session.info.children.push({ ...call, usage_seq });
  }

  private addSubagent(
    result: Event<Unread>,
    index: number,
    run: JsonObject,
  ): { hasSpend: boolean; id_path: string; usage_seq?: number } {
    const parentSeq = result.cause_seq ?? result.seq;
    const child = this.chat.subagent(`${result.tool_call_id ?? result.seq}.${index}`, { title: run.agent, parentSeq });
    const decoder = new PiMessages(child);
    const messages = objects(run.messages);
    try {
      for (const message of messages) {
        child.at({ timestamp: message.timestamp }).session.stamp.is_inherited = result.is_inherited;
        decoder.push(message);
      }
    } finally {
      child.close();
    }
    const id_path = child.session.idPath;
    if (messages.some((message) => totalTokens(piUsage(message.usage)))) return { hasSpend: true, id_path };
    const total = piUsage(run.usage);
    return { hasSpend: totalTokens(total) > 0, id_path, usage_seq: this.addUsage('subagent', total, run) };
  }

  protected addShellLine(message: JsonObject): void {
    const role = message.excludeFromContext ? null : 'user';
    const exit_code = int(message.exitCode);
    const subtype = str(message.role);
    this.chat.session.add('command', { subtype, role, content_text: str(message.command), exit_code });
    const output = str(message.output);
    if (output) this.chat.session.add(role ? 'context' : 'meta', { subtype, content_text: output });
  }
}

/** Under the Responses API Pi logs `<call id>|<item id>`. The model pairs calls and results by the first. */
function callId(logged: unknown): string | null {
  const id = str(logged);
  const bar = id?.indexOf('|', 1) ?? -1;
  return id && bar > 0 ? id.slice(0, bar) : id;
}

function outcomeOf(isError: unknown, text: string): Outcome | null {
  if (typeof isError !== 'boolean') return null;
  if (!isError) return 'ok';
  if (ABORT.test(text.slice(-200).trimEnd()) || SKIP.test(text)) return 'cancelled';
  return REFUSAL.test(text) ? 'declined' : 'error';
}

function withoutSecondCopies(details: JsonObject): JsonObject {
  if (!details.truncation && !details.results) return details;
  const kept = { ...details };
  if (details.truncation) kept.truncation = without(obj(details.truncation), SECOND_COPIES);
  if (Array.isArray(details.results)) {
    kept.results = details.results.map((run) => (obj(run).messages ? without(obj(run), SECOND_COPIES) : run));
  }
  return kept;
}

const SKILL = /^<skill name="([^"\n]+)" location="[^"\n]*">\n/;
const FILE = /^<file name="([^"\n]+)">/;

/** What was typed, if Pi expanded it: it puts a skill, or the files given with `@`, before the person's words. */
function typedIn(text: string): string | null {
  const skill = SKILL.exec(text)?.[1];
  const file = FILE.exec(text)?.[1];
  const words = skill ? after(text, '\n</skill>') : file ? after(text, '</file>') : null;
  if (words === null) return null;
  return skill ? `/skill:${skill} ${words}`.trimEnd() : words || `@${file}`;
}

/** The block may quote its own closing tag, so the last one that ends a line counts. */
function after(text: string, closingTag: string): string | null {
  const at = `${text}\n`.lastIndexOf(`${closingTag}\n`);
  return at < 0 ? null : text.slice(at + closingTag.length).trim();
}
