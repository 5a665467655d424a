import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';
import { messageOf, TracetabError, throwIfAborted } from '../errors.js';
import type { Answers, Cell, Job } from './cells.js';
import { redactionKey } from './key.js';
import type { RedactorOptions } from './redactor.js';

export interface PoolOptions extends RedactorOptions {
  /** The file that a cell's `knownAt` points into. */
  knownFile?: string | undefined;
  threads?: number | undefined;
  signal?: AbortSignal | undefined;
}

const JOB_CHARACTERS = 2 ** 19;
const JOB_CELLS = 8192;
/** A worker has its next job at hand when it ends one. */
const JOBS_AHEAD = 2;

/** Redactors on worker threads, which are started as the work calls for them. */
export class RedactorPool {
  private readonly threads: Piscina;
  private failure: unknown;

  private constructor(private readonly options: PoolOptions) {
    const { secrets, keepPersonal, knownFile, threads = availableParallelism() } = options;
    this.threads = new Piscina({
      filename: new URL('./worker.js', import.meta.url).href,
      workerData: { secrets, keepPersonal, knownFile },
      minThreads: 0,
      maxThreads: threads,
      idleTimeout: Infinity,
      concurrentTasksPerWorker: JOBS_AHEAD,
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 24 },
    }).on('error', (error) => {
      // A thread that could not start has no job to fail.
      this.failure ??= error;
      this.threads.destroy();
    });
  }

  static async use<T>(options: PoolOptions, work: (pool: RedactorPool) => Promise<T>): Promise<T> {
    throwIfAborted(options.signal);
    const pool = new RedactorPool(options);
    const stop = () => pool.threads.destroy();
    options.signal?.addEventListener('abort', stop);
    try {
      return await work(pool);
    } finally {
      options.signal?.removeEventListener('abort', stop);
      await stop();
    }
  }

  /** Calls `visit` for every row, in order, with an answer for each of its cells in which something was found. */
  async run<Task extends keyof Answers, Row>(
    task: Task,
    pieces: AsyncIterable<Row[]>,
    cellsOf: (row: Row) => Cell[],
    visit: (row: Row, answers: (Answers[Task] | undefined)[]) => void,
  ): Promise<void> {
    const pending: (() => Promise<void>)[] = [];
    let rows: [Row, Cell[]][] = [];
    let [characters, cellCount] = [0, 0];
    const send = async () => {
      const sent = rows;
      [rows, characters, cellCount] = [[], 0, 0];
      const reply = this.submit(
        task,
        sent.flatMap(([, cells]) => cells),
      );
      // It may fail before its turn to be awaited comes.
      reply.catch(() => {});
      pending.push(async () => {
        const answers = (await reply) as Map<number, Answers[Task]>;
        let index = 0;
        for (const [row, cells] of sent)
          visit(
            row,
            cells.map(() => answers.get(index++)),
          );
      });
      if (pending.length > this.threads.maxThreads * JOBS_AHEAD) await pending.shift()?.();
    };
    for await (const piece of pieces) {
      for (const row of piece) {
        const cells = cellsOf(row);
        rows.push([row, cells]);
        cellCount += cells.length;
        for (const [text] of cells) characters += text?.length ?? 0;
        if (characters >= JOB_CHARACTERS || cellCount >= JOB_CELLS) await send();
      }
    }
    if (rows.length) await send();
    for (const finish of pending) await finish();
  }

  private submit(task: keyof Answers, cells: Cell[]): Promise<Map<number, unknown>> {
    throwIfAborted(this.options.signal);
    if (this.failure) this.fail(this.failure);
    const job: Job = {
      task,
      key: task === 'redact' ? redactionKey() : undefined,
      texts: cells.map(([text]) => text),
      isJson: new Uint8Array(cells.map(([, isJson]) => Number(isJson))),
      knownAt: new Float64Array(cells.map(([, , knownAt]) => knownAt ?? -1)),
      isMarked: new Uint8Array(cells.map(([, , , isMarked = true]) => Number(isMarked))),
    };
    return this.threads.run(job).catch((error) => this.fail(error));
  }

  private fail(error: unknown): never {
    throwIfAborted(this.options.signal);
    throw new TracetabError('CONVERSION_FAILED', `A redacting thread died: ${messageOf(this.failure ?? error)}`);
  }
}
