import type { Agent } from '../decode/agent.js';
import * as all from './all.js';

export const AGENTS: readonly Agent[] = Object.values(all);

const namesOf = ({ agent, otherAgents = [], findRun }: Agent) => (findRun ? [] : [agent, ...otherAgents]);

/** The values of the `agent` column. A harness that only runs other agents has none. */
export const AGENT_NAMES = [...new Set(AGENTS.flatMap(namesOf))].sort();
