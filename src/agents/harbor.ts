// Harbor runs any agent. It writes `<trial>/result.json`, and the agent leaves whatever it likes in `<trial>/agent/`.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { defineAgent } from '../decode/agent.js';
import { metadataOfRun } from '../decode/chat/harness.js';
import type { LogPlace, Run } from '../decode/run.js';
import { UUID } from '../decode/session-info.js';
import { totalTokens, usageOf } from '../decode/usage.js';
import { count, num, obj, objects, str, without } from '../decode/values.js';
import type { JsonObject } from '../read/json.js';

/** A job's own `result.json` names no task. */
const isTrial = (result: JsonObject) => 'task_name' in result || 'verifier_result' in result;
const TRIAL_ID = new RegExp(`^${UUID}$`, 'i');
/** Every request again, as token ids. */
const ROLLOUT = new Set(['rollout_details']);

export const harbor = defineAgent({
  agent: 'harbor',
  formats: [],
  sidecars: [/(?:^|\/)result\.json$/],
  findRun(log) {
    for (const path of placesOfResult(log)) {
      const result = log.beside.sidecar(path).find(isTrial);
      if (result) return runOf(result, posix.join(posix.dirname(log.name), path));
    }
    return stepRunOf(log);
  },
});

/** Beside each `agent` folder above the log, nearest first. Published trials often have their ATIF file moved or renamed. */
function placesOfResult({ path, agent }: LogPlace): Set<string> {
  const places = new Set(agent === 'atif' ? ['result.json', '../result.json'] : []);
  for (const [depth, folder] of path.split('/').slice(0, -1).reverse().entries())
    if (folder === 'agent') places.add(`${'../'.repeat(depth + 1)}result.json`);
  return places;
}

/** A trial of several steps has `steps/<name>/agent/` for each. Every step is a run, with its own reward and totals. */
function stepRunOf({ path, name, beside }: LogPlace): Run | null {
  const [, stepName, below = ''] = /^(?:.*\/)?steps\/([^/]+)\/agent\/(.+)$/s.exec(path) ?? [];
  const place = `${'../'.repeat(below.split('/').length + 2)}result.json`;
  const trial = stepName ? beside.sidecar(place).find(isTrial) : undefined;
  if (!trial) return null;
  const step = objects(trial.step_results).find(({ step_name }) => step_name === stepName);
  const own = { agent_result: null, verifier_result: null, step_name: stepName, ...step };
  const result = { ...trial, step_results: null, trial_verifier_result: trial.verifier_result, ...own };
  const run = runOf(result, posix.join(posix.dirname(name), place));
  return { ...run, id: digestOf(`${run.id}\n${stepName}`), task: run.task && `${run.task}/${stepName}` };
}

const digestOf = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 32);

function runOf(result: JsonObject, place: string): Run {
  const agent = obj(result.agent_info);
  const model = obj(agent.model_info);
  const spent = obj(result.agent_result);
  const rewards = obj(obj(result.verifier_result).rewards);
  const values = Object.values(rewards);
  const total = usageOf({
    prompt: count(spent, 'n_input_tokens'),
    cacheRead: count(spent, 'n_cache_tokens'),
    output: count(spent, 'n_output_tokens'),
    cost: num(spent.cost_usd),
  });
  const known = (value: unknown) => (value === 'unknown' ? null : str(value));
  // A trial's name ends in random letters, and so stays its own wherever the folder is moved.
  const identity = [str(result.trial_name) ?? place, str(result.task_name), str(result.started_at)].join('\n');
  return {
    id: TRIAL_ID.exec(str(result.id) ?? '')?.[0] ?? digestOf(identity),
    task: str(result.task_name),
    reward: num(rewards.reward) ?? (values.length === 1 ? num(values[0]) : null),
    metadata: metadataOfRun({ ...result, agent_result: result.agent_result && without(spent, ROLLOUT) }),
    program: known(agent.name),
    version: known(agent.version),
    model: str(model.name) ?? str(obj(obj(result.config).agent).model_name),
    provider: str(model.provider),
    total: totalTokens(total) ? total : null,
  };
}
