import {
  COUNTER,
  type FileResult,
  type FinishTask,
  type NumberedFile,
  type RewriteTask,
  type Written,
} from '../shared/protocol.js';
import type { ConvertSettings } from '../shared/settings.js';
import type { Staging } from '../shared/staged.js';
import { JOB_BYTES, type Job, Jobs } from './jobs.js';
import { WorkerThread } from './worker-thread.js';

/** A worker has its next job at hand when it ends one. */
const JOBS_AHEAD = 2;

interface WorkerState {
  thread: WorkerThread;
  /** The size of each job that it has been given and has not ended. */
  jobs: number[];
}

/** Shares work among worker threads. They start as soon as there is work, so that they load while DuckDB does. */
export class WorkerPool {
  /** What each worker staged. It settles after `end`. */
  readonly staged: Promise<Staging[]>;
  private readonly counters = new BigInt64Array(new SharedArrayBuffer(Object.keys(COUNTER).length * 8));
  private readonly workers: WorkerState[] = [];
  private readonly zstdLock = new Int32Array(new SharedArrayBuffer(4));
  /** The latest go first, so that an archive's members are done before the next is unpacked. */
  private readonly waiting: Jobs[] = [];
  private settle!: { resolve(stagings: Promise<Staging[]>): void; reject(error: unknown): void };

  constructor(
    private readonly settings: ConvertSettings,
    private readonly scratch: string,
    private readonly onDecoded: (result: FileResult) => void,
  ) {
    this.staged = new Promise((resolve, reject) => {
      this.settle = { resolve, reject };
    });
    this.staged.catch(() => {});
  }

  get bytesRead(): number {
    return Number(Atomics.load(this.counters, COUNTER.bytesRead));
  }

  /** How many session keys have been given out. */
  get keys(): number {
    return Number(Atomics.load(this.counters, COUNTER.sessions));
  }

  /** Has at least so many workers running, as far as the settings allow. */
  startWorkers(count: number): void {
    const { settings, scratch, counters, zstdLock, workers } = this;
    while (workers.length < Math.min(count, settings.threads))
      workers.push({
        thread: new WorkerThread({ worker: workers.length, settings, scratch, counters, zstdLock }),
        jobs: [],
      });
  }

  add(files: readonly NumberedFile[]): void {
    if (files.length) this.waiting.push(new Jobs(files, this.settings.threads));
    this.dispatch();
  }

  /** No more files will come, and all that came are done. */
  end(): void {
    this.settle.resolve(Promise.all(this.workers.map(({ thread }) => thread.run({ kind: 'endDecoding' }))));
  }

  /** Has each task done by the next worker that is free, and then stops the workers. */
  async runLastPass(tasks: AsyncIterable<FinishTask | RewriteTask>): Promise<Written[]> {
    return Promise.all(
      this.workers.map(async ({ thread }) => {
        for await (const task of tasks) await thread.run(task);
        const written = await thread.run({ kind: 'close' });
        void thread.stop();
        return written;
      }),
    );
  }

  private dispatch(): void {
    for (let next = this.waiting.at(-1); next; next = this.waiting.at(-1)) {
      if (this.workers.every(({ jobs }) => jobs.length)) this.startWorkers(this.workers.length + 1);
      // Nothing is queued behind a large job: another worker may be free sooner.
      const ready = this.workers.filter(({ jobs }) => jobs.length < JOBS_AHEAD && (jobs[0] ?? 0) <= 4 * JOB_BYTES);
      const worker = ready.sort((a, b) => a.jobs.length - b.jobs.length)[0];
      if (!worker) return;
      this.decode(worker, next.takeFor(this.workers.indexOf(worker))).catch(this.settle.reject);
      if (next.isEmpty) this.waiting.pop();
    }
  }

  private async decode({ thread, jobs }: WorkerState, { files, bytes }: Job): Promise<void> {
    jobs.push(bytes);
    const results = await thread.run({ kind: 'decode', files });
    jobs.shift();
    this.dispatch();
    for (const result of results) this.onDecoded(result);
  }
}
