import type { Progress } from '../convert/shared/report.js';
import { duration, grouped, size } from '../numbers.js';
import { invocation } from './invocation.js';
import { oneLine, tell } from './terminal.js';

/** Tells the person something in mid-work. It takes the bar's line, and the bar goes on below. */
export function notify(message: string): void {
  tell(`${invocation.stderr.isTTY && process.env.TERM !== 'dumb' ? '\r\x1b[K' : ''}${oneLine(message)}`);
}

/** Runs `work` with a progress bar on standard error, if that is a terminal. */
export async function withProgress<T>(work: (onProgress?: (progress: Progress) => void) => Promise<T>): Promise<T> {
  if (!invocation.stderr.isTTY || process.env.TERM === 'dumb') return work();
  const { SingleBar } = (await import('cli-progress')).default;
  const bar = new SingleBar({
    stream: invocation.stderr,
    format: '{bar} {text}',
    barCompleteChar: '━',
    barIncompleteChar: '┄',
    barsize: 24,
    clearOnComplete: true,
    linewrap: true,
  });
  let started: number | undefined;
  try {
    return await work((progress) => {
      if (started === undefined) bar.start(1, 0, { text: '' });
      started ??= performance.now();
      const text = describe(progress, performance.now() - started).slice(
        0,
        Math.max(0, (invocation.stderr.columns || 80) - 26),
      );
      const bytes = Math.max(progress.bytes, progress.downloadedBytes ?? 0);
      bar.update(progress.totalBytes ? Math.min(1, bytes / progress.totalBytes) : 0, { text });
    });
  } finally {
    bar.stop();
  }
}

function describe(
  { stage, files, totalFiles, bytes, totalBytes, downloadedBytes }: Progress,
  elapsedMs: number,
): string {
  if (stage === 'resolving') return 'resolving copies and writing the tables';
  const parts = [`${grouped(files)}/${grouped(totalFiles)} files`];
  if (downloadedBytes) parts.push(`${size(downloadedBytes)} downloaded`);
  if (bytes && elapsedMs > 200) {
    parts.push(`${size((bytes / elapsedMs) * 1000)}/s`);
    const leftMs = totalBytes ? ((totalBytes - bytes) / bytes) * elapsedMs : null;
    if (leftMs === null) parts.push(size(bytes));
    else if (leftMs >= 1000) parts.push(`${duration(leftMs)} left`);
  }
  return parts.join('  ');
}
