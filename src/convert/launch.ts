import { fork } from 'node:child_process';
import type { Workspace } from '../dataset/output.js';
import { abortError, TracetabError, throwIfAborted } from '../errors.js';
import type { Downloader, InputFile, Rejection } from '../inputs/input.js';
import type { ReadOptions } from './options.js';
import type { Conversion, FromConverter, ToConverter } from './shared/protocol.js';
import type { ConversionReport } from './shared/report.js';
import type { ConvertSettings } from './shared/settings.js';

/** Standard input, output and error, and the channel for messages. */
const FIRST_FREE_FD = 4;

const V8_FLAGS = [
  // Otherwise V8 reserves 10 GB of addresses for each worker's kernel, which a limit such as `ulimit -v` refuses.
  '--disable-wasm-trap-handler',
  // Every core has a worker, so helper threads only take time from them.
  '--single-threaded-gc',
  // A worker holds little, so each few megabytes would set off a full collection.
  '--initial-old-space-size=64',
  // For the one collection that worker/main.ts asks for.
  '--expose-gc',
  // Records come in so many shapes that decoders are compiled again and again. That costs less when less is inlined, and
  // when the compiler waits longer. Later versions of V8 lack the flag for waiting.
  '--max-inlined-bytecode-size=60',
  '--max-inlined-bytecode-size-cumulative=150',
  ...(process.versions.node.startsWith('20.') ? ['--interrupt-budget=300000'] : []),
];

const MALLOC_SETTINGS = {
  // Left to itself, glibc keeps the large buffers of past row groups, which is some 100 MB for each worker.
  MALLOC_MMAP_THRESHOLD_: `${2 * 2 ** 20}`,
  // It then gives back every little that is freed, and fetching that again is slow.
  MALLOC_TRIM_THRESHOLD_: `${16 * 2 ** 20}`,
};

/** A conversion into `space`, with nothing to read unless `parts` gives it. */
export function conversionIn(space: Workspace, settings: ConvertSettings, parts: Partial<Conversion>): Conversion {
  const { folder, scratch } = space;
  return { sources: [], safeguards: {}, files: [], bases: [], update: null, settings, folder, scratch, ...parts };
}

/** Runs a conversion in a process of its own. That process has ended when this settles. */
export async function launch(
  conversion: Conversion,
  { signal, onProgress }: ReadOptions,
  downloader?: Downloader,
): Promise<ConversionReport> {
  throwIfAborted(signal);
  // Open files, such as a shell's `<(...)`, are handed down under new numbers.
  const fds: number[] = [];
  const files = conversion.files.map((file) =>
    file.fd ? { ...file, fd: FIRST_FREE_FD + fds.push(file.fd) - 1 } : file,
  );
  const stdin = files.some((file) => file.fd === 0) ? 'inherit' : 'ignore';
  const child = fork(new URL('./process/main.js', import.meta.url), {
    execArgv: V8_FLAGS,
    env: { ...MALLOC_SETTINGS, ...process.env },
    stdio: [stdin, 'ignore', 'pipe', 'ipc', ...fds],
  });
  const ended = new Promise((resolve) => child.once('close', resolve).once('error', resolve));
  let lastWords = '';
  child.stderr?.on('data', (text) => {
    lastWords = (lastWords + text).slice(-2000);
  });
  const listening = new AbortController();
  const send = (message: ToConverter) => child.send(message, () => {});
  let fetching: Promise<void> | undefined;

  async function fetch(keys: readonly number[]): Promise<void> {
    const wanted = new Map(keys.map((key) => [files[key] as InputFile, key]));
    const arrived = (file: InputFile, rejection?: Rejection) =>
      send({ kind: 'arrived', key: wanted.get(file) as number, file: rejection ? { ...file, rejection } : file });
    await downloader?.fetch([...wanted.keys()], arrived, listening.signal);
  }

  async function notify(message: FromConverter): Promise<void> {
    if (message.kind === 'progress') onProgress?.({ ...message.progress, downloadedBytes: downloader?.downloaded });
    else if (message.kind === 'decoded') downloader?.release?.(files[message.key] as InputFile);
  }

  try {
    return await new Promise<ConversionReport>((resolve, reject) => {
      if (signal?.aborted) reject(abortError(signal));
      signal?.addEventListener('abort', () => reject(abortError(signal)), { signal: listening.signal });
      ended.then((cause) => {
        const how = child.signalCode ? `was killed by ${child.signalCode}` : `ended early (${cause})`;
        reject(new TracetabError('CONVERSION_FAILED', `The converting process ${how}. ${lastWords}`.trim()));
      });
      child.on('message', (message: FromConverter) => {
        if (message.kind === 'done') resolve(message.report);
        else if (message.kind === 'failed') reject(new TracetabError(message.code, message.message));
        else if (message.kind === 'wanted') fetching = fetch(message.keys).catch(reject);
        else notify(message).catch(reject);
      });
      send({ kind: 'convert', conversion: { ...conversion, files } });
    });
  } finally {
    listening.abort();
    child.kill('SIGKILL');
    await Promise.all([ended, fetching]);
  }
}
