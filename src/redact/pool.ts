import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { abortError, messageOf, TracetabError, throwIfAborted } from '../errors.js';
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

interface Lane {
  worker: Worker;
  waiting: { resolve(answers: Map<number, unknown>): void; reject(error: Error): void }[];
}

/** Redactors on worker threads, which are started as the work calls for them. */
export class RedactorPool {
  private readonly lanes: Lane[] = [];
  private readonly threads: number;
  private failure: Error | undefined;
  private readonly onAbort = () => this.fail(abortError(this.options.signal));

  private constructor(private readonly options: PoolOptions) {
    this.threads = options.threads ?? availableParallelism();
  }

  static async use<T>(options: PoolOptions, work: (pool: RedactorPool) => Promise<T>): Promise<T> {
    throwIfAborted(options.signal);
    const pool = new RedactorPool(options);
    options.signal?.addEventListener('abort', pool.onAbort);
    try {
      return await work(pool);
    } finally {
      options.signal?.removeEventListener('abort', pool.onAbort);
      await Promise.all(pool.lanes.map(({ worker }) => worker.terminate()));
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
      if (pending.length > this.threads * JOBS_AHEAD) await pending.shift()?.();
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
    if (this.failure) throw this.failure;
    const [idlest] = this.lanes.toSorted((a, b) => a.waiting.length - b.waiting.length);
    const lane = idlest && (!idlest.waiting.length || this.lanes.length >= this.threads) ? idlest : this.startLane();
    lane.worker.postMessage({
      task,
      key: task === 'redact' ? redactionKey() : undefined,
      texts: cells.map(([text]) => text),
      isJson: new Uint8Array(cells.map(([, isJson]) => Number(isJson))),
      knownAt: new Float64Array(cells.map(([, , knownAt]) => knownAt ?? -1)),
      isMarked: new Uint8Array(cells.map(([, , , isMarked = true]) => Number(isMarked))),
    } satisfies Job);
    return new Promise((resolve, reject) => lane.waiting.push({ resolve, reject }));
  }

  private startLane(): Lane {
    const { secrets, keepPersonal, knownFile } = this.options;
    const worker = new Worker(new URL('./worker.js', import.meta.url), {
      workerData: { secrets, keepPersonal, knownFile },
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 24 },
    });
    const lane: Lane = { worker, waiting: [] };
    worker.on('message', (answers) => lane.waiting.shift()?.resolve(answers));
    worker.on('error', (error) =>
      this.fail(new TracetabError('CONVERSION_FAILED', `A redacting thread died: ${messageOf(error)}`)),
    );
    this.lanes.push(lane);
    return lane;
  }

  private fail(error: Error): void {
    this.failure ??= error;
    for (const { waiting } of this.lanes) for (const { reject } of waiting.splice(0)) reject(error);
  }
}
