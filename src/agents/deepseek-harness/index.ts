import { join } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { legacy } from '../../decode/legacy.js';
import { deepseekLog } from './log.js';

export const deepseekHarness = defineAgent({
  agent: 'deepseek-harness',
  label: 'DeepSeek Harness',
  tools: { shell: 'pwsh', agent: 'subagent_fork' },
  locations: ({ setting, home }) => [join(setting('DSH_HOME') ?? join(home, '.dsh'), 'sessions')],
  siblings: /^session(?:\.v?\d+)*\.jsonl$/,
  output: { wrappers: [/Full formatted result stored at: .*/], truncations: [/\. Full formatted result stored at: /] },
  formats: [legacy(deepseekLog)],
});
