import { contentOf, obj, objects } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';

/** Restates a 2.x message by the model, which holds its own content, as the message and parts of 1.x. */
export function asFirstGeneration(message: JsonObject): { info: JsonObject; parts: JsonObject[] } {
  const { time, tokens, cost, finish, error, retry } = message;
  const model = obj(message.model);
  const parts = objects(message.content).map((item) => (item.type === 'tool' ? toolPart(item) : item));
  if (isObject(retry)) parts.unshift({ type: 'retry', error: namedError(retry.error) });
  return {
    info: { time, tokens, cost, finish, modelID: model.id, providerID: model.providerID, error: namedError(error) },
    parts,
  };
}

/** Restates a part or an error from a 2.x stream, which follows 1.x in all else. Those of 1.x stay as they are. */
export function restated(piece: JsonObject, isError: boolean): JsonObject {
  if (isError) return ('name' in piece ? piece : namedError(piece)) as JsonObject;
  if (piece.type !== 'tool' || 'callID' in piece) return piece;
  const state = obj(piece.state);
  const { metadata, content } = obj(state.metadata);
  const output = contentOf(content).content_text ?? state.output;
  return { ...piece, callID: piece.id, state: { ...state, metadata, output, attachments: content } };
}

function namedError(error: unknown): JsonObject | undefined {
  if (!isObject(error)) return undefined;
  const { type, ...data } = error;
  return { name: type === 'aborted' ? 'MessageAbortedError' : type, data };
}

function toolPart(item: JsonObject): JsonObject {
  const state = obj(item.state);
  const error = obj(state.error);
  const time = obj(item.time);
  const metadata = obj(state.metadata ?? state.structured);
  return {
    type: 'tool',
    callID: item.id,
    tool: item.name,
    state: {
      status: state.status,
      input: state.input,
      output: contentOf(state.content).content_text,
      error: error.message,
      refused: error.type === 'permission.rejected',
      attachments: state.content,
      metadata: error.type === 'aborted' ? { ...metadata, interrupted: true } : metadata,
      time: { start: time.ran ?? time.created, end: time.completed, compacted: time.pruned },
    },
  };
}
