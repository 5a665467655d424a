import { defineAgent } from '../../decode/agent.js';
import { legacy } from '../../decode/legacy.js';
import { trajectory } from './trajectory.js';

export const atif = defineAgent({
  agent: 'atif',
  label: 'ATIF',
  // Terminus and OpenHands, whose sessions come only as ATIF.
  tools: { shell: 'bash_command execute_bash' },
  sidecars: [/(?:^|\/)result\.json$/],
  // OpenHands and Terminus.
  output: {
    truncations: [/<response clipped>/, /\[\.\.\. (?:Observation truncated due to length|output limited to \d+ bytes)/],
  },
  formats: [legacy(trajectory)],
});
