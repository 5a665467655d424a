import { posix } from 'node:path';
import type { Format, Source } from '../../decode/legacy.js';
import type { Session } from '../../decode/session.js';
import type { SessionInfo, Traits } from '../../decode/session-info.js';
import { BadRecord, list, num, obj, objects, str } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Steps } from './steps.js';

const TRAITS: Traits = {
  agent: 'atif',
  format: 'atif',
  origin: 'conversion',
  copiesAreFaithful: false,
  cannotRecord: ['api_error', 'interruption'],
};

const MAX_NESTING = 64;

export const trajectory: Format = {
  name: 'ATIF',
  agent: 'atif',
  detect: (record) =>
    str(record.schema_version)?.startsWith('ATIF-v') === true ||
    (isObject(record.agent) && Array.isArray(record.steps) && record.steps.every((step) => !('role' in obj(step)))),
  signature: /^\W*\{[\s\S]*"schema_version"\s*:\s*"ATIF-v/,
  open(source) {
    let trial: Trial | undefined;
    return {
      push(record) {
        if (!Array.isArray(record.steps)) throw new BadRecord('not an ATIF trajectory: it has no list of "steps"');
        trial ??= harborTrial(source);
        const session = source.openSession({ traits: TRAITS, ...headerOf(record), ...trial });
        decodeTrajectory(record, session, source, 0);
      },
      end() {},
    };
  },
};

type Trial = Pick<SessionInfo, 'task' | 'reward'>;

/** Harbor writes `<trial>/result.json` beside `<trial>/agent/`. A job's own `result.json` names no task. */
function harborTrial(source: Source): Trial {
  const isTrial = (result: JsonObject) => 'task_name' in result || 'verifier_result' in result;
  const result = source.sidecar('result.json').find(isTrial) ?? source.sidecar('../result.json').find(isTrial);
  const rewards = obj(obj(result?.verifier_result).rewards);
  const values = Object.values(rewards);
  return { task: str(result?.task_name), reward: num(rewards.reward) ?? (values.length === 1 ? num(values[0]) : null) };
}

function headerOf(trajectory: JsonObject): Partial<SessionInfo> {
  const agent = obj(trajectory.agent);
  const extra = obj(agent.extra);
  return {
    log_id: str(trajectory.session_id) ?? str(trajectory.trajectory_id),
    agent_name: str(agent.name),
    agent_version: agent.version === 'unknown' ? null : str(agent.version),
    cwd: str(extra.cwd) ?? str(list(extra.cwds)[0]),
    git_branch: str(obj(extra.git).branch) ?? str(list(extra.git_branches)[0]),
    git_repo: str(obj(extra.git).repository_url),
  };
}

function decodeTrajectory(trajectory: JsonObject, session: Session, source: Source, depth: number): void {
  const steps = new Steps(trajectory, session, source);
  steps.decode();

  const embedded = objects(trajectory.subagent_trajectories);
  for (const [index, child] of embedded.entries()) {
    source.attempt(source.line, () => {
      if (depth >= MAX_NESTING) throw new BadRecord(`sub-agents nested more than ${MAX_NESTING} deep`);
      const id = str(child.trajectory_id);
      const parent_seq = steps.references.find(({ ref }) => id && ref.trajectory_id === id)?.seq ?? null;
      const childSession = session.openChild(id ?? `${index}`, { ...headerOf(child), parent_seq });
      decodeTrajectory(child, childSession, source, depth + 1);
    });
  }

  const beside = (path: string | null) => path && posix.join(posix.dirname(source.name), path.replaceAll('\\', '/'));
  const embeddedIds = new Set(embedded.map((child) => child.trajectory_id));
  const { children } = session.info;
  for (const { ref, seq } of steps.references) {
    if (ref.trajectory_id && embeddedIds.has(ref.trajectory_id)) continue;
    const file = beside(str(ref.trajectory_path));
    // A `session_id` can name the whole run, so it points at a child only when it differs from this one's.
    const id = file || ref.session_id === trajectory.session_id ? null : str(ref.session_id);
    children.push({ file, id, relation: 'subagent', seq });
  }
  const next = beside(str(trajectory.continued_trajectory_ref));
  if (next) children.push({ file: next, relation: 'continuation', seq: session.head });
  session.close();
}
