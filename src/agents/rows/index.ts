import { defineAgent } from '../../decode/agent.js';
import { messageLines } from './message-lines.js';
import { messageRows } from './messages.js';
import { traceRows } from './traces.js';

export const rows = defineAgent({
  agent: 'messages',
  label: 'rows of messages',
  otherAgents: ['sharegpt'],
  formats: [traceRows, messageRows, messageLines],
});
