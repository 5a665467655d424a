import { expect, test } from 'vitest';
import { listFiles, repositoryInfo } from '../../dist/hub/api.js';
import { withHub } from '../../dist/hub/client.js';
import { convert } from '../../dist/index.js';
import { tempFolder } from '../support/files';
import { useHub } from '../support/hub';
import { ERRORS } from '../support/hub-faults.mjs';
import { lfs } from '../support/hub-repository.mjs';
import { TOKEN } from '../support/hub-server.mjs';
import { numberedLog } from '../support/pi-log';

const hub = await useHub();

test('a gated dataset that masks its hashes fails as gated, and is read once access is given', async () => {
  const repository = hub.add('o/r', { 'a.jsonl': lfs(numberedLog(1)) }, { gated: 'auto' });
  await expect(convert('o/r', tempFolder())).rejects.toThrow(/^o\/r: the dataset is gated.*then set HF_TOKEN/);
  await expect(convert('o/r', tempFolder(), { token: TOKEN })).rejects.toThrow(/Accept its terms at \S+o\/r\.$/);
  repository.accepted = true;
  expect((await convert('o/r', tempFolder(), { token: TOKEN })).sessions).toBe(1);
});

test('with a rejected token what is public is read, and the rest blames the token', async () => {
  hub.add('o/public', { 'a.jsonl': lfs(numberedLog(1)) });
  hub.add('o/private', { 'a.jsonl': numberedLog(2) }, { private: true });
  const notices = [];
  const options = { token: 'hf_expired', onNotice: (notice) => notices.push(notice) };
  expect(await convert(['o/public', 'o/private'], tempFolder(), options)).toMatchObject({
    sessions: 1,
    failedRepositories: [{ id: 'o/private', code: 'HUB_DENIED', message: expect.stringContaining('hf auth whoami') }],
  });
  expect(notices).toEqual([expect.stringContaining('only public data is read')]);
});

test('a push does not go on without its token', async () => {
  hub.add('o/r', {});
  const info = (access) => withHub({ token: TOKEN }, (client) => repositoryInfo(client, 'o/r', 'main'), access);
  hub.inject(/./, ERRORS.expiredToken, 2);
  await expect(info('write')).rejects.toThrow('does not accept the token');
  expect(await info(undefined)).toMatchObject({ isPrivate: false });
});

test("a mirror's link to another origin is asked of the mirror", async () => {
  const commit = hub.add('o/r', { a: '1', b: '2', c: '3', d: '4', e: '5' }, { private: true }).resolve();
  hub.linkOrigin = hub.cdnUrl;
  expect(await withHub({ token: TOKEN }, (client) => listFiles(client, 'o/r', commit))).toHaveLength(5);
  expect(hub.takeCounts()).toMatchObject({ api: 3, uploads: 0 });
});
