import { join } from 'node:path';
import { newManifest, type StoredDataset } from '../../dataset/manifest.js';
import { writeArrowFile, writeParquetFile } from '../../dataset/table-files.js';
import { DatasetWriter } from '../../dataset/writer.js';
import { Database } from '../../duckdb/database.js';
import { GIVES_MEMORY_BACK, startEngine } from '../../duckdb/engine.js';
import { TABLE_NAMES } from '../../schema/tables.js';
import { gather, resolve } from '../resolve/resolve.js';
import type { Conversion } from '../shared/protocol.js';
import type { ConversionReport, Progress } from '../shared/report.js';
import { BYTES_PER_THREAD } from '../shared/settings.js';
import { readBaseTables } from './base-tables.js';
import type { FileQueue } from './file-queue.js';
import { reportOn } from './make-report.js';
import { stageFiles } from './staged-files.js';
import { filesOfMerge, filesOfSuccession } from './standings.js';
import { UpdatePlan } from './update.js';
import { writeTables } from './write-tables.js';

const PROGRESS_MS = 100;
const SMALL_BYTES = 1e6;

/** Writes a whole dataset into `conversion.folder`. Unless this is an update, `queue` has been started. */
export async function runPipeline(
  conversion: Conversion,
  queue: FileQueue,
  onProgress: (progress: Progress) => void,
): Promise<ConversionReport> {
  const { settings, folder, scratch, flatFile, bases } = conversion;
  const resources = {
    memory_limit: `${settings.memoryBytes}B`,
    threads: Math.max(1, Math.min(settings.threads, Math.floor(settings.memoryBytes / BYTES_PER_THREAD))),
    temp_directory: join(scratch, 'spill'),
    preserve_insertion_order: 'false',
    // The workers' last pass must not come on top of what DuckDB has freed.
    ...GIVES_MEMORY_BACK,
  };
  const engine = await startEngine(resources);
  const { connection } = engine;
  const { update } = conversion;
  const plan = update?.from === 'logs' ? await UpdatePlan.make(connection, conversion) : null;
  if (update) queue.start([...(plan?.stale ?? [])], plan?.earlierChecksumOf);

  onProgress(queue.progress('reading'));
  const ticker = setInterval(() => onProgress(queue.progress('reading')), PROGRESS_MS);
  const stagings = await queue.pool.staged;
  clearInterval(ticker);
  onProgress(queue.progress('resolving'));
  // With so few rows, handing work to other threads takes longer than doing it.
  if (!bases.length && queue.pool.bytesRead < SMALL_BYTES) await connection.run('SET threads = 1');

  const unchanged = async () => ({
    ...(await reportOn(connection, (bases[0] as StoredDataset).paths, conversion, queue)),
    written: false,
  });
  const outcome = plan?.outcome(queue);
  if (update?.from === 'nothing' || outcome?.hasChanges === false) return unchanged();
  const carried = outcome?.carried ?? (await (update ? filesOfSuccession : filesOfMerge)(connection, conversion));
  await stageFiles(connection, queue, carried, outcome?.dropped ?? new Set(), conversion);
  const sources = { stagings, bases: await readBaseTables(connection, conversion), firstBaseKey: queue.pool.keys };
  const gathered = await gather(connection, sources, conversion);
  if (update?.isTrial) return { ...(await unchanged()), pruned: gathered.lostLocally };
  // With bases there is nothing left to hide: redacted datasets are only ever combined with each other.
  const redacts = settings.redact && !bases.length;
  const writer = new DatasetWriter(conversion, settings.compression);
  const { paths } = writer;
  const plainWriter = redacts ? new DatasetWriter({ folder: scratch, scratch }, settings.compression) : writer;
  const resolved = plainWriter.paths;
  await resolve(connection, gathered, conversion);
  await writeTables(connection, sources, queue.pool, plainWriter);
  const report = { ...(await reportOn(connection, resolved, conversion, queue)), pruned: gathered.lost };
  engine.close();

  let manifest = newManifest(conversion.sources, settings, conversion.safeguards);
  if (redacts) {
    const { redactDataset } = await import('../../dataset/redacted-copy.js');
    manifest = await redactDataset({ paths: resolved, manifest }, writer, settings);
  }

  if (flatFile || settings.arrow) {
    const database = await Database.open(paths, resources);
    if (flatFile) await writeParquetFile(database, 'flat', flatFile, settings.compression);
    for (const table of settings.arrow ? TABLE_NAMES : [])
      await writeArrowFile(database, table, join(folder, `${table}.arrow`));
    await database.close();
  }
  await writer.finish(manifest);
  return report;
}
