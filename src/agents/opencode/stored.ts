// The three ways in which OpenCode keeps whole sessions. They differ only in how a session's messages are found.
import { defineFormat } from '../../decode/agent.js';
import { INCIDENTS } from '../../decode/header.js';
import type { Log } from '../../decode/log.js';
import type { LogFile } from '../../decode/log-file.js';
import { BadRecord, each, isList, obj, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Transcript } from './transcript.js';

/** Ids become paths in the tree, so they must be plain. */
const isSessionId = (id: unknown) => typeof id === 'string' && /^ses_\w+$/.test(id);

/** The records that sqlite.ts makes of the SQLite tables: each session, followed by its messages. */
export const storeRows = defineFormat({
  label: 'OpenCode store',
  format: 'opencode-sqlite',
  records: INCIDENTS,
  detect: (record) => 'opencodeSession' in record || 'opencodeMessage' in record,
  open(log) {
    let transcript: Transcript | undefined;
    return (record) => {
      if ('opencodeSession' in record) transcript = new Transcript(log, obj(record.opencodeSession));
      else if (transcript) transcript.push(record.opencodeMessage, null);
      else throw new BadRecord('a message without a session');
    };
  },
});

function isExport({ info, messages }: JsonObject): boolean {
  if (!isObject(info) || !isList(messages)) return false;
  if (isSessionId(info.id)) return true;
  const [first] = each(messages);
  return isObject(obj(obj(first).info).time);
}

export const exported = defineFormat({
  label: 'OpenCode export',
  format: 'opencode-export',
  records: INCIDENTS,
  longLists: ['messages'],
  detect: isExport,
  signature: /\{\s*"info":\s*\{\s*"id":\s*"ses_/,
  open: (log) => (record) => {
    if (!isExport(record)) throw new BadRecord('not an OpenCode export');
    const { file } = log;
    const transcript = new Transcript(log, obj(record.info));
    for (const message of each(record.messages)) file.attempt(file.line, () => transcript.push(message, file.line));
    transcript.chat.close();
  },
});

const isSessionFile = (record: JsonObject) => isSessionId(record.id) && isObject(record.time);
const isMessageOrPart = ({ id, sessionID }: JsonObject) =>
  isSessionId(sessionID) && /^(?:msg|prt)_/.test(str(id) ?? '');

/** `storage/session/<project>/<session>.json`, with `message/<session>/` and `part/<message>/` two folders up. */
export const tree = defineFormat({
  label: 'OpenCode storage folder',
  format: 'opencode-tree',
  records: INCIDENTS,
  detect: (record) => isSessionFile(record) || isMessageOrPart(record),
  signature: /^\s*\{\s*"id":\s*"ses_/,
  open: (log) => (record) => {
    if (isSessionFile(record)) readTree(log, record);
    else if (isMessageOrPart(record)) {
      log.file.explainSkip(`a piece of OpenCode session ${record.sessionID}; convert the whole storage folder`);
    } else throw new BadRecord('not an OpenCode session');
  },
});

function readTree(log: Log, header: JsonObject): void {
  const { file } = log;
  const found = readFolder(file, `message/${header.id}`);
  if (!found.length) file.explainSkip(`an OpenCode session with no messages in ../../message/${header.id}`);
  // Ids sort by time only until their clock wraps, which it does every 795 days.
  const created = (info: JsonObject) => time(obj(info.time).created) ?? 0;
  found.sort((a, b) => created(a.record) - created(b.record));

  const transcript = new Transcript(log, header);
  for (const { id, record } of found) {
    const parts = readFolder(file, `part/${id}`).map((part) => part.record);
    file.attempt(file.line, () => transcript.push({ info: record, parts }, null));
  }
  transcript.chat.close();
}

function readFolder(file: LogFile, folder: string): { id: string; record: JsonObject }[] {
  const found: { id: string; record: JsonObject }[] = [];
  for (const name of file.beside.list(`../../${folder}`)) {
    const id = /^(\w+)\.json$/.exec(name)?.[1];
    if (!id) continue;
    file.attempt(file.line, () => {
      const [record] = file.beside.sidecar(`../../${folder}/${name}`);
      if (!record) throw new BadRecord(`${folder}/${name} cannot be read as JSON`);
      found.push({ id, record });
    });
  }
  return found;
}
