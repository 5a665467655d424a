import { posix } from 'node:path';
import type { Source } from '../../decode/legacy.js';
import { type SessionInfo, uuidInFileName } from '../../decode/session-info.js';
import { str } from '../../decode/values.js';

const OWN_FILE = /^(?:wire|context\w*)(?:\.|$)/;
/** A longer wire file has more than its header, and need not be read to tell. */
const MAX_HEADER_BYTES = 4096;

/** Whether a file still has the name that Kimi CLI gave it, so that its folder is a session's. */
export const isInSessionFolder = (source: Source) => OWN_FILE.test(posix.basename(source.name));

/** Kimi CLI's files do not name their session: it is `<id>/`, and a sub-agent is `<id>/subagents/<agent id>/`. */
export function describeFolder(source: Source): Partial<SessionInfo> {
  if (!isInSessionFolder(source)) return { log_id: uuidInFileName(source.name) };
  // An exported archive has the id inside its name.
  const folders = source.name.split('/').map((name) => uuidInFileName(name) ?? name);
  const [, folder = null, above, parent = null] = folders.reverse();
  if (above === 'subagents') {
    const [meta] = source.sidecar('meta.json');
    const id = parent && `${parent}/${folder}`;
    return { id, log_id: folder, relation: 'subagent', parent_id: parent, title: str(meta?.description) };
  }
  const title = str(source.sidecar('state.json')[0]?.custom_title) ?? str(source.sidecar('metadata.json')[0]?.title);
  return { log_id: folder, title };
}

/** Why a context file is not read, if its folder has a better record of the session. */
export function reasonToSkipContext(source: Source): string | null {
  const name = posix.basename(source.name);
  if (!isInSessionFolder(source) || !name.startsWith('context')) return null;
  if (source.sizeOf('wire.jsonl') > MAX_HEADER_BYTES || source.sidecar('wire.jsonl').some((record) => record.message)) {
    return "Kimi CLI's working context; the session is read from wire.jsonl beside it";
  }
  return name.startsWith('context_') && source.list('.').includes('context.jsonl')
    ? 'an earlier context of a Kimi CLI session, which is read from context.jsonl beside it'
    : null;
}
