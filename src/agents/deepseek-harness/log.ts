import type { Decoder, Format, Source } from '../../decode/legacy.js';
import type { Traits } from '../../decode/session-info.js';
import { Strays } from '../../decode/strays.js';
import { str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { CHUNKS, Events } from './events.js';
import { newerGeneration } from './generations.js';
import { ROLES } from './messages.js';

const TRAITS: Traits = {
  agent: 'deepseek-harness',
  format: 'deepseek-harness-session',
  origin: 'native',
  copiesAreFaithful: true,
};

const OWN_TYPE = /^(?:(?:turn|step)\/(?:start|end)|tool\/call|request\/header)$/;

/** Pi's header has the same type, but a `timestamp`. */
const isHeader = (record: JsonObject) =>
  record.type === 'session' && (typeof record.createdAt === 'number' || 'delegationDepth' in record);

const isEvent = ({ type, data }: JsonObject) =>
  isObject(data) && (CHUNKS.has(type) || ROLES.has(type) || OWN_TYPE.test(str(type) ?? ''));

export const deepseekLog: Format = {
  name: 'DeepSeek Harness',
  agent: 'deepseek-harness',
  detect: (record) => isHeader(record) || isEvent(record),
  open(source) {
    const newer = newerGeneration(source);
    if (!newer) return new LogDecoder(source);
    source.explainSkip(`an older generation of a DeepSeek Harness session, which is read from ${newer} beside it`);
    return { push() {}, end() {} };
  },
};

class LogDecoder implements Decoder {
  private events: Events | null = null;
  private readonly strays: Strays;

  constructor(private readonly source: Source) {
    this.strays = new Strays(source);
  }

  push(record: JsonObject): void {
    if (record.type === 'session') {
      this.end();
      this.events = this.open(record);
    } else if (!this.events && !isObject(record.data)) this.strays.keep(record);
    else {
      this.events ??= this.open({});
      this.events.push(record, this.source.line);
    }
  }

  end(): void {
    this.events?.close();
    this.events = null;
  }

  private open(header: JsonObject): Events {
    const parent_id = str(header.parentSession);
    const session = this.source.openSession({
      traits: TRAITS,
      log_id: str(header.id),
      agent_name: 'dsh',
      cwd: str(header.cwd),
      created_at: time(header.createdAt),
      parent_id,
      relation: header.origin === 'subagent' ? 'subagent' : parent_id ? 'fork' : null,
    });
    this.strays.flushInto(session);
    return new Events(session, header);
  }
}
