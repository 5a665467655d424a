// One file's bytes: resumed where they were cut, and checked against the listing.
import type { Hash } from 'node:crypto';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { renameWhenFree } from '../processes.js';
import { type Entry, hashOf, startHash } from './api.js';
import type { HubClient } from './client.js';
import { timeoutMs } from './environment.js';
import { HubFailure, transient } from './failure.js';
import type { PartialFiles } from './partial-files.js';

interface Transfer {
  entry: Entry;
  address: string;
  target: string;
  partials: PartialFiles;
  /** Told how many more bytes there are, or how many fewer after a restart. */
  onBytes(count: number): void;
}

export async function download(hub: HubClient, { entry, address, target, partials, onBytes }: Transfer): Promise<void> {
  const path = await partials.claim(hashOf(entry));
  const file = await open(path, 'a+');
  const download = new Download(file, entry, onBytes);
  try {
    await download.run(hub, address).finally(() => file.close());
    await renameWhenFree(path, target);
  } catch (error) {
    if (download.length) await partials.pause(hashOf(entry), path);
    else await rm(path, { force: true });
    throw error;
  }
}

class Download {
  length = 0;
  private hash: Hash;

  constructor(
    private readonly file: FileHandle,
    private readonly entry: Entry,
    private readonly onBytes: (count: number) => void,
  ) {
    this.hash = startHash(this.entry);
  }

  async run(hub: HubClient, address: string): Promise<void> {
    if ((await this.file.stat()).size) {
      for await (const chunk of this.file.createReadStream({ start: 0, autoClose: false })) this.count(chunk);
    }
    // Only getting further than ever before counts as progress, or a server that always fails at the same byte would be
    // retried for ever.
    let record = this.length;
    const hasAdvanced = () => {
      const isFurther = this.length > record;
      record = Math.max(record, this.length);
      return isFurther;
    };
    await hub.retrying(() => this.attempt(hub, address), hasAdvanced);
  }

  private async attempt(hub: HubClient, address: string): Promise<void> {
    if (this.length < this.entry.size) await this.receive(hub, address);
    if (this.length < this.entry.size) throw transient('the transfer ends early');
    if (this.length === this.entry.size && this.hash.digest('hex') === hashOf(this.entry)) return;
    await this.restart();
    throw transient('the bytes that arrive are not the ones that the Hub lists. A proxy or mirror may alter them', 0);
  }

  private async receive(hub: HubClient, address: string): Promise<void> {
    const headers = this.length ? { range: `bytes=${this.length}-`, 'accept-encoding': 'identity' } : {};
    const reply = await hub
      .send(address, { headers, timeoutMs: timeoutMs('HF_HUB_DOWNLOAD_TIMEOUT') })
      .catch(async (error) => {
        if (!(error instanceof HubFailure && error.details.status === 416)) throw error;
        await this.restart();
        throw transient('the file is shorter than the Hub lists it', 0);
      });
    if (this.length && reply.status !== 206) await this.restart();
    for await (const chunk of reply.body) {
      await this.file.appendFile(chunk);
      this.count(chunk);
      if (this.length > this.entry.size) return;
    }
  }

  private count(chunk: Buffer): void {
    this.hash.update(chunk);
    this.length += chunk.length;
    this.onBytes(chunk.length);
  }

  private async restart(): Promise<void> {
    await this.file.truncate(0);
    this.onBytes(-this.length);
    this.length = 0;
    this.hash = startHash(this.entry);
  }
}
