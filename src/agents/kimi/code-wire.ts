import type { Decoder, Format, Source } from '../../decode/legacy.js';
import type { Traits } from '../../decode/session-info.js';
import { Strays } from '../../decode/strays.js';
import { str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { CodeAgent } from './code-agent.js';
import { CodeFolder } from './code-folder.js';

const TRAITS: Traits = { agent: 'kimi', format: 'kimi-code-wire', origin: 'native', copiesAreFaithful: true };

const OWN_TYPE =
  /^(?:context\.(?:append_\w+|apply_compaction)|turn\.(?:prompt|steer|cancel|ended)|usage\.record|llm\.(?:request|tools_snapshot)|profile\.bind|config\.update|agent\.message\.appended)$/;

/** Kimi CLI's header is the same but for the date. */
const isHeader = (record: JsonObject) =>
  record.type === 'metadata' && 'protocol_version' in record && 'created_at' in record;

export const kimiCodeWire: Format = {
  name: 'Kimi Code',
  agent: 'kimi',
  detect: (record) =>
    isHeader(record) ||
    (typeof record.type === 'string' && OWN_TYPE.test(record.type) && ('time' in record || 'message' in record)),
  open: (source) => new WireDecoder(source),
};

class WireDecoder implements Decoder {
  private header: JsonObject | null = null;
  private agent: CodeAgent | null = null;
  private ownsFolder = true;
  private readonly strays: Strays;

  constructor(private readonly source: Source) {
    this.strays = new Strays(source);
  }

  push(record: JsonObject): void {
    if (isHeader(record)) {
      this.end();
      this.header = record;
    } else if (!this.agent && !this.header && !('time' in record) && !kimiCodeWire.detect(record)) {
      this.strays.keep(record);
    } else {
      this.agent ??= this.open(str(record.agentId));
      this.agent.push(record);
    }
  }

  end(): void {
    this.agent?.close();
    this.agent = this.header = null;
  }

  private open(agentId: string | null): CodeAgent {
    const { source } = this;
    const folder = new CodeFolder(this.ownsFolder ? source : null, agentId);
    this.ownsFolder = false;
    // A fork's header is a copy, and older than the date in its `state.json`.
    const created_at = Math.max(time(this.header?.created_at) ?? 0, folder.info.created_at ?? 0) || null;
    const session = source.openSession({ traits: TRAITS, agent_name: 'kimi-code', ...folder.info, created_at });
    this.strays.flushInto(session);
    return new CodeAgent(session, folder, source);
  }
}
