// A worker thread. It decodes files into the staged tables, and once those are resolved it writes the final rows.
import { on } from 'node:events';
import { join } from 'node:path';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { AGENTS } from '../../agents/registry.js';
import { mappedRows } from '../../agents/rows/mapped.js';
import { Catalog } from '../../decode/catalog.js';
import { messageOf, TracetabError } from '../../errors.js';
import { shareContext } from '../../read/zstd.js';
import { loadDecoders } from '../shared/decoder-modules.js';
import { COUNTER, type FileResult, type Reply, type Task, type WorkerSetup } from '../shared/protocol.js';
import { decodeFile } from './decode-file.js';
import { LastPass } from './finish/last-pass.js';
import { StagingSink } from './staging-sink.js';

/** Decoding less leaves too little garbage to repay a full collection. */
const WORTH_COLLECTING_BYTES = 1e7;

const port = parentPort as MessagePort;
const { worker, settings, scratch, counters, zstdLock } = workerData as WorkerSetup;
shareContext(zstdLock);

// Listening starts before anything is awaited, so that no task is missed.
const tasks = on(port, 'message') as AsyncIterable<[Task]>;
const mapped = settings.map ? [mappedRows(settings.map)] : [];
const catalog = new Catalog([...(await loadDecoders(settings.decoders)), ...mapped, ...AGENTS]);

const count = (counter: number, more = 1n) => Number(Atomics.add(counters, counter, more));
const onRead = (bytes: number) => void count(COUNTER.bytesRead, BigInt(bytes));
const stem = join(scratch, `worker-${worker}`);
const lastPass = new LastPass(settings, stem);
/** It is let go when decoding ends, and its buffers with it. */
let sink: StagingSink | null = new StagingSink({
  ...settings,
  worker,
  stem,
  nextKey: () => count(COUNTER.sessions),
  nextSegment: () => count(COUNTER.segments),
});

async function perform(task: Task): Promise<unknown> {
  switch (task.kind) {
    case 'decode': {
      const context = { sink: sink as StagingSink, catalog, scratch, onRead };
      const results: FileResult[] = [];
      for (const file of task.files) results.push(await decodeFile(file, context));
      return results;
    }
    case 'endDecoding': {
      const staging = sink?.close();
      sink = null;
      // DuckDB needs the memory next, and this thread has nothing else to do meanwhile.
      if (count(COUNTER.bytesRead, 0n) > WORTH_COLLECTING_BYTES) setImmediate(() => globalThis.gc?.());
      return staging;
    }
    case 'finish':
      return lastPass.finish(task);
    case 'rewrite':
      return lastPass.rewrite(task);
    case 'close':
      return lastPass.close();
  }
}

for await (const [task] of tasks) {
  try {
    port.postMessage({ result: await perform(task) } satisfies Reply);
  } catch (error) {
    // An error loses its class on the way to another thread.
    if (!(error instanceof TracetabError)) throw error;
    port.postMessage({ failure: { code: error.code, message: messageOf(error) } } satisfies Reply);
  }
}
