import { join } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { claudeCodeStream } from './stream.js';
import { claudeCodeTranscript } from './transcript.js';

export const claudeCode = defineAgent({
  agent: 'claude-code',
  label: 'Claude Code',
  tools: {
    shell: 'BashOutput KillBash KillShell',
    read: 'NotebookRead',
    edit: 'NotebookEdit',
    plan: 'TaskCreate TaskGet TaskUpdate',
    mcp: 'ListMcpResourcesTool ReadMcpResourceTool',
  },
  locations({ setting, home }) {
    const chosen = setting('CLAUDE_CONFIG_DIR');
    const roots = chosen ? [chosen] : [join(home, '.claude'), join(setting('XDG_CONFIG_HOME'), 'claude')];
    return roots.map((root) => join(root, 'projects'));
  },
  sidecars: [/\.meta\.json$/, /\.jsonl\.record$/],
  output: { truncations: [/^<persisted-output>/, /\(Results are truncated/] },
  formats: [claudeCodeTranscript, claudeCodeStream],
});
