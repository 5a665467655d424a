// Downloads under way. Each file's name says who is writing it, so that the next run can go on with an abandoned one.
import { createHash, randomUUID } from 'node:crypto';
import { readdir, rename } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { isAlive } from '../processes.js';

const HOST = createHash('sha1').update(hostname()).digest('hex').slice(0, 8);
const NAME = /^(\w+)\.(?:paused|(\w+)-(\d+)-[\w-]+)\.incomplete$/;

export class PartialFiles {
  private abandoned: Promise<Map<string, string>> | undefined;

  constructor(private readonly folder: string) {}

  /** A path that nobody else writes to. If it exists, it holds what an earlier run got of these bytes. */
  async claim(hash: string): Promise<string> {
    const path = join(this.folder, `${hash}.${HOST}-${process.pid}-${randomUUID()}.incomplete`);
    this.abandoned ??= this.findAbandoned();
    const earlier = (await this.abandoned).get(hash);
    // If two processes claim the same partial file, one rename fails and that process starts from nothing.
    if (earlier) await rename(join(this.folder, earlier), path).catch(() => {});
    return path;
  }

  /** Leaves a claimed file for whoever comes next. */
  async pause(hash: string, path: string): Promise<void> {
    await rename(path, join(this.folder, `${hash}.paused.incomplete`)).catch(() => {});
  }

  private async findAbandoned(): Promise<Map<string, string>> {
    const found = new Map<string, string>();
    for (const name of await readdir(this.folder).catch(() => [])) {
      const [, hash, host, pid] = NAME.exec(name) ?? [];
      if (hash && (!host || (host === HOST && !(await isAlive(Number(pid)))))) found.set(hash, name);
    }
    return found;
  }
}
