import { relative } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { localLogFolders } from '../../dist/inputs/local.js';
import { logFolder } from '../support/files';

afterEach(() => vi.unstubAllEnvs());

/** The folders found in a home that holds these files, with these variables naming folders inside it. */
async function foldersIn(files, variables = {}) {
  const home = logFolder(Object.fromEntries(files.map((name) => [name, ''])));
  for (const name of Object.keys(process.env)) if (/_(?:HOME|DIR|ROOT|DB)$/.test(name)) vi.stubEnv(name, undefined);
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, home);
  for (const [name, folder] of Object.entries(variables)) vi.stubEnv(name, `${home}/${folder}`);
  return (await localLogFolders()).map((path) => relative(home, path).replaceAll('\\', '/')).sort();
}

test('finds the logs of Copilot CLI, Cursor, goose, Hermes and VT Code, and nothing beside them', async () => {
  const folders = [
    '.copilot/session-state',
    '.cursor/projects/a/agent-transcripts',
    '.hermes/sessions',
    '.local/share/goose/sessions',
    '.vtcode/sessions',
  ];
  const secrets = [
    '.copilot/config.json',
    '.cursor/projects/a/mcp-auth.json',
    '.cursor/projects/b/mcp-auth.json',
    '.hermes/.env',
  ];
  expect(await foldersIn([...folders.map((folder) => `${folder}/log`), ...secrets])).toEqual(folders);
});

test('honours their environment variables', async () => {
  const folders = ['a/session-state', 'b/projects/p/agent-transcripts', 'c/data/sessions', 'd/sessions', 'e'];
  const variables = {
    COPILOT_HOME: 'a',
    CURSOR_DATA_DIR: 'b',
    GOOSE_PATH_ROOT: 'c',
    HERMES_HOME: 'd',
    VT_SESSION_DIR: 'e',
  };
  expect(
    await foldersIn(
      [...folders, '.hermes/sessions'].map((folder) => `${folder}/log`),
      variables,
    ),
  ).toEqual(folders);
});

test('finds the logs of Kilo, OpenClaw and oh-my-pi and the stores of Hermes, and nothing beside them', async () => {
  const stores = [
    '.hermes/profiles/work/state.db',
    '.hermes/state.db',
    '.local/share/kilo/kilo-beta.db',
    '.local/share/kilo/kilo.db',
    '.openclaw/agents/main/agent/openclaw-agent.sqlite',
  ];
  const folders = ['.omp/agent/sessions', '.omp/profiles/work/agent/sessions', '.openclaw/agents/main/sessions'];
  const secrets = ['.local/share/kilo/auth.json', '.omp/agent/agent.db', '.openclaw/agents/main/agent/models.json'];
  const found = await foldersIn([...stores, ...folders.map((folder) => `${folder}/log`), ...secrets]);
  expect(found).toEqual([...stores, ...folders].sort());
});
