import { join } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { saved } from './saved.js';
import { stream } from './stream.js';

export const geminiCli = defineAgent({
  agent: 'gemini-cli',
  label: 'Gemini CLI',
  tools: {
    shell: 'run_shell_command',
    read: 'read_many_files',
    edit: 'replace',
    search: 'list_directory search_file_content',
    web: 'google_web_search',
    agent: 'delegate_to_agent invoke_agent',
    plan: 'write_todos',
  },
  // It writes under `.cache` from within the macOS sandbox.
  locations: ({ setting, home }) =>
    ['.gemini', '.cache/.gemini'].map((folder) => join(setting('GEMINI_CLI_HOME') ?? home, folder, 'tmp/*/chats')),
  output: {
    wrappers: [/\nProcess Group PGID: \d+/, /For full output see: .*/],
    truncations: [/Output too large\. Showing first \d/, /IMPORTANT: The file content has been truncated/],
  },
  formats: [saved, stream],
});
