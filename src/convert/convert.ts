import { isDataset, withDataset } from '../dataset/find.js';
import type { StoredDataset } from '../dataset/manifest.js';
import { replaceFile, replaceFolder, type Workspace } from '../dataset/output.js';
import { TracetabError, throwIfAborted } from '../errors.js';
import { refuseLosingOnlyCopies } from './only-copies.js';
import { type ConvertOptions, settingsOf } from './options.js';
import { convertFound, findInputs, type Run } from './request.js';
import type { ConversionReport } from './shared/report.js';
import { settingsForUpdate } from './update-settings.js';

export function isFlatOutput(output: string): boolean {
  return /\.parquet$/i.test(output);
}

/**
 * Converts files, folders and globs (`-` is standard input) into a dataset in the folder `output`, or into the one
 * flat table if `output` ends in `.parquet`.
 */
export async function convert(
  inputs: string | readonly string[],
  output: string,
  options: ConvertOptions = {},
): Promise<ConversionReport> {
  const { signal, overwrite = false, update = false, prune = false } = options;
  throwIfAborted(signal);
  const asked = await settingsOf(options);
  const isFlat = isFlatOutput(output);
  const refuse = (problem: string) => new TracetabError('INVALID_OPTION', problem);
  if (!output) throw refuse('No output was given.');
  if (isFlat && (asked.arrow || update)) throw refuse(`--${update ? 'update' : 'arrow'} needs a folder as the output.`);
  if (isFlat && asked.shard) throw refuse('--shard needs a folder as the output, so that it can be merged.');
  if (update && overwrite) throw refuse('--update keeps the dataset and --overwrite discards it. Choose one.');
  if (prune && !update && !overwrite) throw refuse('--prune needs --update or --overwrite.');

  const runIn = (space: Workspace): Run => ({ inputs: [inputs].flat(), output, options, settings: asked, space });
  if (isFlat) {
    return replaceFile(output, overwrite, async (flatFile, space) =>
      convertFound(runIn(space), await findInputs(runIn(space), null), null, { flatFile }),
    );
  }
  return replaceFolder(output, overwrite || update, async (space) => {
    const run = runIn(space);
    if (update && isDataset(output))
      return withDataset(output, (base) =>
        convertOnto({ ...run, settings: settingsForUpdate(base, asked, options) }, base),
      );
    if (overwrite && !prune)
      await refuseLosingOnlyCopies(output, space.scratch, { inputs: run.inputs, options, canPrune: true });
    return convertOnto(run, null);
  });
}

async function convertOnto(run: Run, base: StoredDataset | null): Promise<ConversionReport> {
  const found = await findInputs(run, base);
  if (!run.settings.redact) return convertFound(run, found, base);
  return (await import('./redacted.js')).convertRedacted(run, found, base);
}
