import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, expect, vi } from 'vitest';
import { tracetab } from './cli';
import { jsonl, tempFolder } from './files';
import { LoopbackHub } from './hub-server.mjs';

/** A loopback Hub for the file's tests. Each test finds it empty, and this process pointed at it with an empty home. */
export async function useHub() {
  const hub = await LoopbackHub.start();
  let env = {};
  beforeEach(() => {
    hub.reset();
    const home = tempFolder();
    hub.cache = join(home, '.cache', 'huggingface', 'hub');
    env = { HOME: home, USERPROFILE: home, HF_ENDPOINT: hub.url };
    setEnv(env);
  });
  afterEach(() => {
    vi.unstubAllEnvs();
    expect(hub.leaks, 'requests that brought the token to the CDN').toEqual([]);
  });
  afterAll(() => hub.close());
  return Object.assign(hub, {
    env: () => env,
    /** Runs the command line against this Hub, with the test's home folder. */
    tracetab: (args, options = {}) => tracetab(args, { ...options, env: { ...env, ...options.env } }),
    /** The names in the cache's blob folder for a repository. */
    blobs(id) {
      const folder = join(hub.cache, `datasets--${id.replace('/', '--')}`, 'blobs');
      return existsSync(folder) ? readdirSync(folder).sort() : [];
    },
    cached: (id, path) => readFileSync(join(hub.cache, `datasets--${id.replace('/', '--')}`, path), 'utf8'),
  });
}

export function setEnv(values) {
  for (const [name, value] of Object.entries(values)) vi.stubEnv(name, value);
}

/** A Pi session of one prompt and one answer, which differs from that of any other number. */
export function piLog(number, prompt = `Prompt ${number}`) {
  const timestamp = new Date(Date.UTC(2026, 2, 1, 0, 0, number)).toISOString();
  const id = `019cadc5-7a10-7c21-9e44-${`${number}`.padStart(12, '0')}`;
  const usage = { input: 100 + number, output: 10, cacheRead: 0, cacheWrite: 0 };
  const answer = {
    role: 'assistant',
    content: [{ type: 'text', text: 'Done.' }],
    model: 'gpt-5',
    usage,
    stopReason: 'stop',
  };
  return jsonl([
    { type: 'session', version: 3, id, timestamp, cwd: '/srv/app' },
    { type: 'message', id: 'a', parentId: null, timestamp, message: { role: 'user', content: prompt } },
    { type: 'message', id: 'b', parentId: 'a', timestamp, message: answer },
  ]);
}
