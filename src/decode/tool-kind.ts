import type { ToolKind } from './event.js';

// Names are compared in lower case and without `_` or `-`, so that `WebFetch` and `web_fetch` are one entry.
const NAMES: Record<Exclude<ToolKind, 'other'>, string> = {
  shell: `bash bashcommand bashoutput commandexecution containerexec execcommand executebash
    executecommand killbash killshell localshell powershell pwsh runcommand runshellcommand runterminalcmd shell
    shellcommand terminal unifiedexec writestdin`,
  read: 'notebookread read readfile readimage readmanyfiles readmediafile view viewfile viewimage',
  edit: `applypatch create createfile delete deletefile edit editfile filechange multiedit notebookedit patch
    replace searchreplace strreplace strreplacebasededittool strreplaceeditor strreplacefile write writefile`,
  search: `codebasesearch codesearch filesearch find glob grep grepfiles grepsearch listdir listdirectory listfiles
    ls rg searchfilecontent searchfiles semanticsearch`,
  web: 'browsernavigate fetch fetchurl googlewebsearch searchweb webextract webfetch websearch',
  agent: `agent agentswarm closeagent delegate delegatetask delegatetoagent followuptask invokeagent listagents
    readagent resumeagent sendinput sendmessage spawnagent subagent subagentfork task waitagent writeagent`,
  plan: `createplan enterplanmode exitplanmode planenter planexit settodolist taskcreate taskget tasklist
    tasktracker taskupdate todo todolist todoread todowrite updateplan updatetodo writetodos`,
  mcp: `callmcptool listmcpresources listmcpresourcestool listmcpresourcetemplates readmcpresource
    readmcpresourcetool`,
};

const KINDS = new Map(
  Object.entries(NAMES).flatMap(([kind, names]) => names.split(/\s+/).map((name) => [name, kind as ToolKind])),
);

export function toolKind(name: string | null): ToolKind | null {
  if (name === null) return null;
  if (name.startsWith('mcp_')) return 'mcp';
  return KINDS.get(name.toLowerCase().replace(/[_.-]/g, '')) ?? 'other';
}
