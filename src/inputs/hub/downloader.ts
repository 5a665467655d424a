// Downloads a conversion's files, and hands each over as soon as it can be decoded.
import { EventEmitter, once } from 'node:events';
import { rm } from 'node:fs/promises';
import { abortError, throwIfAborted } from '../../errors.js';
import type { Entry } from '../../hub/api.js';
import { type HubClient, withHub } from '../../hub/client.js';
import type { HubOptions } from '../../hub/environment.js';
import type { FailedRepository } from '../../hub/failure.js';
import { HubFailure } from '../../hub/failure.js';
import { inParallel } from '../../hub/parallel.js';
import type { Snapshot } from '../../hub/snapshot.js';
import type { Downloader, InputFile, Rejection } from '../input.js';
import { isSidecar, sessionFolders } from './selection.js';

/** Without the cache, no download begins while this much waits to be decoded. */
const MAX_WAITING_BYTES = 512 * 2 ** 20;
/** After this many files in a row have used up their retries, the repository is given up. */
const MAX_FAILURES_IN_A_ROW = 8;

interface Repository {
  snapshot: Snapshot;
  /** Sidecars are downloaded first, and stay until all logs are decoded. */
  sidecars: Bundle;
  /** Bundles that are whole, and wait for the sidecars. */
  held: Bundle[];
  unfetched: number;
  undecoded: number;
  failuresInARow: number;
  failure?: FailedRepository;
}

/** Files that are announced together and deleted together. Most logs are bundles of one. */
interface Bundle {
  items: Item[];
  unfetched: number;
  undecoded: number;
  hasRoom?: Promise<void>;
}

interface Item {
  file: InputFile;
  entry: Entry;
  repository: Repository;
  bundle: Bundle;
  rejection?: Rejection | undefined;
}

const newBundle = (): Bundle => ({ items: [], unfetched: 0, undecoded: 0 });
const bytesOf = ({ items }: Bundle) => items.reduce((sum, { entry }) => sum + entry.size, 0);

export class HubDownloader implements Downloader {
  downloaded = 0;
  readonly failures: FailedRepository[] = [];
  private readonly items = new Map<InputFile, Item>();
  private readonly room = new EventEmitter();
  private waitingBytes = 0;

  constructor(private readonly options: HubOptions) {}

  add(snapshot: Snapshot, entries: readonly Entry[], inputOf: (entry: Entry) => InputFile): InputFile[] {
    const repository: Repository = {
      snapshot,
      sidecars: newBundle(),
      held: [],
      unfetched: 0,
      undecoded: 0,
      failuresInARow: 0,
    };
    const sessionOf = sessionFolders(entries.map(({ path }) => path));
    const bundles = new Map<string, Bundle>();
    return entries.map((entry) => {
      const file = inputOf(entry);
      if (!file.isRemote) return file;
      const key = sessionOf(entry.path) ?? entry.path;
      const bundle = isSidecar(entry.path) ? repository.sidecars : (bundles.get(key) ?? newBundle());
      if (bundle !== repository.sidecars) bundles.set(key, bundle);
      const item = { file, entry, repository, bundle };
      bundle.items.push(item);
      this.items.set(file, item);
      return file;
    });
  }

  async fetch(
    files: readonly InputFile[],
    arrived: (file: InputFile, rejection?: Rejection) => void,
    signal: AbortSignal,
  ) {
    const wanted = new Set(files.map((file) => this.items.get(file) as Item));
    // An update asks only for changed files, but their sidecars and siblings must be downloaded too.
    const bundles = new Set([...wanted].flatMap(({ repository, bundle }) => [repository.sidecars, bundle]));
    const queue = [...bundles].flatMap(({ items }) => items);
    for (const item of queue) {
      for (const group of [item.repository, item.bundle]) {
        group.unfetched++;
        if (wanted.has(item)) group.undecoded++;
      }
    }

    let fatal: unknown;
    await withHub({ ...this.options, signal }, (hub) =>
      inParallel(queue, async (item) => {
        const { repository, bundle } = item;
        item.rejection = await this.download(hub, item).catch(async (error) => {
          // Closing aborts the other transfers, whose errors must not hide this one.
          fatal ??= error;
          await hub.close();
          throw fatal;
        });
        if (!--repository.unfetched && !repository.failure) await repository.snapshot.remember();
        if (!--bundle.unfetched) repository.held.push(bundle);
        if (repository.sidecars.unfetched) return;
        const ready = repository.held.splice(0).flatMap(({ items }) => items);
        for (const each of ready) if (wanted.has(each)) arrived(each.file, each.rejection);
      }),
    );
  }

  release(file: InputFile): void {
    const { repository, bundle } = this.items.get(file) as Item;
    if (repository.snapshot.isCached) return;
    // What cannot be removed now goes with the conversion's scratch folder.
    const remove = ({ items }: Bundle) => Promise.allSettled(items.map((item) => rm(item.file.path)));
    if (!--repository.undecoded) remove(repository.sidecars);
    if (--bundle.undecoded || bundle === repository.sidecars) return;
    remove(bundle).then(() => {
      this.waitingBytes -= bytesOf(bundle);
      this.room.emit('freed');
    });
  }

  private async download(hub: HubClient, item: Item): Promise<Rejection | undefined> {
    const { repository, bundle, entry } = item;
    throwIfAborted(hub.closed);
    if (!repository.snapshot.isCached && bundle !== repository.sidecars) {
      bundle.hasRoom ??= this.reserve(bytesOf(bundle), hub.closed);
      await bundle.hasRoom;
    }
    if (repository.failure) return { status: 'failed', reason: repository.failure.message };
    try {
      await repository.snapshot.fetch(hub, entry, (count) => {
        this.downloaded += count;
      });
      repository.failuresInARow = 0;
      return undefined;
    } catch (error) {
      if (!(error instanceof HubFailure)) throw error;
      return { status: 'failed', reason: this.giveUpIfHopeless(repository, error)?.message ?? error.message };
    }
  }

  private async reserve(bytes: number, signal: AbortSignal): Promise<void> {
    while (this.waitingBytes && this.waitingBytes + bytes > MAX_WAITING_BYTES) {
      await once(this.room, 'freed', { signal }).catch(() => Promise.reject(abortError(signal)));
    }
    this.waitingBytes += bytes;
  }

  private giveUpIfHopeless(repository: Repository, { code, message, details }: HubFailure) {
    const isOfOneFile =
      code === 'HUB_FAILED' && (!details.isTransient || ++repository.failuresInARow < MAX_FAILURES_IN_A_ROW);
    if (!isOfOneFile && !repository.failure) {
      repository.failure = { id: repository.snapshot.name.id, code, message };
      this.failures.push(repository.failure);
    }
    return repository.failure;
  }
}
