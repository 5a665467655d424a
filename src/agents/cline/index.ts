import { join } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { compactedCopy, SESSION_ID, sessionFile } from './session.js';
import { stream } from './stream.js';
import { taskHistory } from './task.js';

const EXTENSIONS = ['saoudrizwan.claude-dev', 'rooveterinaryinc.roo-cline'];

export const cline = defineAgent({
  agent: 'cline',
  label: 'Cline',
  tools: {
    shell: 'run_commands',
    read: 'read_files',
    edit: 'apply_diff editor insert_content replace_in_file search_and_replace write_to_file',
    search: 'list_code_definition_names search_codebase search_files',
    web: 'browser_action fetch_web_content',
    agent: 'new_task use_subagents',
    plan: 'update_todo_list',
    mcp: 'access_mcp_resource use_mcp_tool',
  },
  locations({ setting, home }) {
    const data = setting('CLINE_DATA_DIR') ?? join(setting('CLINE_DIR') ?? join(home, '.cline'), 'data');
    const settings = process.platform === 'darwin' ? join(home, 'Library/Application Support') : setting('APPDATA');
    // VS Code and each of its forks, and the server of a remote window.
    const editors = [join(settings ?? setting('XDG_CONFIG_HOME'), '*'), join(home, '.vscode-server/data')];
    return [
      setting('CLINE_SESSION_DATA_DIR') ?? join(data, 'sessions'),
      join(data, 'tasks'),
      ...editors.flatMap((editor) => EXTENSIONS.map((name) => join(editor, 'User/globalStorage', name, 'tasks'))),
    ];
  },
  sidecars: [new RegExp(`${SESSION_ID}(?:\\.compaction)?\\.json$`), /(?:^|\/)(?:ui_messages|task_metadata)\.json$/],
  globalId: new RegExp(`${SESSION_ID}(?:__[\\w-]+)?`),
  formats: [sessionFile, compactedCopy, stream, taskHistory],
});
