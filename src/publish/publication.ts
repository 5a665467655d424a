import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { describeSystemError, TracetabError } from '../errors.js';
import type { Upload } from '../hub/commit.js';
import type { InputSource } from '../inputs/input.js';
import type { ScanOptions, ScanReport } from '../scan/scan.js';

/** What a folder becomes on the Hub. */
export interface Publication {
  /** Of the commit. */
  title: string;
  files: Upload[];
  /** The first is the default. */
  configs: Config[];
  /** Those on the Hub. */
  sources: InputSource[];
  license?: string | undefined;
  /** The card's Markdown about the data, for the repository of that name. */
  describe(id: string): string;
  /** Looks for secrets in all that would be sent. */
  scan(options: ScanOptions): Promise<ScanReport[]>;
}

export interface Config {
  name: string;
  /** The paths of each split. */
  splits: Record<string, string[]>;
  /** The columns, where `datasets` cannot work them out. */
  features?: object[];
}

export function textUpload(path: string, text: string): Upload {
  return { path, text, bytes: Buffer.byteLength(text) };
}

export async function fileUpload(path: string, source: string): Promise<Upload> {
  const { size } = await stat(source).catch((error) => {
    throw new TracetabError('BAD_INPUT', `Cannot read ${source}: ${describeSystemError(error)}.`, { cause: error });
  });
  return { path, source: resolve(source), bytes: size };
}
