import type { ToolKind } from '../../decode/event.js';
import type { Header } from '../../decode/header.js';
import type { Session } from '../../decode/session.js';
import { obj, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

/** What a session's id and its archive's `metadata` tell of it. */
export function headerOf(id: string | null, metadata: JsonObject): Header {
  const owner = /^(session-.+Z_\d+-\d+)-agent-./.exec(id ?? '')?.[1];
  const parent_id = owner ?? str(metadata.parent_session_id);
  const stamp = [...(id ?? '').matchAll(/(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z/g)].at(-1);
  return {
    id,
    cwd: metadata.workspace_path,
    createdAt: stamp ? time(`${stamp.slice(1, 4).join('-')}T${stamp.slice(4).join(':')}Z`) : null,
    parentId: parent_id,
    relation: owner ? 'subagent' : parent_id ? 'fork' : null,
  };
}

/** VT Code has few tools, each with many actions. */
export function kindOf({ catalog }: Session, name: string | null, input: unknown): ToolKind | null {
  const { action, content, patch, old_str } = obj(input);
  if (name === 'unified_search') return action === 'web' ? 'web' : 'search';
  if (name !== 'unified_file') return catalog.toolKind(name);
  return action === 'read' || !(action || content || patch || old_str) ? 'read' : 'edit';
}
