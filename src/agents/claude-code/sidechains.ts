import { posix } from 'node:path';
import type { Source } from '../../decode/legacy.js';
import type { SessionHeader } from '../../decode/session-info.js';
import { contentOf, obj, objects, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { Conversation } from './conversation.js';

/** More sub-agents than ever run at once. Older ones are closed, which bounds memory for a long `cat` of their files. */
const MAX_OPEN = 256;

/** Finds the sub-agent of each `isSidechain` line: by `agentId`, or in 1.0, which has none, by its chain. */
export class Sidechains {
  private readonly open = new Map<string, Conversation>();
  private latest: Conversation | null = null;
  /** In 1.0 only its prompt ties a sub-agent to the call that started it. */
  private spawns: { prompt: unknown; callId: string | null }[] = [];

  constructor(
    private readonly source: Source,
    private readonly openSession: (header: Partial<SessionHeader>) => Conversation,
  ) {}

  conversationOf(record: JsonObject, main: Conversation | null): Conversation {
    const agentId = str(record.agentId);
    if (agentId)
      this.latest = this.open.get(`${str(record.sessionId)}/${agentId}`) ?? this.start(agentId, record, null);
    else {
      const known = [...this.open.values()].find((open) => open.has(record.parentUuid ?? record.uuid));
      const continued = known ?? (record.parentUuid === null ? null : this.latest);
      this.latest = continued ?? this.start(str(record.uuid) ?? 'sidechain', record, main);
    }
    return this.latest;
  }

  noteSpawns(record: JsonObject): void {
    if (record.type !== 'assistant') return;
    for (const block of objects(obj(record.message).content)) {
      if (block.name === 'Task') this.spawns.push({ prompt: obj(block.input).prompt, callId: str(block.id) });
    }
    if (this.spawns.length > MAX_OPEN) this.spawns.shift();
  }

  close(): void {
    for (const conversation of this.open.values()) conversation.close();
    this.open.clear();
    this.latest = null;
    this.spawns = [];
  }

  private start(agentId: string, record: JsonObject, host: Conversation | null): Conversation {
    const parent_id = str(record.sessionId);
    const id = `${parent_id}/${agentId}`;
    let conversation: Conversation;
    if (host) {
      const prompt = contentOf(obj(record.message).content).content_text;
      const spawn = this.spawns.findLast((candidate) => candidate.prompt === prompt);
      const parent_seq = spawn && host.session.pendingCall(spawn.callId)?.seq;
      this.spawns = this.spawns.filter((other) => other !== spawn);
      conversation = new Conversation(host.session.openChild(agentId, { parent_seq: parent_seq ?? null }));
    } else {
      const [meta] = this.source.sidecar(`agent-${posix.basename(agentId)}.meta.json`);
      conversation = this.openSession({
        id: parent_id ? id : agentId,
        log_id: agentId,
        relation: 'subagent',
        parent_id,
        parent_call_id: str(meta?.toolUseId),
        title: str(meta?.description),
      });
    }
    this.open.set(id, conversation);
    for (const [oldId, oldest] of this.open) {
      if (this.open.size <= MAX_OPEN) break;
      oldest.close();
      this.open.delete(oldId);
    }
    return conversation;
  }
}
