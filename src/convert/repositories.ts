// What a conversion does differently for inputs on the Hub.

import type { StoredDataset } from '../dataset/manifest.js';
import { TracetabError } from '../errors.js';
import { describeFailures } from '../hub/failure.js';
import { compare } from '../inputs/discover.js';
import type { NeedsFiles } from '../inputs/hub/repositories.js';
import type { FailedRepository } from '../inputs/input.js';
import type { FileRow } from './process/staged-files.js';
import type { ConversionReport } from './shared/report.js';

/** A failed or outdated file is read again, and a duplicate may have to stand in for a copy that has changed. */
export async function needsOfUpdate(base: StoredDataset | null, prune: boolean): Promise<NeedsFiles> {
  if (!base || prune) return () => true;
  const [{ startEngine }, { isOutdated, readFileRows }] = await Promise.all([
    import('../duckdb/engine.js'),
    import('./process/staged-files.js'),
  ]);
  const engine = await startEngine({});
  try {
    const fileRows = await readFileRows(engine.connection, base);
    const repositoriesOf = (test: (row: FileRow) => unknown) =>
      new Set(fileRows.filter(test).map((row) => row.source_dataset));
    const toRead = repositoriesOf((row) => row.status === 'failed' || isOutdated(row, base));
    const withDuplicates = repositoriesOf((row) => row.n_duplicates);
    const { since, until } = base.manifest.options;
    return (id, isAnythingNew) => toRead.has(id) || (isAnythingNew && (withDuplicates.has(id) || !!(since ?? until)));
  } finally {
    engine.close();
  }
}

/** Adds failed repositories to a conversion's outcome, in place of the files that failed with them. */
export async function withFailures(
  converting: Promise<ConversionReport>,
  failures: readonly FailedRepository[],
): Promise<ConversionReport> {
  const report = await converting.catch((error) => {
    if (!(failures.length && error instanceof TracetabError && error.code === 'NO_SESSIONS')) throw error;
    throw new TracetabError(error.code, [error.message, ...describeFailures(failures)].join('\n'));
  });
  const problems = report.problems.filter(
    ({ file, message }) =>
      !failures.some((failure) => message === failure.message && file.startsWith(`${failure.id}/`)),
  );
  return { ...report, problems, failedRepositories: failures.toSorted((a, b) => compare(a.id, b.id)) };
}
