import type { ToolKind } from './event.js';

// The names that several agents use. An agent's own are in its definition.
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

/** Tells the kind of a tool, from the names above and those in `more`. */
export function toolKinds(
  more: readonly Partial<Record<ToolKind, string>>[],
): (name: string | null) => ToolKind | null {
  const plain = (name: string) => name.toLowerCase().replace(/[_.-]/g, '');
  const entries = [NAMES, ...more].flatMap((names) => Object.entries(names));
  const kinds = new Map(
    entries.flatMap(([kind, names]) => names.split(/\s+/).map((name) => [plain(name), kind as ToolKind])),
  );
  return (name) => (name === null ? null : name.startsWith('mcp_') ? 'mcp' : (kinds.get(plain(name)) ?? 'other'));
}

/** The kind of a tool that several agents have. */
export const toolKind = toolKinds([]);
