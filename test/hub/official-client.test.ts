// The loopback Hub is only worth testing against if the Hub's own client takes it for the real one.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRepo, snapshotDownload, uploadFiles } from '@huggingface/hub';
import { expect, test, vi } from 'vitest';
import { useHub } from '../support/hub';
import { TOKEN } from '../support/hub-server.mjs';

const hub = await useHub();

test('@huggingface/hub commits to the loopback Hub, and downloads from it', async () => {
  vi.spyOn(console, 'debug').mockImplementation(() => {});
  const access = { repo: 'datasets/o/r', hubUrl: hub.url, accessToken: TOKEN };
  const files = { 'a b/#é.jsonl': 'in Git', 'table.parquet': 'in LFS' };
  await createRepo({ ...access, private: true });
  await uploadFiles({
    ...access,
    files: Object.entries(files).map(([path, text]) => ({ path, content: new Blob([text]) })),
  });
  const folder = await snapshotDownload({ ...access, cacheDir: hub.cache });
  for (const [path, text] of Object.entries(files)) expect(readFileSync(join(folder, path), 'utf8')).toBe(text);
});
