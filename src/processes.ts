// Other processes on this machine: whether one that left a lock is still at work, and waiting for one to close a file.
import { readFile, rename } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { systemCode } from './errors.js';

/** Tells a process from a later one with the same id. Empty where the system does not say. */
export async function startTimeOf(pid: number): Promise<string> {
  return (await statusOf(pid))?.started ?? '';
}

export async function isAlive(pid: number, started = ''): Promise<boolean> {
  const status = await statusOf(pid);
  // A restarted container hands out the same ids again, and may never reap a killed process.
  if (status) return !status.isZombie && (!started || status.started === started);
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === 'EPERM';
  }
}

/** Null if there is no such process, or no /proc to tell of it. */
async function statusOf(pid: number): Promise<{ started: string | undefined; isZombie: boolean } | null> {
  const text = await readFile(`/proc/${pid}/stat`, 'latin1').catch(() => null);
  const fields = text?.slice(text.lastIndexOf(')') + 2).split(' ');
  return fields ? { started: fields[19], isZombie: fields[0] === 'Z' } : null;
}

const RENAME_WAITS_MS = [10, 50, 200, 500, 1000, 2000, 4000];

/** Windows refuses to rename what another process has open, and a virus scanner or indexer opens every new file. */
export async function renameWhenFree(from: string, to: string): Promise<void> {
  for (const waitMs of process.platform === 'win32' ? RENAME_WAITS_MS : []) {
    try {
      return await rename(from, to);
    } catch (error) {
      if (!['EPERM', 'EACCES', 'EBUSY'].includes(systemCode(error) ?? '')) throw error;
      await setTimeout(waitMs);
    }
  }
  await rename(from, to);
}
