import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listFiles, repositoryInfo } from '../../dist/hub/api.js';
import { withHub } from '../../dist/hub/client.js';
import { cacheFolder } from '../../dist/hub/environment.js';
import { searchHub } from '../../dist/index.js';
import { tempFolder } from '../support/files';
import { setEnv, useHub } from '../support/hub';
import { ERRORS, htmlOutage, rateLimit, refuse, retryAfter, unavailable } from '../support/hub-faults.mjs';
import { TOKEN } from '../support/hub-server.mjs';

const hub = await useHub();
const info = (options = {}, revision = 'main') => withHub(options, (client) => repositoryInfo(client, 'o/r', revision));

describe('settings', () => {
  test('the token is the argument, else a variable, else the file', async () => {
    hub.add('o/r', {});
    hub.inject(/./, (exchange) => exchange.json({ sha: 'a'.repeat(40) }), Number.POSITIVE_INFINITY);
    const sent = async (options?) => (await info(options)) && hub.requests.at(-1).headers.authorization;
    expect(await sent()).toBeUndefined();
    mkdirSync(join(hub.cache, '..'), { recursive: true });
    writeFileSync(join(hub.cache, '..', 'token'), 'from-file\r\n');
    setEnv({ HF_TOKEN: ' ' });
    expect(await sent()).toBe('Bearer from-file');
    setEnv({ HUGGING_FACE_HUB_TOKEN: 'old-name' });
    expect(await sent()).toBe('Bearer old-name');
    setEnv({ HF_TOKEN: 'new-name' });
    expect(await sent()).toBe('Bearer new-name');
    setEnv({ HF_HUB_DISABLE_IMPLICIT_TOKEN: 'yes' });
    expect(await sent()).toBeUndefined();
    expect(await sent({ token: 'given' })).toBe('Bearer given');
  });

  test('the cache is where Python has it', () => {
    expect(cacheFolder()).toBe(hub.cache);
    const folder = tempFolder();
    setEnv({ XDG_CACHE_HOME: folder });
    expect(cacheFolder()).toBe(join(folder, 'huggingface', 'hub'));
    setEnv({ HF_HOME: '~/hf' });
    expect(cacheFolder()).toBe(join(process.env.HOME, 'hf', 'hub'));
    setEnv({ HF_HUB_CACHE: '$XDG_CACHE_HOME/own' });
    expect(cacheFolder()).toBe(join(folder, 'own'));
  });

  test('requests go through a proxy, unless NO_PROXY names the host', async () => {
    const tunnels = [];
    const proxy = createServer().on('connect', (request, socket) => {
      tunnels.push(request.url);
      const upstream = connect(Number(new URL(hub.url).port), '127.0.0.1');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      for (const end of [socket, upstream]) end.on('error', () => {});
      socket.pipe(upstream).pipe(socket);
    });
    onTestFinished(() => void proxy.close());
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    hub.add('o/r', {});
    setEnv({ ALL_PROXY: `127.0.0.1:${proxy.address().port}` });
    await info();
    expect(tunnels).toEqual([new URL(hub.url).host]);
    setEnv({ NO_PROXY: '127.0.0.1' });
    await info();
    expect(tunnels).toHaveLength(1);
  });
});

describe('refusals', () => {
  test.each([
    ['anonymous', '', 'INPUT_NOT_FOUND', 'If it is private, set HF_TOKEN'],
    ['noRepository', TOKEN, 'INPUT_NOT_FOUND', 'that this token may see'],
    ['gatedAnonymous', '', 'HUB_DENIED', '/datasets/o/r, then set HF_TOKEN'],
    ['gated', TOKEN, 'HUB_DENIED', 'Accept its terms at http'],
    ['disabled', TOKEN, 'HUB_DENIED', 'has disabled this dataset'],
    ['forbidden', TOKEN, 'HUB_DENIED', 'no write permission (request Root=1-test)'],
    ['noRevision', '', 'INPUT_NOT_FOUND', 'no such branch, tag or commit'],
  ])('%s is explained and not repeated', async (name, token, code, message) => {
    hub.inject(/./, ERRORS[name]);
    await expect(info({ token })).rejects.toMatchObject({ code, message: expect.stringContaining(message) });
    expect(hub.requests).toHaveLength(1);
  });

  test('the token is in no message, even if the server repeats it', async () => {
    hub.inject(/./, refuse(400, {}, [`Bad header: Bearer ${TOKEN}`, 'and more']));
    await expect(info({ token: TOKEN })).rejects.toThrow('Bad header: Bearer ***; and more');
    await expect(info({ token: 'hf_a\nb' })).rejects.toThrow(/^The Hub token holds a space/);
  });

  test('a page that is not the Hub is called that', async () => {
    hub.inject(/./, ({ response }) => response.end('<html>Sign in to this network</html>'));
    await expect(info()).rejects.toThrow('did not answer as the Hub does');
  });

  test('a server that is not there fails without retries', async () => {
    const server = createServer();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    setEnv({ HF_ENDPOINT: `http://127.0.0.1:${server.address().port}` });
    server.close();
    await expect(info()).rejects.toMatchObject({
      message: expect.stringContaining('cannot reach'),
      details: { isTransient: false },
    });
  });
});

describe('transient failures', () => {
  test.each([408, 429, 500, 502, 503, 504])('%i is retried', async (status) => {
    const repository = hub.add('o/r', {});
    hub.inject(/./, unavailable(status), 2);
    expect((await info()).commit).toBe(repository.resolve());
  });

  test('an outage ends after five retries, without its HTML', async () => {
    hub.inject(/./, htmlOutage, 100);
    await expect(info()).rejects.toThrow(/^the Hub answered 503. Try again later$/);
    expect(hub.requests).toHaveLength(6);
  });

  test.each([
    ['RateLimit', rateLimit(0)],
    ['Retry-After', retryAfter(1)],
  ])('a 429 with %s holds back every request, and is told once', async (_, fault) => {
    hub.add('o/r', {});
    hub.inject(/./, fault, 2);
    const notices = [];
    const told = {};
    const waiting = new Promise((resolve) => Object.assign(told, { resolve }));
    await withHub({ onNotice: (text) => told.resolve(notices.push(text)) }, (client) => {
      const ask = () => repositoryInfo(client, 'o/r', 'main');
      return Promise.all([ask(), ask(), waiting.then(ask)]);
    });
    expect(notices).toEqual([expect.stringContaining('Waiting 1 s')]);
    const [first, , ...later] = hub.requests;
    expect(later.map(({ at }) => at - first.at >= 990)).toEqual([true, true, true]);
  });

  test('an abort ends a wait', async () => {
    hub.inject(/./, rateLimit(299));
    const controller = new AbortController();
    const options = { signal: controller.signal, onNotice: () => controller.abort() };
    await expect(info(options)).rejects.toMatchObject({ code: 'ABORTED' });
  });
});

describe('listing', () => {
  test('follows every page, and leaves out folders', async () => {
    const repository = hub.add('o/r', { 'a/b/c': '1', 'a/d': '2', e: '3', f: '4' });
    const entries = await withHub({}, (client) => listFiles(client, 'o/r', repository.resolve()));
    expect(entries.map(({ path }) => path)).toEqual(['a/b/c', 'a/d', 'e', 'f']);
    expect(hub.takeCounts().api).toBe(3);
  });

  test('a revision is one segment, and a warning is passed on', async () => {
    const commit = hub.add('o/r', {}).commit({ a: '1' }, 'refs/pr/1');
    hub.inject(/./, (exchange) => exchange.response.setHeader('x-hf-warning', 'topic; Mind this') && exchange.serve());
    const notices = [];
    expect(await info({ onNotice: (text) => notices.push(text) }, 'refs/pr/1')).toMatchObject({ commit });
    expect(notices).toEqual(['The Hub warns: Mind this']);
  });
});

describe('search', () => {
  const addTagged = () => {
    for (const n of [1, 2, 3]) hub.add(`o/r${n}`, {}, { tags: ['format:agent-traces', 'license:mit'], downloads: n });
    hub.add('o/both', {}, { tags: ['format:agent-traces', 'own'], gated: 'auto' });
    hub.add('o/own', {}, { tags: ['own'], downloads: 9 });
  };
  const ids = async (options?) => (await searchHub(options)).map(({ id }) => id);

  test('pages, merges tags and limits', async () => {
    addTagged();
    expect(await ids()).toEqual(['o/r3', 'o/r2', 'o/r1', 'o/both']);
    expect(await ids({ tag: ['own', 'format:agent-traces'] })).toEqual(['o/own', 'o/r3', 'o/r2', 'o/r1', 'o/both']);
    hub.takeCounts();
    expect(await ids({ limit: 2 })).toEqual(['o/r3', 'o/r2']);
    expect(hub.takeCounts().api).toBe(1);
    await expect(ids({ tag: '' })).rejects.toMatchObject({ code: 'INVALID_OPTION' });
  });

  test('on the command line', async () => {
    addTagged();
    const { stdout } = await hub.tracetab(['search', '--tag', 'own', '--format', 'csv']);
    expect(stdout.split(/\r?\n/)).toEqual([
      'id,downloads,likes,updated,license,gated',
      'o/own,9,0,2026-01-01T00:00:00.000Z,,false',
      'o/both,0,0,2026-01-01T00:00:00.000Z,,true',
      '',
    ]);
  });
});
