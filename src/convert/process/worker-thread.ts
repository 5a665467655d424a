import { Worker } from 'node:worker_threads';
import { isSystemError, messageOf, TracetabError } from '../../errors.js';
import type { Reply, ResultOf, Task, WorkerSetup } from '../shared/protocol.js';

/** A worker, which does its tasks in the order in which they are given. */
export class WorkerThread {
  private readonly worker: Worker;
  private readonly waiting: { resolve(result: never): void; reject(error: unknown): void }[] = [];
  private failure: unknown = null;

  constructor(workerData: WorkerSetup) {
    const options = { workerData, execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 24 } };
    this.worker = new Worker(new URL('../worker/main.js', import.meta.url), options);
    const death = (reason: string) => new TracetabError('CONVERSION_FAILED', `A worker thread died: ${reason}`);
    this.worker.on('error', (error) => this.fail(isSystemError(error) ? error : death(messageOf(error))));
    this.worker.on('exit', (code) => this.fail(death(`it exited with ${code}`)));
    this.worker.on('message', (reply: Reply) => {
      if ('failure' in reply) this.fail(new TracetabError(reply.failure.code, reply.failure.message));
      else this.waiting.shift()?.resolve(reply.result as never);
    });
  }

  run<T extends Task>(task: T): Promise<ResultOf[T['kind']]> {
    return new Promise((resolve, reject) => {
      if (this.failure) return reject(this.failure);
      this.waiting.push({ resolve, reject });
      this.worker.postMessage(task);
    });
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
  }

  private fail(error: unknown): void {
    this.failure ??= error;
    for (const { reject } of this.waiting.splice(0)) reject(this.failure);
  }
}
