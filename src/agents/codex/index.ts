import { join } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { codexExec } from './exec.js';
import { codexRollout } from './rollout.js';

export const codex = defineAgent({
  agent: 'codex',
  label: 'Codex',
  tools: {
    shell: 'container.exec local_shell shell_command',
    read: 'view_image',
    agent: 'followup_task',
    mcp: 'list_mcp_resource_templates',
  },
  locations: ({ setting, home }) =>
    ['sessions', 'archived_sessions'].map((folder) => join(setting('CODEX_HOME') ?? join(home, '.codex'), folder)),
  sidecars: [/(?:^|\/)session_index\.jsonl$/],
  output: {
    wrappers: [
      /^((?:Script|Exit code:) .*\n)?Wall time:? [\d.]+ seconds/,
      /Chunk ID: \w+\nWall time: [\d.]+ seconds/,
      /"chunk_id":"\w+"|"wall_time_seconds":[\d.e-]+|"duration_seconds":[\d.e-]+\}\}$/,
    ],
    truncations: [/Warning: truncated output/, /\[\.\.\. omitted \d+ of \d+ lines/],
  },
  formats: [codexRollout, codexExec],
});
