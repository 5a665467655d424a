import { join } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { legacy } from '../../decode/legacy.js';
import { piGraph } from './graph.js';
import { piLog } from './log.js';
import { piTranscript } from './transcript.js';

export const pi = defineAgent({
  agent: 'pi',
  label: 'Pi',
  locations: ({ setting, home }) => [
    setting('PI_CODING_AGENT_SESSION_DIR') ??
      join(setting('PI_CODING_AGENT_DIR') ?? join(home, '.pi/agent'), 'sessions'),
  ],
  output: { truncations: [/\[Showing (?:lines \d+-\d+|last [\d.]+\w+) of /] },
  formats: [legacy(piLog), legacy(piTranscript), legacy(piGraph)],
});
