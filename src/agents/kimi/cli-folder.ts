import { posix } from 'node:path';
import type { Header } from '../../decode/header.js';
import type { Log } from '../../decode/log.js';
import type { LogFile } from '../../decode/log-file.js';
import { uuidInFileName } from '../../decode/session-info.js';
import { str } from '../../decode/values.js';

const OWN_FILE = /^(?:wire|context\w*)(?:\.|$)/;
/** A longer wire file has more than its header, and need not be read to tell. */
const MAX_HEADER_BYTES = 4096;

/** Whether a file still has the name that Kimi CLI gave it, so that its folder is a session's. */
export const isInSessionFolder = (file: LogFile) => OWN_FILE.test(posix.basename(file.name));

/** Kimi CLI's files do not name their session: it is `<id>/`, and a sub-agent is `<id>/subagents/<agent id>/`. */
export function describeFolder({ file, nOpened }: Log): Header {
  // A folder describes only the first session in a file.
  if (nOpened) return {};
  if (!isInSessionFolder(file)) return { id: uuidInFileName(file.name) };
  // An exported archive has the id inside its name.
  const folders = file.name.split('/').map((name) => uuidInFileName(name) ?? name);
  const [, folder = null, above, parent = null] = folders.reverse();
  if (above === 'subagents') {
    const [meta] = file.beside.sidecar('meta.json');
    const uniqueId = parent && `${parent}/${folder}`;
    return { uniqueId, id: folder, relation: 'subagent', parentId: parent, title: meta?.description };
  }
  const title =
    str(file.beside.sidecar('state.json')[0]?.custom_title) ?? str(file.beside.sidecar('metadata.json')[0]?.title);
  return { id: folder, title };
}

/** Why a context file is not read, if its folder has a better record of the session. */
export function reasonToSkipContext(file: LogFile): string | null {
  const name = posix.basename(file.name);
  if (!isInSessionFolder(file) || !name.startsWith('context')) return null;
  if (
    file.beside.sizeOf('wire.jsonl') > MAX_HEADER_BYTES ||
    file.beside.sidecar('wire.jsonl').some((record) => record.message)
  ) {
    return "Kimi CLI's working context; the session is read from wire.jsonl beside it";
  }
  return name.startsWith('context_') && file.beside.list('.').includes('context.jsonl')
    ? 'an earlier context of a Kimi CLI session, which is read from context.jsonl beside it'
    : null;
}
