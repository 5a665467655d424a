import type { Agent } from '../decode/agent.js';
import * as all from './all.js';

export const AGENTS: readonly Agent[] = Object.values(all);

/** The values of the `agent` column. */
export const AGENT_NAMES = AGENTS.filter(({ formats }) => formats.length)
  .flatMap(({ agent, otherAgents = [] }) => [agent, ...otherAgents])
  .sort();
