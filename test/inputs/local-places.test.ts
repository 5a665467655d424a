import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS } from '../../dist/agents/registry.js';

const placesOf = (name, settings = {}) => {
  const all = { XDG_CONFIG_HOME: '/h/.config', XDG_DATA_HOME: '/h/.local/share', ...settings };
  return AGENTS.find(({ agent }) => agent === name).locations({ home: '/h', setting: (key) => all[key] });
};

test.each([
  ['qwen-code', {}, '/h/.qwen/projects/*/chats'],
  ['qwen-code', { QWEN_HOME: '/q' }, '/q/projects/*/subagents'],
  ['qwen-code', { QWEN_HOME: '/q', QWEN_RUNTIME_DIR: '/r' }, '/r/projects/*/chats'],
  ['cline', {}, '/h/.cline/data/sessions'],
  ['cline', { CLINE_DIR: '/c' }, '/c/data/sessions'],
  ['cline', { CLINE_DIR: '/c', CLINE_DATA_DIR: '/d' }, '/d/sessions'],
  ['cline', { CLINE_DATA_DIR: '/d', CLINE_SESSION_DATA_DIR: '/s' }, '/s'],
  ['droid', {}, '/h/.factory/sessions'],
  ['amp', {}, '/h/.local/share/amp/threads'],
  ['aider', {}, '/h/.aider.chat.history.md'],
])('%s with %j is looked for in %s', (agent, settings, place) => {
  expect(placesOf(agent, settings).map((path) => join(path))).toContain(join(place));
});

test("Cline's places are its folders of logs, since its keys lie beside them", () => {
  expect(placesOf('cline').filter((place) => !/(?:sessions|tasks)$/.test(place))).toEqual([]);
});
