import { defineAgent } from '../../decode/agent.js';
import { legacy } from '../../decode/legacy.js';
import { trajectory } from './trajectory.js';

export const atif = defineAgent({
  agent: 'atif',
  label: 'ATIF',
  sidecars: [/(?:^|\/)result\.json$/],
  // OpenHands and Terminus.
  output: {
    truncations: [/<response clipped>/, /\[\.\.\. (?:Observation truncated due to length|output limited to \d+ bytes)/],
  },
  formats: [legacy(trajectory)],
});
