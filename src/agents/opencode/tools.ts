import type { EventFields, Outcome } from '../../decode/event.js';
import { type Media, mediaOfTypes } from '../../decode/media.js';
import { detailsOf, int, obj, objects, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

const SECOND_COPIES = new Set(['output', 'preview', 'display']);
const REFUSAL = /^(?:Error: )?The user (?:rejected permission|declined|dismissed)/;
const RULE = /^(?:Error: )?The user has specified a rule/;
const FEEDBACK = /^(?:Error: )?The user rejected permission.{0,60} with the following feedback: (.+)/s;
const ABORT = /^(?:Error: )?Tool execution (?:aborted|interrupted)/;
const STOPPED_COMMAND = /User aborted the command|\(Command was aborted\)/;

/** A text file or a folder is not sent as a file: what it holds follows in a text part. */
export function mediaAmong(files: unknown): Media {
  const types = objects(files).flatMap(({ mime }) => str(mime) ?? []);
  return mediaOfTypes(types.filter((type) => type !== 'text/plain' && type !== 'application/x-directory'));
}

/** The result that a tool part holds, or null while it is still pending or running. */
export function resultOf(part: JsonObject): EventFields | null {
  const state = obj(part.state);
  if (state.status !== 'completed' && state.status !== 'error') return null;
  const metadata = obj(state.metadata);
  const text = str(state.error) ?? str(state.output) ?? '';
  const start = time(obj(state.time).start);
  const end = time(obj(state.time).end);
  return {
    outcome: state.status === 'error' ? failureOf(state, text) : outcomeOf(part, text, metadata),
    exit_code: int(metadata.exit),
    duration_ms: start !== null && end !== null && end >= start ? end - start : null,
    content_text: text,
    details: detailsOf(metadata, SECOND_COPIES),
    ...mediaAmong(state.attachments),
    ...(end === null ? null : { timestamp: end }),
  };
}

/** Null unless a person refused the call. `feedback` is what they typed in doing so. */
export function refusalIn({ outcome, content_text }: EventFields): { feedback: string | null } | null {
  if (outcome !== 'declined' || !content_text || !REFUSAL.test(content_text)) return null;
  return { feedback: FEEDBACK.exec(content_text)?.[1] ?? null };
}

function failureOf(state: JsonObject, text: string): Outcome {
  if (state.refused === true || REFUSAL.test(text) || RULE.test(text)) return 'declined';
  return obj(state.metadata).interrupted === true || ABORT.test(text) ? 'cancelled' : 'error';
}

/** `completed` says only that the tool returned. */
function outcomeOf(part: JsonObject, text: string, metadata: JsonObject): Outcome | null {
  if (part.tool === 'invalid' || metadata.timeout === true) return 'error';
  if (metadata.status === 'running') return null;
  // With no exit code, the command was stopped by the person or killed by a timeout or a signal.
  if (metadata.exit === null) return STOPPED_COMMAND.test(text.slice(-200)) ? 'cancelled' : 'error';
  return int(metadata.exit) ? 'error' : 'ok';
}
