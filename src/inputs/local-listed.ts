// The agents whose logs can only be named by listing a folder.
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { systemCode } from '../errors.js';

/** Gives an environment variable's value as a path, if it is set. */
type Setting = (name: string) => string | undefined;

/** OpenCode's stores and the parts of its older JSON tree. `auth.json` and the secrets of shares lie beside them. */
export async function opencodePaths(setting: Setting, home: string): Promise<string[]> {
  const data = join(setting('XDG_DATA_HOME') ?? join(home, '.local', 'share'), 'opencode');
  const chosen = setting('OPENCODE_DB');
  // Each release channel has a store of its own.
  const channels = (await namesIn(data)).filter((name) => /^opencode-.+\.db$/.test(name));
  const stores = chosen ? [chosen] : ['opencode.db', ...channels];
  const tree = ['session', 'message', 'part'].map((folder) => join('storage', folder));
  return [...stores, ...tree].map((path) => resolve(data, path));
}

/** Each project's `chats`. Beside them Gemini CLI keeps shell history, checkpoints and saved tool output. */
export async function geminiPaths(setting: Setting, home: string): Promise<string[]> {
  const root = setting('GEMINI_CLI_HOME') ?? home;
  const chats: string[] = [];
  // The second is where it writes from within the macOS sandbox.
  for (const folder of [join(root, '.gemini', 'tmp'), join(root, '.cache', '.gemini', 'tmp')]) {
    chats.push(...(await insideEach(folder, 'chats')));
  }
  return chats.length ? chats : [join(root, '.gemini', 'tmp', '<project>', 'chats')];
}

/** The folder `name` of each project. A `parent` that cannot be listed stands for them, so that it is reported. */
export function insideEach(parent: string, name: string): Promise<string[]> {
  return readdir(parent).then(
    (projects) => projects.map((project) => join(parent, project, name)),
    (error) => (systemCode(error) === 'EACCES' ? [parent] : []),
  );
}

const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);
