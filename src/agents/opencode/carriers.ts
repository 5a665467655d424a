// The three ways in which OpenCode keeps whole sessions. They differ only in how a session's messages are found.

import type { Decoder, Format, Source } from '../../decode/legacy.js';
import { BadRecord, list, obj, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Messages, traitsOf } from './messages.js';

const STORE = traitsOf('opencode-sqlite');
const EXPORT = traitsOf('opencode-export');
const TREE = traitsOf('opencode-tree');

/** Ids become paths in the tree, so they must be plain. */
const SESSION_ID = /^ses_\w+$/;
const isSessionId = (id: unknown) => typeof id === 'string' && SESSION_ID.test(id);

/** The rows of the SQLite store: each session, followed by its messages. */
export const opencodeStore: Format = {
  name: 'OpenCode store',
  agent: 'opencode',
  detect: (record) => 'opencodeSession' in record || 'opencodeMessage' in record,
  open(source) {
    let messages: Messages | undefined;
    return {
      push(record) {
        if ('opencodeSession' in record) {
          messages?.close();
          messages = new Messages(source, STORE, obj(record.opencodeSession));
        } else if (messages) messages.push(record.opencodeMessage, null);
        else throw new BadRecord('a message without a session');
      },
      end: () => messages?.close(),
    };
  },
};

const isExport = ({ info, messages }: JsonObject) =>
  isObject(info) && Array.isArray(messages) && (isSessionId(info.id) || isObject(obj(obj(messages[0]).info).time));

export const opencodeExport: Format = {
  name: 'OpenCode export',
  agent: 'opencode',
  detect: isExport,
  signature: /\{\s*"info":\s*\{\s*"id":\s*"ses_/,
  open: (source) =>
    documents((record) => {
      if (!isExport(record)) throw new BadRecord('not an OpenCode export');
      const messages = new Messages(source, EXPORT, obj(record.info));
      for (const message of list(record.messages))
        source.attempt(source.line, () => messages.push(message, source.line));
      messages.close();
    }),
};

const isSessionFile = (record: JsonObject) => isSessionId(record.id) && isObject(record.time);
const isMessageOrPart = ({ id, sessionID }: JsonObject) =>
  isSessionId(sessionID) && /^(?:msg|prt)_/.test(str(id) ?? '');

/** `storage/session/<project>/<session>.json`, with `message/<session>/` and `part/<message>/` two folders up. */
export const opencodeTree: Format = {
  name: 'OpenCode storage folder',
  agent: 'opencode',
  detect: (record) => isSessionFile(record) || isMessageOrPart(record),
  signature: /^\s*\{\s*"id":\s*"ses_/,
  open: (source) =>
    documents((record) => {
      if (isSessionFile(record)) readTree(source, record);
      else if (isMessageOrPart(record)) {
        source.explainSkip(`a piece of OpenCode session ${record.sessionID}; convert the whole storage folder`);
      } else throw new BadRecord('not an OpenCode session');
    }),
};

function documents(push: Decoder['push']): Decoder {
  return { push, end() {} };
}

function readTree(source: Source, header: JsonObject): void {
  const found = readFolder(source, `message/${header.id}`);
  if (!found.length) source.explainSkip(`an OpenCode session with no messages in ../../message/${header.id}`);
  // Ids sort by time only until their clock wraps, which it does every 795 days.
  const created = (info: JsonObject) => time(obj(info.time).created) ?? 0;
  found.sort((a, b) => created(a.record) - created(b.record));

  const messages = new Messages(source, TREE, header);
  for (const { id, record } of found) {
    const parts = readFolder(source, `part/${id}`).map((part) => part.record);
    source.attempt(source.line, () => messages.push({ info: record, parts }, null));
  }
  messages.close();
}

function readFolder(source: Source, folder: string): { id: string; record: JsonObject }[] {
  const found: { id: string; record: JsonObject }[] = [];
  for (const name of source.list(`../../${folder}`)) {
    const id = /^(\w+)\.json$/.exec(name)?.[1];
    if (!id) continue;
    source.attempt(source.line, () => {
      const [record] = source.sidecar(`../../${folder}/${name}`);
      if (!record) throw new BadRecord(`${folder}/${name} cannot be read as JSON`);
      found.push({ id, record });
    });
  }
  return found;
}
