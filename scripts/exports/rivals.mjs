// Few logs hold two rewarded runs of one prompt, so `dpo` would have nothing to pair. These are made from any logs.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Writes each trajectory of an ATIF export as two trials: as it is and rewarded, and with another last answer. */
export function writeRivals(atifFolder, folder) {
  for (const [task, name] of readdirSync(atifFolder).entries()) {
    const { schema_version, agent, steps } = JSON.parse(readFileSync(join(atifFolder, name), 'utf8'));
    // With the same times and token counts, the two would be taken for copies.
    const better = steps.map(({ timestamp, metrics, ...step }) => step);
    const last = better.findLast(({ source }) => source === 'agent');
    const worse = better.map((step) => (step === last ? { ...step, message: 'I give up.' } : step));
    for (const [reward, steps] of [worse, better].entries()) {
      const session_id = `trial-${task}-${reward}`;
      const write = (path, value) => writeFileSync(join(folder, session_id, path), JSON.stringify(value));
      mkdirSync(join(folder, session_id, 'agent'), { recursive: true });
      write('agent/trajectory.json', { schema_version, session_id, agent, steps });
      write('result.json', { task_name: `task-${task}`, verifier_result: { rewards: { reward } } });
    }
  }
  return folder;
}
