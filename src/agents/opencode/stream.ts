// `opencode run --format json`: the finished parts of the model's messages, which are put together again.
import { defineFormat } from '../../decode/agent.js';
import { required, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Transcript } from './transcript.js';
import { restated } from './version-2.js';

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
    let transcript: Transcript;
    let message: { info: JsonObject; parts: JsonObject[]; line: number } | null = null;
    /** Records of an unknown type that came among the parts of `message`. Their rows follow its rows. */
    const unknown: { record: JsonObject; line: number }[] = [];
    const flush = () => {
      const whole = message;
      message = null;
      if (whole) file.attempt(whole.line, () => transcript.push(whole, whole.line));
      for (const { record, line } of unknown.splice(0))
        file.attempt(line, () => transcript.chat.at({ line }).unknown(record));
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
      if (!log.current || (id !== null && id !== log.current.session.info.log_id)) {
        flush();
        transcript = new Transcript(log, { id });
      }
      const timestamp = time(record.timestamp);
      transcript.replies.stamps.set(piece, { source_line: line, timestamp });

      const hasFinished = message?.parts.at(-1)?.type === 'step-finish';
      if (isError ? hasFinished : piece.messageID !== message?.info.id) flush();
      message ??= { info: { id: piece.messageID, role: 'assistant', time: { created: timestamp } }, parts: [], line };
      if (isError) {
        message.info.error = piece;
        flush();
      } else message.parts.push(piece);
    };
  },
});
