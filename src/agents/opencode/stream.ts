// `opencode run --format json`: the finished parts of the model's messages, which are put together again.
import { defineFormat } from '../../decode/agent.js';
import type { Stamp } from '../../decode/session.js';
import { required, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { isKiloPart } from './kilo.js';
import { Transcript } from './transcript.js';
import { restated } from './version-2.js';

interface Message {
  info: JsonObject;
  parts: JsonObject[];
  line: number;
  stamps: Map<JsonObject, Stamp>;
}

const MAX_HELD = 1000;
const PART_EVENTS = new Set<unknown>(['step_start', 'step_finish', 'text', 'reasoning', 'tool_use']);

export const stream = defineFormat({
  label: 'OpenCode run stream',
  format: 'opencode-stream',
  origin: 'stream',
  records: ['api_error'],
  detect: ({ sessionID, type, part, error }) =>
    typeof sessionID === 'string' && (type === 'error' ? isObject(error) : PART_EVENTS.has(type) && isObject(part)),
  open(log) {
    const { file } = log;
    let sessionId: string | null | undefined;
    /** It is opened with the first whole message, which shows whether Kilo wrote it. */
    let transcript: Transcript | null = null;
    let message: Message | null = null;
    /** Records of an unknown type that came among the parts of `message`. Their rows follow its rows. */
    const unknown: { record: JsonObject; line: number }[] = [];
    const flush = () => {
      const whole = message;
      message = null;
      if (!whole) return;
      const into = transcript ?? new Transcript(log, { id: sessionId, isKilo: whole.parts.some(isKiloPart) });
      transcript = into;
      for (const [piece, stamp] of whole.stamps) into.replies.stamps.set(piece, stamp);
      file.attempt(whole.line, () => into.push({ info: whole.info, parts: whole.parts }, whole.line));
      for (const { record, line } of unknown.splice(0))
        file.attempt(line, () => into.chat.at({ line }).unknown(record));
    };
    const belongs = (piece: JsonObject, isError: boolean, { info, parts }: Message) => {
      if (isError) return !info.error && parts.at(-1)?.type !== 'step-finish';
      // Kilo prints the text that an error cut short after that error.
      const mayFollow = transcript?.chat.session.traits.agent === 'kilo' && piece.type !== 'step-start';
      return piece.messageID === info.id && (!info.error || mayFollow);
    };
    log.onEnd = flush;
    return (record) => {
      const { line } = file;
      const isError = record.type === 'error';
      if (!isError && !PART_EVENTS.has(record.type)) {
        if (message && unknown.length < MAX_HELD) unknown.push({ record, line });
        else log.unknown(record);
        return;
      }
      const piece = restated(required(record, isError ? 'error' : 'part'), isError);
      const id = str(record.sessionID);
      if (sessionId === undefined || (id !== null && id !== sessionId)) {
        flush();
        [sessionId, transcript] = [id, null];
      }
      const timestamp = time(record.timestamp);
      if (message && !belongs(piece, isError, message)) flush();
      const info = { id: piece.messageID, role: 'assistant', time: { created: timestamp } };
      message ??= { info, parts: [], line, stamps: new Map() };
      message.stamps.set(piece, { source_line: line, timestamp });
      if (isError) message.info.error = piece;
      else message.parts.push(piece);
    };
  },
});
