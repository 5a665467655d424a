import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import type { Batch } from '../../columns/batch.js';
import { messageOf, systemCode, TracetabError } from '../../errors.js';
import {
  COUNTER,
  type FileResult,
  type FromWorker,
  type NumberedFile,
  SPARE_BYTES,
  type ToWorker,
  type WorkerSetup,
} from '../shared/protocol.js';
import type { ConvertSettings } from '../shared/settings.js';
import type { StagedTable } from '../shared/staging.js';

interface PoolHandler {
  /** The batch counts towards `MAX_QUEUED_BYTES` until it is released. */
  batch(table: StagedTable, batch: Batch): void;
  file(result: FileResult): void;
}

/** Small files travel in groups, and another worker is worth starting only for another group. */
const JOB_BYTES = 2 * 2 ** 20;
const JOB_FILES = 64;
/** A worker has its next job at hand when it ends one. */
const JOBS_AHEAD = 2;

interface WorkerState {
  worker: Worker;
  jobs: number;
  bytes: number[];
  isFlushed: boolean;
}

/** Decodes files on worker threads. Workers start as soon as there is work, so that they load while DuckDB does. */
export class WorkerPool {
  private readonly counters = new BigInt64Array(new SharedArrayBuffer(Object.keys(COUNTER).length * 8));
  private readonly workers: WorkerState[] = [];
  private jobs: NumberedFile[][] = [];
  private readonly senders = new WeakMap<Batch, MessagePort>();
  private received = 0n;
  private isEnding = false;
  private handler: PoolHandler | null = null;
  /** What workers sent before there was a handler. */
  private readonly early: (() => void)[] = [];
  private readonly ended: Promise<void>;
  private settle!: { resolve(): void; reject(error: unknown): void };

  constructor(
    private readonly settings: ConvertSettings,
    private readonly scratch: string,
  ) {
    this.ended = new Promise((resolve, reject) => {
      this.settle = { resolve, reject };
    });
    this.ended.catch(() => {});
  }

  get bytesRead(): number {
    return Number(Atomics.load(this.counters, COUNTER.bytesRead));
  }

  add(files: readonly NumberedFile[]): void {
    this.jobs = this.jobs.concat(groupIntoJobs(files));
    this.dispatch();
  }

  /** No more files will come, and all that came are done. */
  end(): void {
    this.isEnding = true;
    for (const { worker } of this.workers) worker.postMessage(null satisfies ToWorker);
    this.checkEnd();
  }

  /** Settles after `end`, once the last batch has been handled. */
  run(handler: PoolHandler): Promise<void> {
    this.handler = handler;
    for (const deliver of this.early.splice(0)) deliver();
    return this.ended;
  }

  release(batch: Batch): void {
    const { buffer } = batch;
    const bytes = buffer.byteLength;
    if (bytes === SPARE_BYTES) this.senders.get(batch)?.postMessage(buffer, [buffer]);
    Atomics.sub(this.counters, COUNTER.bytesQueued, BigInt(bytes));
    Atomics.notify(this.counters, COUNTER.bytesQueued);
  }

  /** Blocks this thread until a worker has sent something new, for `ms` at most. */
  waitForMessage(ms: number): void {
    Atomics.wait(this.counters, COUNTER.messages, this.received, ms);
  }

  private dispatch(): void {
    while (this.jobs.length) {
      if (this.workers.length < this.settings.threads && this.workers.every(({ jobs }) => jobs)) this.startWorker();
      // Nothing is queued behind a large job: another worker may be free sooner.
      const ready = this.workers.filter(
        ({ jobs, bytes }) => !jobs || (jobs < JOBS_AHEAD && (bytes[0] as number) <= 4 * JOB_BYTES),
      );
      const state = ready.sort((a, b) => a.jobs - b.jobs)[0];
      if (!state) return;
      const job = this.jobs.pop() as NumberedFile[];
      state.jobs = state.bytes.push(job.reduce((sum, file) => sum + sizeOfFile(file), 0));
      state.worker.postMessage(job satisfies ToWorker);
    }
  }

  private startWorker(): void {
    const { port1: returns, port2: spares } = new MessageChannel();
    const workerData: WorkerSetup = { settings: this.settings, scratch: this.scratch, counters: this.counters, spares };
    const options = {
      workerData,
      transferList: [spares],
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 24 },
    };
    const state: WorkerState = {
      worker: new Worker(new URL('../worker/main.js', import.meta.url), options),
      jobs: 0,
      bytes: [],
      isFlushed: false,
    };
    this.workers.push(state);
    const died = (reason: string) =>
      this.settle.reject(new TracetabError('CONVERSION_FAILED', `A worker thread died: ${reason}`));
    state.worker.on('error', (error) =>
      error instanceof Error && /^E[A-Z]+$/.test(systemCode(error) ?? '')
        ? this.settle.reject(error)
        : died(messageOf(error)),
    );
    state.worker.on('exit', (code) => state.isFlushed || died(`it exited with ${code}`));
    state.worker.on('message', (message: FromWorker) => {
      this.received++;
      if (message.kind === 'batch') this.senders.set(message.batch, returns);
      if (message.kind === 'files') {
        state.bytes.shift();
        state.jobs--;
        this.dispatch();
      }
      if (this.handler) this.deliver(state, message);
      else this.early.push(() => this.deliver(state, message));
    });
  }

  private deliver(state: WorkerState, message: FromWorker): void {
    try {
      if (message.kind === 'batch') this.handler?.batch(message.table, message.batch);
      else if (message.kind === 'files') for (const result of message.results) this.handler?.file(result);
      else {
        state.isFlushed = true;
        this.checkEnd();
      }
    } catch (error) {
      this.settle.reject(error);
    }
  }

  private checkEnd(): void {
    if (this.isEnding && this.workers.every(({ isFlushed }) => isFlushed)) this.settle.resolve();
  }
}

function sizeOfFile({ file }: NumberedFile): number {
  return file.bytes ?? Number.MAX_SAFE_INTEGER;
}

/** Smallest first, to be taken from the end: a large file that started last would keep one core busy alone. */
function groupIntoJobs(files: readonly NumberedFile[]): NumberedFile[][] {
  const jobs: NumberedFile[][] = [];
  let bytes = Infinity;
  for (const file of files.toSorted((a, b) => sizeOfFile(a) - sizeOfFile(b))) {
    bytes += sizeOfFile(file);
    if (bytes > JOB_BYTES || jobs.at(-1)?.length === JOB_FILES) {
      jobs.push([]);
      bytes = sizeOfFile(file);
    }
    jobs.at(-1)?.push(file);
  }
  return jobs;
}
