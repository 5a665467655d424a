// Sub-agents come from extensions, which keep their files in a folder named after the parent's file:
//   <time>_<id>/<name>.jsonl                     Oh My Pi
//   <time>_<id>/<run id>/run-<n>/session.jsonl   pi-subagents, which also uses <time>_<id>/forks/
// A parent lists the names that a sub-agent's file may have. convert/resolve/delegation.sql matches them to `source_file`.

import type { Session } from '../../decode/session.js';
import { uuidInFileName } from '../../decode/session-info.js';
import { count, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

const SESSION_FOLDER = /(?:^|\/)\d{4}-\d\d-\d\dT[\d-]+Z_([\w-]+)(?=\/)/g;
const RUN_FOLDER = /([^/]+\/run-\d+)\/[^/]+$/;

const withSlashes = (path: string) => path.replaceAll('\\', '/');

/** For a file below a session's folder: that session's id, and the file's path from there as `<id>/...`. */
export function placeOf(file: string): { owner: string; name: string } | null {
  const path = withSlashes(file);
  const folder = [...path.matchAll(SESSION_FOLDER)].at(-1);
  if (!folder?.[1]) return null;
  const below = path.slice(folder.index + folder[0].length).replace(/\.jsonl(?:\.\w+)?$/, '');
  return { owner: folder[1], name: folder[1] + below };
}

export const runName = (runId: string, index: number) => `${runId}/run-${index}`;

/** The names that the file of a sub-agent's `run` may go by. `position` is its place in the result's `details`. */
export function namesOfRun(parent: Session, details: JsonObject, run: JsonObject, position: number): string[] {
  const file = withSlashes(str(run.sessionFile) ?? '');
  const runId = str(details.runId);
  const id = str(run.id);
  const names = [uuidInFileName(file), placeOf(file)?.name, RUN_FOLDER.exec(file)?.[1]];
  if (runId && !file.includes(`/${runId}/run-`)) names.push(runName(runId, count(run, 'index') ?? position));
  if (id) {
    // A fork's copy of a result tells of its origin's sub-agent, and a nested one may lie in the top session's folder.
    const { log_id, parent_id, relation } = parent.info;
    if (!parent.stamp.is_inherited) names.push(`${log_id}/${id}`);
    if (parent.stamp.is_inherited || (relation === 'subagent' && id.includes('.'))) names.push(`${parent_id}/${id}`);
  }
  return names.filter((name) => typeof name === 'string');
}
