// Decides which files each worker decodes next.
import type { NumberedFile } from '../shared/protocol.js';

/** Small files travel in groups, and another worker is worth starting only for another group. */
export const JOB_BYTES = 2 * 2 ** 20;
const JOB_FILES = 64;
/** A pipe could hold any amount. */
const UNKNOWN_BYTES = 2 ** 40;

export interface Job {
  files: NumberedFile[];
  bytes: number;
}

/**
 * Jobs on files that came together. Each worker goes through a stretch of them in order, since neighbours are mostly
 * one agent's: a worker then compiles fewer decoders, and its text compresses better.
 */
export class Jobs {
  private readonly left: Set<Job>;
  private bytesLeft: number;
  private readonly bySize: Job[];
  /** By worker. The next job is the last. */
  private readonly stretches: Job[][];

  constructor(
    files: readonly NumberedFile[],
    private readonly threads: number,
  ) {
    const jobs = groupIntoJobs(files);
    this.left = new Set(jobs);
    this.bytesLeft = jobs.reduce((sum, { bytes }) => sum + bytes, 0);
    this.bySize = jobs.toSorted((a, b) => a.bytes - b.bytes);
    this.stretches = [jobs.reverse()];
  }

  get isEmpty(): boolean {
    return this.left.size === 0;
  }

  /** There must be a job left. */
  takeFor(worker: number): Job {
    while (!this.left.has(this.bySize.at(-1) as Job)) this.bySize.pop();
    const largest = this.bySize.at(-1) as Job;
    // A large file that started late would keep one core busy alone.
    const job = largest.bytes * this.threads * 2 > this.bytesLeft ? largest : this.nextOf(worker);
    this.left.delete(job);
    this.bytesLeft -= job.bytes;
    return job;
  }

  private nextOf(worker: number): Job {
    for (;;) {
      const job = this.stretchOf(worker).pop() as Job;
      if (this.left.has(job)) return job;
    }
  }

  /** A worker that has none takes the later half of the longest. */
  private stretchOf(worker: number): Job[] {
    if (this.stretches[worker]?.length) return this.stretches[worker];
    const longest = this.stretches.reduce((a, b) => (b.length > a.length ? b : a));
    this.stretches[worker] = longest.splice(0, Math.ceil(longest.length / 2));
    return this.stretches[worker];
  }
}

function groupIntoJobs(files: readonly NumberedFile[]): Job[] {
  const jobs: Job[] = [];
  let open: Job | undefined;
  for (const file of files) {
    const bytes = file.file.bytes ?? UNKNOWN_BYTES;
    if (bytes >= JOB_BYTES) jobs.push({ files: [file], bytes });
    else if (open && open.bytes + bytes <= JOB_BYTES && open.files.length < JOB_FILES) {
      open.files.push(file);
      open.bytes += bytes;
    } else {
      open = { files: [file], bytes };
      jobs.push(open);
    }
  }
  return jobs;
}
