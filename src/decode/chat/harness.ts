// What the files of benchmark harnesses have in common: one document holds a run, its settings and its messages.
import { isObject, type JsonObject } from '../../read/json.js';
import type { Conversation } from '../conversation.js';
import type { EventFields } from '../event.js';
import { metadataOf } from '../labels.js';
import { each, toJson } from '../values.js';
import { isListWith, listOf, requiredMessage } from './cells.js';
import type { Message } from './message.js';

/** The items of a list that may be long, or saved as JSON text. */
export const itemsOf = (value: unknown): Iterable<unknown> => (typeof value === 'string' ? listOf(value) : each(value));

/** The line of whatever lies in the current record. Inside an indented document it is not known. */
export const lineInside = ({ file }: Conversation): number | null => (file.line === file.lastLine ? file.line : null);

/** Decodes the items of a run's list, so that a damaged one costs only itself. */
export function addEach(chat: Conversation, items: Iterable<unknown>, add: (item: JsonObject) => void): void {
  chat.at({ line: lineInside(chat) });
  for (const item of items) chat.file.attempt(chat.file.line, () => add(requiredMessage(item)));
}

/** A response whose text held calls that the harness has already parsed. `prose` is that text without them. */
export function withParsedCalls(message: Message, prose: string | null, calls: EventFields[]): Message {
  const details = toJson({ written: message.content_text });
  return { ...message, content_text: prose?.trim() || null, calls, response: { ...message.response, details } };
}

/** MCP servers take their keys as arguments and in URLs, so all of their configuration counts as one. */
const CREDENTIAL =
  /(?:^|[_-])(?:(?:api|access|secret|private)[_-]?keys?(?:_id)?|secrets?|secret_registry|mcp_config|password|credentials?|authorization|(?<![be]os_|pad_|unk_|per_\w{1,20}_)token)$/i;
/** In environment variables and request headers any name may be a credential's. */
const VARIABLES = /^(?:env|env_vars|env_variables|extra_env|(?:extra_|default_)?headers)$/;
const HIDDEN_VARIABLE = /key|token|secret|pass|auth|cookie|cred/i;
const MAX_DEPTH = 64;

/** As `metadataOf`, for a record that holds the harness's settings: without credentials, or messages at any depth. */
export function metadataOfRun(record: JsonObject, without: readonly string[] = []): JsonObject {
  return cleaned(metadataOf(record, without), CREDENTIAL, 0) as JsonObject;
}

function cleaned(value: unknown, hidden: RegExp, depth: number): unknown {
  if (depth > MAX_DEPTH) return null;
  if (typeof value === 'string') return value.replace(/^(\w+:\/\/)[^/@\s]+@/, '$1');
  if (Array.isArray(value)) return value.map((item) => cleaned(item, hidden, depth + 1));
  if (!isObject(value)) return value;
  const isKept = ([key, item]: [string, unknown]) =>
    !(hidden.test(key) && (typeof item === 'string' || typeof item === 'object')) && !isListWith(item, 'role');
  return Object.fromEntries(
    Object.entries(value)
      .filter(isKept)
      .map(([key, item]) => [key, cleaned(item, VARIABLES.test(key) ? HIDDEN_VARIABLE : CREDENTIAL, depth + 1)]),
  );
}
