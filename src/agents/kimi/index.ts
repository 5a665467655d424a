// Two programs: Kimi CLI (cli-*.ts), and Kimi Code (code-*.ts), which succeeded it. Each calls its event log `wire.jsonl`.
import { join } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { cliWire } from './cli-wire.js';
import { codeWire } from './code-wire.js';
import { messageLines } from './message-lines.js';

export const kimi = defineAgent({
  agent: 'kimi',
  label: 'Kimi',
  tools: {
    read: 'ReadMediaFile',
    edit: 'StrReplaceFile',
    web: 'FetchURL SearchWeb',
    agent: 'AgentSwarm',
    plan: 'SetTodoList TodoList',
  },
  locations: ({ setting, home }) => [
    join(setting('KIMI_SHARE_DIR') ?? join(home, '.kimi'), 'sessions'),
    join(setting('KIMI_CODE_HOME') ?? join(home, '.kimi-code'), 'sessions'),
  ],
  sidecars: [/(?:^|\/)(?:state|meta|metadata)\.json$/],
  siblings: /^(?:wire|context(?:_\w+)?)\.jsonl$/,
  output: {
    wrappers: [
      /\ntool_call_id: .*\noutput_size_chars|\noutput_path: .*|\ntask_id: .*\noutput_size_bytes|TaskOutput\(task_id="[\w-]+"\)/,
    ],
    truncations: [/\[\.\.\.truncated\]/, /Tool output exceeded \d+ characters/],
  },
  formats: [codeWire, cliWire, messageLines],
});
