// Decoders that users write. They get a small interface that checks its arguments, and that can stay as it is.

import type { EventFields, Outcome, StopReason } from '../decode/event.js';
import type { Format, Source } from '../decode/format.js';
import type { Session } from '../decode/session.js';
import type { Relation, Traits } from '../decode/session-info.js';
import { usageOf } from '../decode/usage.js';
import { BadRecord, count, int, num, obj, objects, str, time, toolInput } from '../decode/values.js';
import { isObject } from '../read/json.js';

// biome-ignore lint/suspicious/noExplicitAny: a decoder knows the shape of its own records.
type LogRecord = Record<string, any>;

/** The default export of a decoder module. */
export interface CustomDecoder {
  /** The value of the `agent` and `format` columns. */
  agent: string;
  /** Whether this record alone shows the format. Records that no format claims go to the decoder already running. */
  detect(record: LogRecord): boolean;
  /** Called for each log. The function that it returns gets each record in turn. */
  open(log: CustomLog): (record: LogRecord) => void;
}

export interface CustomLog {
  /** The file's `source_file`. */
  readonly name: string;
  /** Starts a session. It ends with the log. */
  session(header?: CustomHeader): CustomSession;
}

export interface CustomHeader {
  id?: string;
  version?: string;
  title?: string;
  cwd?: string;
  parentId?: string;
  relation?: Relation;
}

export interface CustomMessage {
  /** ISO text, or seconds or milliseconds since 1970. */
  timestamp?: string | number;
  text?: string;
}

export interface CustomResponse extends CustomMessage {
  id?: string;
  model?: string;
  provider?: string;
  thinking?: string;
  calls?: { id?: string; name: string; input?: unknown }[];
  /** As in the token columns: `input` leaves the cache out, and `output` includes `reasoning`. */
  usage?: {
    input?: number;
    cacheRead?: number;
    cacheWrite?: number;
    output?: number;
    reasoning?: number;
    cost?: number;
  };
}

export interface CustomResult extends CustomMessage {
  callId?: string;
  outcome?: Outcome;
  exitCode?: number;
}

export interface CustomSession {
  system(message: CustomMessage): void;
  prompt(message: CustomMessage): void;
  response(response: CustomResponse): void;
  result(result: CustomResult): void;
  /** Keeps a record that the decoder does not understand. */
  unknown(record: LogRecord): void;
}

const OUTCOMES: Outcome[] = ['ok', 'error', 'declined', 'cancelled'];
const RELATIONS: Relation[] = ['subagent', 'fork', 'continuation'];

export function isCustomDecoder(value: unknown): value is CustomDecoder {
  return (
    isObject(value) &&
    str(value.agent) !== null &&
    typeof value.detect === 'function' &&
    typeof value.open === 'function'
  );
}

export function formatOf(decoder: CustomDecoder): Format {
  const { agent } = decoder;
  const cannotRecord = ['api_error', 'interruption', 'compaction'] as const;
  const traits: Traits = { agent, format: agent, origin: 'native', copiesAreFaithful: true, cannotRecord };
  return {
    name: agent,
    agent,
    detect: (record) => Boolean(decoder.detect(record)),
    open(source) {
      const sessions: Session[] = [];
      const push = decoder.open({
        name: source.name,
        session(header = {}) {
          const parent_id = str(header.parentId);
          const session = source.openSession({
            traits,
            log_id: str(header.id),
            agent_name: agent,
            agent_version: str(header.version),
            title: str(header.title),
            cwd: str(header.cwd),
            parent_id,
            relation: parent_id ? (RELATIONS.find((known) => known === header.relation) ?? 'subagent') : null,
          });
          sessions.push(session);
          return facadeOf(session, source);
        },
      });
      return {
        push,
        end() {
          for (const session of sessions.splice(0)) session.close();
        },
      };
    },
  };
}

function facadeOf(session: Session, source: Source): CustomSession {
  const begin = ({ timestamp, text }: CustomMessage): EventFields => {
    if (text !== undefined && text !== null && typeof text !== 'string')
      throw new BadRecord('"text" should be a string');
    session.stamp = { source_line: source.line, timestamp: time(timestamp) };
    return { content_text: str(text) };
  };
  return {
    system: (message) => session.setSystemPrompt(begin(message).content_text ?? null),
    prompt: (message) => void session.add('user_message', begin(message)),
    response(response) {
      const usage = obj(response.usage);
      const calls = objects(response.calls);
      const stop_reason: StopReason = calls.length ? 'tool_use' : 'end';
      const [input, cacheRead, cacheWrite, output, reasoning] = [
        'input',
        'cacheRead',
        'cacheWrite',
        'output',
        'reasoning',
      ].map((key) => count(usage, key));
      const event = session.add('assistant_message', {
        ...begin(response),
        ...usageOf({ input, cacheRead, cacheWrite, output, reasoning, cost: num(usage.cost) }),
        response_id: str(response.id),
        model: str(response.model),
        provider: str(response.provider),
        thinking: str(response.thinking),
        stop_reason,
      });
      for (const { id, name, input } of calls)
        session.addCall(event, { tool_call_id: str(id), tool_name: str(name), tool_input: toolInput(input) });
    },
    result(result) {
      const exit_code = int(result.exitCode);
      const outcome =
        OUTCOMES.find((known) => known === result.outcome) ?? (exit_code === null ? null : exit_code ? 'error' : 'ok');
      session.addResult({ ...begin(result), tool_call_id: str(result.callId), outcome, exit_code });
    },
    unknown(record) {
      begin({});
      session.addUnknown(obj(record));
    },
  };
}
