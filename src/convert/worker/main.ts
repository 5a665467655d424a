// A worker thread: decodes whole files into batches.
import { on } from 'node:events';
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { AGENTS } from '../../agents/registry.js';
import { mappedRows } from '../../agents/rows/mapped.js';
import { Catalog } from '../../decode/catalog.js';
import { loadDecoders } from '../shared/decoder-modules.js';
import {
  COUNTER,
  type FileResult,
  type FromWorker,
  MAX_QUEUED_BYTES,
  SPARE_BYTES,
  type ToWorker,
  type WorkerSetup,
} from '../shared/protocol.js';
import { StagingSink } from '../shared/staging.js';
import { decodeFile } from './decode-file.js';

const port = parentPort as MessagePort;
const { settings, scratch, counters, spares } = workerData as WorkerSetup;

// Listening starts before anything is awaited, so that no job is missed.
const jobs = on(port, 'message') as AsyncIterable<[ToWorker]>;
const mapped = settings.map ? [mappedRows(settings.map)] : [];
const catalog = new Catalog([...(await loadDecoders(settings.decoders)), ...mapped, ...AGENTS]);

const sink = new StagingSink({
  content: settings.content,
  agents: settings.agents,
  nextKey: () => Number(Atomics.add(counters, COUNTER.sessions, 1n)),
  allocate: (size) =>
    size > SPARE_BYTES
      ? new ArrayBuffer(size)
      : (receiveMessageOnPort(spares)?.message ?? new ArrayBuffer(SPARE_BYTES)),
  emit(table, batch) {
    Atomics.add(counters, COUNTER.bytesQueued, BigInt(batch.buffer.byteLength));
    post({ kind: 'batch', table, batch }, [batch.buffer]);
    for (;;) {
      const queued = Atomics.load(counters, COUNTER.bytesQueued);
      if (queued <= MAX_QUEUED_BYTES) break;
      Atomics.wait(counters, COUNTER.bytesQueued, queued);
    }
  },
});

function post(message: FromWorker, transfer: ArrayBuffer[] = []): void {
  port.postMessage(message, transfer);
  Atomics.add(counters, COUNTER.messages, 1n);
  Atomics.notify(counters, COUNTER.messages);
}

function onRead(bytes: number): void {
  Atomics.add(counters, COUNTER.bytesRead, BigInt(bytes));
}

for await (const [job] of jobs) {
  if (!job) break;
  const results: FileResult[] = [];
  for (const file of job) results.push(await decodeFile(file, { sink, catalog, scratch, onRead }));
  post({ kind: 'files', results });
}
sink.flush();
post({ kind: 'flushed' });
