import { readFile } from 'node:fs/promises';
import { badOption, describeSystemError, TracetabError } from '../../errors.js';
import { decodeText } from '../../read/text.js';
import { withData } from '../data.js';
import type { ReadFlags, ResultFlags } from '../flags.js';
import { deliverQuery, formatOf } from '../results.js';

export async function run(words: string[], flags: ReadFlags & ResultFlags & { file?: string }): Promise<void> {
  const paths = flags.file ? words : words.slice(0, -1);
  const query = flags.file ? await readQuery(flags.file) : words.at(-1);
  if (!query?.trim() || (!paths.length && !flags.local))
    throw badOption('Give the data and a query, as in: tracetab sql traces "FROM summary"');
  formatOf(flags);
  await withData(paths, flags, async ({ database }) => {
    try {
      await deliverQuery(database, query, flags);
    } catch (error) {
      if (!(error instanceof TracetabError && /^(?:Binder|Catalog) Error/.test(error.message))) throw error;
      throw new TracetabError(error.code, `${error.message}\nRun "tracetab schema" for the tables, views and columns.`);
    }
  });
}

async function readQuery(path: string): Promise<string> {
  try {
    return decodeText(await readFile(path));
  } catch (error) {
    throw new TracetabError('INPUT_NOT_FOUND', `${path}: ${describeSystemError(error)}.`);
  }
}
