import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { withHub } from '../../dist/hub/client.js';
import { Snapshot } from '../../dist/hub/snapshot.js';
import { tempFolder } from '../support/files';
import { useHub } from '../support/hub';
import { importWithConstant } from '../support/with-constant';

const hub = await useHub();

test('without the cache, the disk holds the sidecars and a bounded number of logs', async () => {
  const logs = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`${n}.jsonl`, `${n}`.padEnd(100)]));
  hub.add('o/r', { ...logs, 'result.json': '{}' });
  const { HubDownloader } = await importWithConstant('inputs/hub/downloader.js', 'MAX_WAITING_BYTES', 300);
  const downloader = new HubDownloader({});
  const { snapshot, entries } = await withHub({}, async (client) => {
    const snapshot = await Snapshot.pin(client, { id: 'o/r', revision: 'main' }, tempFolder());
    return { snapshot, entries: await snapshot.list(client) };
  });
  const files = downloader.add(snapshot, entries, ({ path }) => ({ path: snapshot.pathOf(path), isRemote: true }));

  const seen = [];
  const arrived = (file) => {
    seen.push(readdirSync(snapshot.pathOf()));
    setTimeout(() => downloader.release(file), 10);
  };
  // As in an update, the sidecar itself is not asked for.
  await downloader.fetch(files.slice(0, -1), arrived, new AbortController().signal);
  expect(seen).toHaveLength(20);
  expect(seen.filter((names) => !names.includes('result.json') || names.length > 4)).toEqual([]);
});
