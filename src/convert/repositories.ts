// What a conversion does differently for inputs on the Hub.

import type { FileRow } from '../dataset/file-rows.js';
import type { StoredDataset } from '../dataset/manifest.js';
import { TracetabError } from '../errors.js';
import type { FailedRepository } from '../hub/failure.js';
import { describeFailures } from '../hub/failure.js';
import { compare } from '../inputs/discover.js';
import type { Relisted } from '../inputs/hub/repositories.js';
import type { ConversionReport } from './shared/report.js';

/**
 * A repository is listed again if one of its files failed or was read by another version. If anything else is new, so
 * is one with dropped duplicates or a period, since its dropped sessions may now matter.
 */
export async function relistedInUpdate(base: StoredDataset, prune = false): Promise<Relisted> {
  const all = base.manifest.sources.flatMap(({ dataset }) => dataset ?? []);
  if (prune || !all.length) return { always: all, ifAnythingIsNew: [] };
  const [{ startEngine }, { isOutdated, readFileRows }] = await Promise.all([
    import('../duckdb/engine.js'),
    import('../dataset/file-rows.js'),
  ]);
  const engine = await startEngine({});
  const rows = await readFileRows(engine.connection, base).finally(() => engine.close());
  const having = (test: (row: FileRow) => unknown) => rows.filter(test).flatMap((row) => row.source_dataset ?? []);
  const { since, until } = base.manifest.options;
  return {
    always: having((row) => row.status === 'failed' || isOutdated(row, base)),
    ifAnythingIsNew: (since ?? until) ? all : having((row) => row.n_duplicates),
  };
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
