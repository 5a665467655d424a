import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { inject } from 'vitest';

export const SAMPLES = resolve('data-samples');

/** All of data-samples/ as a dataset. Tests share it, so they only read it. */
export const samplesDataset = () => join(inject('root'), 'samples');

export const tempFolder = () => mkdtempSync(join(inject('root'), 't-'));

/** A path at which nothing is yet. */
export const newOutput = () => join(tempFolder(), 'out');

/** Records as JSON lines. A string is taken as a line as it is. */
export const jsonl = (records) => records.map((r) => `${typeof r === 'string' ? r : JSON.stringify(r)}\n`).join('');

/** A new folder named `logs` with the given files: text, bytes, a list of records, or one JSON document. */
export function logFolder(files) {
  const folder = join(tempFolder(), 'logs');
  mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      isRaw ? content : Array.isArray(content) ? jsonl(content) : JSON.stringify(content, null, 2),
    );
  }
  return folder;
}
