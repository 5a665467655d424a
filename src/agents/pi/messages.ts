import type { Event, Outcome, Role, StopReason } from '../../decode/event.js';
import { addExpanded } from '../../decode/expansion.js';
import type { Session, ToolSchema } from '../../decode/session.js';
import { toolKind } from '../../decode/tool-kind.js';
import { totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import {
  contentOf,
  count,
  detailsOf,
  int,
  joinText,
  list,
  num,
  obj,
  objects,
  str,
  time,
  toolInput,
  without,
} from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { namesOfRun } from './places.js';
import { typedIn } from './user-text.js';

const STOP_REASONS = new Map<unknown, StopReason>([
  ['stop', 'end'],
  ['toolUse', 'tool_use'],
  ['length', 'length'],
  ['aborted', 'aborted'],
  ['error', 'error'],
]);

const NESTED_OUTCOMES = new Map<unknown, Outcome>([
  ['ok', 'ok'],
  ['error', 'error'],
]);

const ABORT = /(?:(?:Command|Operation) aborted|\[Command cancelled\])$/;
const SKIP = /^(?:Skipped due to queued user message|\[Command cancelled\])/;
/** Pi asks for no permission itself. An extension that does gives a reason in its own words. */
const REFUSAL =
  /^(?:Tool execution was blocked|(?:Tool (?:call|execution) )?(?:blocked|denied|rejected) by (?:the )?(?:user|policy)|(?:The )?user (?:denied|rejected|declined)|Dangerous command blocked)/i;

const SECOND_COPIES = new Set(['content', 'messages']);

export function piUsage(value: unknown): Usage | null {
  const usage = obj(value);
  return usageOf({
    input: count(usage, 'input'),
    cacheRead: count(usage, 'cacheRead'),
    cacheWrite: count(usage, 'cacheWrite'),
    cacheWrite1h: count(usage, 'cacheWrite1h'),
    output: count(usage, 'output'),
    reasoning: count(usage, 'reasoning') ?? count(usage, 'reasoningTokens'),
    cost: num(obj(usage.cost).total) ?? num(usage.cost),
  });
}

/** Decodes Pi's messages, which look the same in a session file, in a stream and inside a sub-agent's result. */
export class Messages {
  private model: string | null = null;
  private provider: string | null = null;
  private lastResponse: Event | null = null;
  private readonly roles: Role[] = [];
  private readonly sections = new Map<string, string>();
  private readonly tools = new Map<unknown, ToolSchema>();

  constructor(private readonly session: Session) {}

  push(message: JsonObject): void {
    switch (message.role) {
      case 'user':
        this.addPrompt(message);
        break;
      case 'assistant':
        this.addResponse(message);
        break;
      case 'toolResult':
        this.addResult(message);
        break;
      case 'system':
        this.setSystem(message, false);
        break;
      case 'bashExecution':
        this.addShellLine(message);
        break;
      case 'custom':
      case 'hookMessage':
        this.addCustom(message);
        break;
      default:
        this.session.addUnknown(message, str(message.role));
    }
  }

  roleOf(seq: number | undefined): Role {
    return this.roles[seq ?? -1] ?? 'user';
  }

  noteModel(model: string | null, provider: string | null): void {
    this.model = model ?? this.model;
    this.provider = provider ?? this.provider;
  }

  addCustom(message: JsonObject): void {
    const subtype = str(message.customType) ?? 'custom';
    this.session.add('context', { subtype, ...contentOf(message.content), details: detailsOf(message.details) });
  }

  /** Spend outside a response. It is the session's current model's unless `record` names another. Returns its seq. */
  addUsage(subtype: string, usage: Usage | null, record: JsonObject): number | undefined {
    if (!usage || !(totalTokens(usage) || usage.cost)) return undefined;
    const named = str(record.model);
    const provider = named ? str(record.provider) : this.provider;
    return this.session.add('usage', { subtype, model: named ?? this.model, provider, ...usage }).seq;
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
      if (typeof section === 'string') sections.set(name, section);
      else sections.delete(name);
    }
    for (const tool of list(message.toolsRemoved)) tools.delete(obj(tool).name ?? tool);
    for (const { name, description, parameters } of objects(message.toolsAdded)) {
      tools.set(name, { name: str(name), description: str(description), parameters: parameters ?? null });
    }
    this.session.setSystemPrompt([...sections.values()].join('\n\n'));
    this.session.setTools([...tools.values()]);
  }

  private addPrompt(message: JsonObject): void {
    const { session } = this;
    const content = contentOf(message.content);
    if (message.synthetic === true) {
      session.add('context', { subtype: 'synthetic', ...content });
      return;
    }
    this.lastResponse = null;
    // What a forked sub-agent starts with is its parent's conversation with a person.
    const isCopy = session.stamp.is_inherited && !session.parent;
    const author = message.attribution === 'agent' ? 'agent' : isCopy ? 'human' : null;
    addExpanded(session, { subtype: 'user', author, ...content }, typedIn(content.content_text ?? ''));
  }

  private addResponse(message: JsonObject): void {
    const { session } = this;
    const usage = piUsage(message.usage);
    const stop = STOP_REASONS.get(message.stopReason) ?? null;
    const wasCut = stop === 'aborted' || stop === 'error';
    const model = str(message.responseModel) ?? str(message.model);
    const provider = str(message.provider);
    this.noteModel(model, provider);

    const blocks = objects(message.content);
    const calls = blocks.filter((block) => block.type === 'toolCall');
    const content = contentOf(message.content);
    let thinking: string | null = null;
    for (const block of blocks) if (!block.redacted) thinking = joinText(thinking, str(block.thinking));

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
      this.lastResponse = response;
      this.roles[response.seq] = 'assistant';
      for (const call of calls) {
        const tool_input = toolInput(call.arguments);
        session.addCall(response, {
          subtype: 'toolCall',
          tool_call_id: callId(call.id),
          tool_name: str(call.name),
          tool_input,
        });
      }
    }
    if (stop === 'error') {
      session.add('api_error', { subtype: 'error', model, provider, content_text: str(message.errorMessage) });
    } else if (stop === 'aborted') {
      const type = session.info.relation === 'subagent' ? 'meta' : 'interruption';
      session.add(type, { subtype: 'aborted', cause_seq: this.lastResponse?.seq ?? null });
    }
  }

  private addResult(message: JsonObject): void {
    const { session } = this;
    const usage = piUsage(message.usage);
    const content = contentOf(message.content);
    const details = obj(message.details);
    const nested = objects(obj(message.nestedCalls).calls);
    const text = content.content_text ?? '';
    const ending = text.slice(-200).trimEnd();
    const exitCode = message.isError ? /Command exited with code (-?\d{1,10})$/.exec(ending)?.[1] : undefined;
    const hasFailed = exitCode !== undefined || nested.some((call) => call.status === 'error');
    const outcome = hasFailed ? 'error' : outcomeOf(message.isError, text);
    const tool_name = str(message.toolName);

    const result = session.addResult({
      subtype: 'toolResult',
      tool_call_id: callId(message.toolCallId),
      tool_name,
      outcome,
      exit_code: exitCode ? Number(exitCode) : outcome === 'ok' && tool_name === 'bash' ? 0 : null,
      duration_ms: int(message.durationMs),
      details: detailsOf(withoutSecondCopies(details)),
      ...content,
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
        tool_kind: toolKind(str(call.name)),
        tool_input: call.arguments === undefined ? null : toolInput(call.arguments),
        outcome: NESTED_OUTCOMES.get(call.status) ?? null,
        duration_ms: int(call.durationMs),
      });
    }

    // A sub-agent's spend can stand in three places: on its messages, summed on its run, and on this result.
    // Its own file is a fourth, which only the whole dataset shows: the links are for delegation.sql.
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
    result: Event,
    index: number,
    run: JsonObject,
  ): { hasSpend: boolean; id_path: string; usage_seq?: number } {
    const child = this.session.openChild(`${result.tool_call_id ?? result.seq}.${index}`, {
      title: str(run.agent),
      parent_seq: result.cause_seq ?? result.seq,
    });
    const decoder = new Messages(child);
    const messages = objects(run.messages);
    try {
      for (const message of messages) {
        child.stamp = { ...this.session.stamp, event_id: null, timestamp: time(message.timestamp) };
        decoder.push(message);
      }
    } finally {
      child.close();
    }
    const id_path = child.idPath;
    if (messages.some((message) => totalTokens(piUsage(message.usage)))) return { hasSpend: true, id_path };
    const total = piUsage(run.usage);
    return { hasSpend: totalTokens(total) > 0, id_path, usage_seq: this.addUsage('subagent', total, run) };
  }

  private addShellLine(message: JsonObject): void {
    const role = message.excludeFromContext ? null : 'user';
    const exit_code = int(message.exitCode);
    this.session.add('command', { subtype: 'bashExecution', role, content_text: str(message.command), exit_code });
    const output = str(message.output);
    if (output) this.session.add(role ? 'context' : 'meta', { subtype: 'bashExecution', content_text: output });
  }
}

/** Under the Responses API Pi logs `<call id>|<item id>`. The model pairs calls and results by the first. */
function callId(logged: unknown): string | null {
  return str(logged)?.replace(/(?<=.)\|.*/s, '') ?? null;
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
