import { posix } from 'node:path';
import type { Conversation } from '../../decode/conversation.js';
import type { Log } from '../../decode/log.js';
import { contentOf, obj, objects, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { SessionLines } from './lines.js';

/** More sub-agents than ever run at once. Older ones are closed, which bounds memory where many files were joined. */
const MAX_OPEN = 256;

/** Finds the sub-agent of each `isSidechain` line: by `agentId`, or by `parentUuid` in release 1.0, which has none. */
export class Sidechains {
  private readonly open = new Map<string, SessionLines>();
  private latest: SessionLines | null = null;
  /** In 1.0 only its prompt ties a sub-agent to the call that started it. */
  private spawns: { prompt: unknown; callId: string | null }[] = [];

  constructor(private readonly log: Log) {}

  linesOf(record: JsonObject, main: SessionLines | null): SessionLines {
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
    for (const { chat } of this.open.values()) chat.close();
    this.open.clear();
    this.latest = null;
    this.spawns = [];
  }

  private start(agentId: string, record: JsonObject, host: SessionLines | null): SessionLines {
    const parentId = str(record.sessionId);
    const id = `${parentId}/${agentId}`;
    let chat: Conversation;
    if (host) {
      const prompt = contentOf(obj(record.message).content).content_text;
      const spawn = this.spawns.findLast((candidate) => candidate.prompt === prompt);
      this.spawns = this.spawns.filter((other) => other !== spawn);
      chat = host.chat.subagent(agentId, { parentSeq: (spawn && host.session.pendingCall(spawn.callId)?.seq) ?? null });
    } else {
      const [meta] = this.log.file.beside.sidecar(`agent-${posix.basename(agentId)}.meta.json`);
      const uniqueId = parentId ? id : agentId;
      chat = this.log.session({ id: agentId, uniqueId, relation: 'subagent', parentId, title: meta?.description });
      chat.session.info.parent_call_id = str(meta?.toolUseId);
    }
    const lines = new SessionLines(chat);
    this.open.set(id, lines);
    for (const [oldId, oldest] of this.open) {
      if (this.open.size <= MAX_OPEN) break;
      oldest.chat.close();
      this.open.delete(oldId);
    }
    return lines;
  }
}
