import { homedir } from 'node:os';
import { join } from 'node:path';
import { TracetabError } from '../errors.js';
import { exists } from './discover.js';
import { geminiPaths, insideEach, opencodePaths } from './local-listed.js';

async function defaultFolders(env: NodeJS.ProcessEnv, home: string): Promise<string[]> {
  const setting = (name: string) => env[name]?.replace(/^~(?=$|[\\/])/, () => home) || undefined;
  const config = setting('XDG_CONFIG_HOME') ?? join(home, '.config');
  const claude = setting('CLAUDE_CONFIG_DIR');
  const codex = setting('CODEX_HOME') ?? join(home, '.codex');
  const pi = setting('PI_CODING_AGENT_DIR') ?? join(home, '.pi', 'agent');
  const goose = setting('GOOSE_PATH_ROOT');
  const vtcode = setting('VT_SESSION_DIR');
  const vtcodeHomes = [
    join(home, '.vtcode'),
    join(setting('XDG_STATE_HOME') ?? join(home, '.local', 'state'), 'vtcode'),
    join(home, 'Library', 'Application Support', 'com.vinhnx.vtcode', 'state'),
  ];
  const cursor = join(setting('CURSOR_DATA_DIR') ?? join(home, '.cursor'), 'projects');
  // Only the folders that hold logs: the agents keep credentials right beside them.
  return [
    ...(claude ? [claude] : [join(home, '.claude'), join(config, 'claude')]).map((root) => join(root, 'projects')),
    join(codex, 'sessions'),
    join(codex, 'archived_sessions'),
    setting('PI_CODING_AGENT_SESSION_DIR') ?? join(pi, 'sessions'),
    join(setting('KIMI_SHARE_DIR') ?? join(home, '.kimi'), 'sessions'),
    join(setting('KIMI_CODE_HOME') ?? join(home, '.kimi-code'), 'sessions'),
    join(setting('DSH_HOME') ?? join(home, '.dsh'), 'sessions'),
    join(setting('COPILOT_HOME') ?? join(home, '.copilot'), 'session-state'),
    ...(await insideEach(cursor, 'agent-transcripts')),
    join(
      goose ? join(goose, 'data') : join(setting('XDG_DATA_HOME') ?? join(home, '.local', 'share'), 'goose'),
      'sessions',
    ),
    join(setting('HERMES_HOME') ?? join(home, '.hermes'), 'sessions'),
    ...(vtcode ? [vtcode] : vtcodeHomes.map((root) => join(root, 'sessions'))),
    ...(await opencodePaths(setting, home)),
    ...(await geminiPaths(setting, home)),
  ];
}

/** The log folders of the agents that are installed for this user. */
export async function localLogFolders(): Promise<string[]> {
  const candidates = await defaultFolders(process.env, homedir());
  const found = await Promise.all(candidates.map(exists));
  const folders = candidates.filter((_, index) => found[index]);
  if (folders.length) return folders;
  const places = candidates.map((path) => `\n  ${path}`).join('');
  throw new TracetabError('INPUT_NOT_FOUND', `No agent's log folder exists. Looked for:${places}`);
}
