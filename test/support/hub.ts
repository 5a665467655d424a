import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, expect, vi } from 'vitest';
import { tracetab } from './cli';
import { tempFolder } from './files';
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
