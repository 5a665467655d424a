// One dataset for each input.

import { basename, join, resolve, sep } from 'node:path';
import { badOption, type ErrorCode, TracetabError } from '../errors.js';
import type { FailedRepository } from '../hub/failure.js';
import { parseHubName } from '../hub/name.js';
import { exists } from '../inputs/discover.js';
import { convert } from './convert.js';
import type { ConvertOptions } from './options.js';
import type { ConversionReport } from './shared/report.js';

interface PlannedDataset {
  /** A repository's id, or a local path. */
  id: string;
  inputs: string[];
  output: string;
}

export type PlannedResult = PlannedDataset & ({ report: ConversionReport } | { failure: FailedRepository });

/** Errors that would stop every other input too. */
const FATAL: ErrorCode[] = ['ABORTED', 'INVALID_OPTION', 'OUTPUT_FAILED'];

/** Gives a folder in `parent` to each repository and each local path. */
export async function planDatasets(inputs: readonly string[], parent: string): Promise<PlannedDataset[]> {
  const datasets = new Map<string, PlannedDataset>();
  for (const input of inputs) {
    const isPath = await exists(input);
    const id = isPath ? input : parseHubName(input)?.id;
    if (!id) throw new TracetabError('INPUT_NOT_FOUND', `${input}: no such file or folder, and not a name on the Hub.`);
    const name = isPath ? basename(resolve(input)) : id.replace('/', '--');
    // Without the separator, a name that ends in `.parquet` would ask for one flat file.
    const output = join(parent, name) + (/\.parquet$/i.test(name) ? sep : '');
    const planned = datasets.get(name.toLowerCase()) ?? { id, inputs: [], output };
    if (planned.id.toLowerCase() !== id.toLowerCase())
      throw badOption(`${planned.id} and ${id} would both go to ${output}. Convert one by itself.`);
    planned.inputs.push(input);
    datasets.set(name.toLowerCase(), planned);
  }
  return [...datasets.values()];
}

/** An output that is already there is updated, so that running the command again does only what is left. */
export async function convertPlanned(planned: PlannedDataset, options: ConvertOptions): Promise<PlannedResult> {
  try {
    const resumed = { update: !options.overwrite, ...options };
    return { ...planned, report: await convert(planned.inputs, planned.output, resumed) };
  } catch (error) {
    return { ...planned, failure: failureOf(planned.id, error, options) };
  }
}

/** Reports an error as one input's failure, or throws it if the other inputs cannot go on. */
export function failureOf(id: string, error: unknown, { strict }: ConvertOptions): FailedRepository {
  if (strict || !(error instanceof TracetabError) || FATAL.includes(error.code)) throw error;
  const message = error.message.startsWith(`${id}: `) ? error.message.slice(id.length + 2) : error.message;
  return { id, code: error.code, message: message.replace(/\s*\n\s*/g, ' ').replace(/\.$/, '') };
}
