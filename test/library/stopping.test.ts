// A query that nobody waits for any more must stop. One that ran on would freeze the process at the next collection.
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { start } from '../support/cli';
import { samplesDataset } from '../support/files';

const PROGRAM = `
  const { TraceDataset } = await import(process.argv[1]);
  const dataset = await TraceDataset.open(process.argv[2]);
  // It gives some rows at once, and then searches for hours.
  const endless = 'SELECT i FROM range(1000000000000) t(i) WHERE i < 3000000 OR hash(i) = 1';
  const codeOf = (promise) => promise.then(() => 'finished', (error) => error.code);

  for await (const _ of dataset.batches(endless)) break;
  gc();

  const controller = new AbortController();
  const aborted = dataset.batches(endless, [], { signal: controller.signal });
  await aborted.next();
  controller.abort();
  console.log(await codeOf(aborted.next()));
  gc();

  await dataset.batches(endless).next();
  gc();
  const waiting = dataset.batches(endless);
  await waiting.next();
  await dataset.close();
  gc();
  console.log(await codeOf(waiting.next()));`;

test('a stream that is left, aborted, forgotten or closed between two batches stops', async () => {
  const args = ['--expose-gc', '--input-type=module', '-e', PROGRAM, resolve('dist/index.js'), samplesDataset()];
  const { child, done } = start(process.execPath, args);
  const deadline = setTimeout(() => child.kill('SIGKILL'), 100_000);
  expect(await done).toMatchObject({ code: 0, stdout: 'ABORTED\nCLOSED\n' });
  clearTimeout(deadline);
});
