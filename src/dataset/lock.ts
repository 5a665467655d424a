import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rm, rmdir } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { systemCode, TracetabError } from '../errors.js';
import { isAlive, startTimeOf } from '../processes.js';
import { makeFolders } from './folders.js';

/** The process id, its start time where the system tells it, a random part, and the host. */
const CLAIM = /^(\d+)-(\d*)-[0-9a-f]{8}-(.*)$/;
const ATTEMPTS = 4;

/**
 * Makes a folder of this writer's own inside `work`, and returns it. A writer holds the lock if, once its folder
 * exists, no other living writer has one there. What a dead writer's children still do cannot touch its successor.
 */
export async function takeLock(work: string, target: string): Promise<string> {
  const mine = `${process.pid}-${await startTimeOf(process.pid)}-${randomUUID().slice(0, 8)}-${host()}`;
  for (let attempt = 1; ; attempt++) {
    try {
      await makeFolders(work);
      await mkdir(join(work, mine), { mode: 0o700 });
    } catch (error) {
      // Another writer has just removed `work`.
      if (systemCode(error) === 'ENOENT' && attempt < 2 * ATTEMPTS) continue;
      throw error;
    }
    const others = (await readdir(work)).filter((name) => name !== mine);
    const rival = (await Promise.all(others.map(livingOwner))).find(Boolean);
    if (!rival) {
      await Promise.all(others.map((name) => remove(join(work, name))));
      return join(work, mine);
    }
    await releaseLock(join(work, mine));
    if (attempt >= ATTEMPTS) {
      const advice = `Wait for it, or if it is gone remove ${work}.`;
      throw new TracetabError('OUTPUT_EXISTS', `${target} is being written by ${rival}. ${advice}`);
    }
    // Two that came at once have both stepped back, and one of them will be first.
    await setTimeout(Math.random() * 50 * attempt);
  }
}

export async function releaseLock(claim: string): Promise<void> {
  await remove(claim);
  await rmdir(dirname(claim)).catch(() => {});
}

function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 5 });
}

function host(): string {
  return encodeURIComponent(hostname());
}

async function livingOwner(claim: string): Promise<string | null> {
  const [, pid, started, ownerHost] = CLAIM.exec(claim) ?? [];
  if (!pid) return null;
  if (ownerHost !== host()) return `process ${pid} on ${ownerHost}`;
  return (await isAlive(Number(pid), started)) ? `process ${pid}` : null;
}
