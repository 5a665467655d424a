import type { Event } from '../../decode/event.js';
import { infoOf } from '../../decode/header.js';
import type { Source } from '../../decode/legacy.js';
import type { Session } from '../../decode/session.js';
import type { Traits } from '../../decode/session-info.js';
import { totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import { count, detailsOf, obj, required, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { isArchive } from './archive.js';
import { Items } from './items.js';
import { headerOf } from './names.js';
import { Prompts } from './prompts.js';

const LOG: Traits = { agent: 'vtcode', format: 'vtcode-events', origin: 'native', copiesAreFaithful: false };
const STREAM: Traits = { ...LOG, format: 'vtcode-exec', origin: 'stream' };

const BOOKKEEPING = /^(?:permission\.\w+|plan\.approval\.\w+|interjected)$/;
const TYPE = new Set(['type']);

/** Until then `input_tokens` was the provider's own number, which for these leaves the cache out. */
const INPUT_INCLUDES_CACHE = { schema: 7, since: Date.UTC(2026, 6) };
const CACHE_APART = new Set<unknown>(['anthropic', 'minimax']);

/** One session's events. They name no prompt, model or time, so the archive beside the log is asked for those. */
export class Thread {
  private readonly session: Session;
  private readonly items: Items;
  private readonly prompts: Prompts;
  /** A turn's start, which becomes its prompt once the archive shows which that was. */
  private start: Event | null = null;

  constructor(
    private readonly source: Source,
    readonly id: string | null,
    isLog: boolean,
  ) {
    const paths = id && !/[/\\]/.test(id) ? [`${id}.json`, `../${id}.json`] : [];
    const archive = obj(paths.flatMap((path) => source.sidecar(path)).find(isArchive));
    const metadata = obj(archive.metadata);
    this.session = source.openSession({
      traits: isLog ? LOG : STREAM,
      agent_name: 'vtcode',
      ...infoOf(headerOf(id, metadata)),
    });
    this.prompts = new Prompts(archive);
    this.items = new Items(this.session);
    this.items.model = str(metadata.model);
    this.items.provider = str(metadata.provider);
  }

  push(event: JsonObject, version: string | null): void {
    const { session, items } = this;
    const subtype = str(event.type) ?? '';
    session.stamp = { source_line: this.source.line };
    switch (subtype) {
      case 'turn.started':
        this.endTurn();
        this.start = session.hold('meta', { subtype: 'turn_start' });
        session.info.ending = 'open';
        break;
      case 'item.started':
      case 'item.updated':
      case 'item.completed': {
        const item = required(event, 'item');
        const isComplete = subtype === 'item.completed';
        session.stamp.event_id = str(item.id);
        if (isComplete && (item.type === 'agent_message' || item.type === 'tool_invocation')) this.findPrompt(item);
        items.push(item, isComplete);
        break;
      }
      case 'turn.completed':
      case 'turn.failed': {
        const cause_seq = items.response?.seq ?? null;
        this.endTurn();
        session.info.ending = subtype === 'turn.failed' ? this.addFailure(str(event.message), cause_seq) : 'completed';
        const usage = this.usageOf(obj(event.usage), version);
        // All zeros mean that the provider sent no count.
        if (!totalTokens(usage)) break;
        session.add('usage', { subtype: 'remainder', model: items.model, provider: items.provider, ...usage });
        break;
      }
      case 'thread.compact_boundary':
      case 'context.reset': {
        const type = subtype === 'context.reset' ? 'meta' : 'compaction';
        session.add(type, { subtype, role: null, replaces: session.conversation(), details: detailsOf(event, TYPE) });
        break;
      }
      case 'thread.completed':
        // Its usage repeats the turns', and `cancelled` is also how a normal exit is written.
        if (str(event.subtype)?.startsWith('error')) session.info.ending = 'error';
        break;
      case 'error':
        session.add('api_error', { subtype, content_text: str(event.message) });
        break;
      case 'thread.started':
      case 'plan.delta':
        break;
      default:
        if (BOOKKEEPING.test(subtype)) session.add('meta', { subtype, details: detailsOf(event, TYPE) });
        else session.addUnknown(event);
    }
  }

  close(): void {
    this.endTurn();
    this.session.close();
  }

  private endTurn(): void {
    this.findPrompt(null);
    this.items.endTurn();
  }

  private findPrompt(opening: JsonObject | null): void {
    const { start } = this;
    if (!start) return;
    const prompt = this.prompts.take(opening);
    if (prompt) Object.assign(start, { type: 'user_message', subtype: 'turn.started', role: 'user', ...prompt });
    this.session.release(start);
    this.start = null;
  }

  private addFailure(message: string | null, cause_seq: number | null): 'interrupted' | 'error' {
    const { session } = this;
    const wasCancelled = message === 'turn cancelled';
    const isByPerson = wasCancelled && session.info.relation !== 'subagent';
    if (isByPerson) session.add('interruption', { subtype: 'turn.failed', cause_seq });
    else session.add('meta', { subtype: 'turn.failed', content_text: message });
    return wasCancelled ? 'interrupted' : 'error';
  }

  private usageOf(usage: JsonObject, version: string | null): Usage | null {
    const tokens = count(usage, 'input_tokens');
    const cacheRead = count(usage, 'cached_input_tokens');
    const cacheWrite = count(usage, 'cache_creation_tokens');
    const { provider } = this.items;
    const schema = Number(/^0\.(\d+)/.exec(version ?? '')?.[1] ?? INPUT_INCLUDES_CACHE.schema);
    const isOld =
      schema === INPUT_INCLUDES_CACHE.schema
        ? (this.session.info.created_at ?? Infinity) < INPUT_INCLUDES_CACHE.since
        : schema < INPUT_INCLUDES_CACHE.schema;
    // Only those providers report writes to the cache, which gives them away where no archive names them.
    const isApart =
      (cacheRead ?? 0) + (cacheWrite ?? 0) > (tokens ?? 0) ||
      (isOld && (provider ? CACHE_APART.has(provider) : !!cacheWrite));
    return usageOf({
      [isApart ? 'input' : 'prompt']: tokens,
      cacheRead,
      cacheWrite,
      output: count(usage, 'output_tokens'),
    });
  }
}
