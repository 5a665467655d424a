// `--local`: the log folders of the agents that are installed for this user.
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { AGENTS } from '../agents/registry.js';
import type { Machine } from '../decode/agent.js';
import { systemCode, TracetabError } from '../errors.js';
import { exists } from './discover.js';

const XDG_DEFAULTS: Record<string, string> = {
  XDG_CONFIG_HOME: '.config',
  XDG_DATA_HOME: '.local/share',
  XDG_STATE_HOME: '.local/state',
};

export async function localLogFolders(): Promise<string[]> {
  const home = homedir();
  const setting = (name: string) =>
    process.env[name]?.replace(/^~(?=$|[\\/])/, () => home) || (XDG_DEFAULTS[name] && join(home, XDG_DEFAULTS[name]));
  const locations = AGENTS.flatMap((agent) => agent.locations?.({ home, setting } as Machine) ?? []);
  const candidates = (await Promise.all(locations.map(expanded))).flat();
  const found = await Promise.all(candidates.map(exists));
  const folders = candidates.filter((_, index) => found[index]);
  if (folders.length) return folders;
  const places = locations.map((path) => `\n  ${path}`).join('');
  throw new TracetabError('INPUT_NOT_FOUND', `No agent's log folder exists. Looked for:${places}`);
}

/**
 * Expands the `*` in a location. Each match becomes an input of its own, so that its files' names start there and not
 * at the folder above the `*`.
 */
async function expanded(location: string): Promise<string[]> {
  const [, starred, rest = ''] = /^(.*\*[^\\/]*)(.*)$/s.exec(location) ?? [];
  if (!starred || (await exists(starred))) return [location];
  const parent = dirname(starred);
  const [start = '', end = ''] = basename(starred).split('*');
  return readdir(parent).then(
    (names) =>
      names.filter((name) => name.startsWith(start) && name.endsWith(end)).map((name) => join(parent, name, rest)),
    // A folder that cannot be listed stands for what it holds, so that it is reported.
    (error) => (systemCode(error) === 'EACCES' ? [parent] : []),
  );
}
