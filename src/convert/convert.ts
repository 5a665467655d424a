import { isDataset, withDataset } from '../dataset/find.js';
import type { StoredDataset } from '../dataset/manifest.js';
import { replaceFile, replaceFolder, type Workspace } from '../dataset/output.js';
import { badOption, throwIfAborted } from '../errors.js';
import { refuseLosingOnlyCopies } from './only-copies.js';
import { type ConvertOptions, settingsOf } from './options.js';
import { convertAsAsked } from './redacted.js';
import { type ConvertRequest, convertFound, findInputs } from './request.js';
import type { ConversionReport } from './shared/report.js';
import { settingsForUpdate } from './update-settings.js';

export function isFlatOutput(output: string): boolean {
  return /\.parquet$/i.test(output);
}

export async function convert(
  inputs: string | readonly string[],
  output: string,
  options: ConvertOptions = {},
): Promise<ConversionReport> {
  const { signal, overwrite = false, update = false, prune = false } = options;
  throwIfAborted(signal);
  const asked = await settingsOf(options);
  const isFlat = isFlatOutput(output);
  if (!output) throw badOption('No output was given.');
  if (isFlat && (asked.arrow || update))
    throw badOption(`--${update ? 'update' : 'arrow'} needs a folder as the output.`);
  if (isFlat && asked.shard) throw badOption('--shard needs a folder as the output, so that it can be merged.');
  if (update && overwrite) throw badOption('--update keeps the dataset and --overwrite discards it. Choose one.');
  if (prune && !update && !overwrite) throw badOption('--prune needs --update or --overwrite.');

  const requestIn = (space: Workspace): ConvertRequest => ({
    inputs: [inputs].flat(),
    output,
    options,
    settings: asked,
    space,
  });
  if (isFlat) {
    return replaceFile(output, overwrite, async (flatFile, space) =>
      convertFound(requestIn(space), await findInputs(requestIn(space), null), null, { flatFile }),
    );
  }
  return replaceFolder(output, overwrite || update, async (space) => {
    const request = requestIn(space);
    const convertOnto = async (base: StoredDataset | null) => {
      if (base) request.settings = settingsForUpdate(base, asked, options);
      return convertAsAsked(request, await findInputs(request, base), base);
    };
    if (update && isDataset(output)) return withDataset(output, convertOnto);
    if (overwrite && !prune)
      await refuseLosingOnlyCopies(output, space.scratch, { inputs: request.inputs, options, canPrune: true });
    return convertOnto(null);
  });
}
