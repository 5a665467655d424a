import type { DuckDBConnection } from '@duckdb/node-api';
import { Spool } from '../../duckdb/spool.js';
import { TableLoader } from '../../duckdb/table-loader.js';
import type { Conversion } from '../shared/protocol.js';
import { STAGED } from '../shared/staging.js';
import { ContentWriter } from './content-writer.js';
import type { FileQueue } from './file-queue.js';

const CONTENT_RUNS = { key: 'INTEGER', file: 'INTEGER', first_row: 'BIGINT', n_rows: 'BIGINT' } as const;

/** Receives all that the workers decode. Text goes to the files that this returns, and the rest to `staged_*` tables. */
export async function stage(connection: DuckDBConnection, queue: FileQueue, conversion: Conversion): Promise<string[]> {
  const { pool } = queue;
  const loaders = {
    events: await TableLoader.create(connection, 'staged_events', STAGED.events),
    sessions: await TableLoader.create(connection, 'staged_sessions', STAGED.sessions),
    runs: await TableLoader.create(connection, 'content_runs', CONTENT_RUNS),
  };
  const metadata = new Spool(connection, 'staged_metadata', STAGED.metadata, conversion.scratch);
  const content = new ContentWriter(pool, conversion, (run) => loaders.runs.addRow(run));
  const decoding = pool.run({
    file: (result) => queue.decoded(result),
    batch(table, batch) {
      if (table === 'content') return content.add(batch);
      if (table === 'metadata') return metadata.add(batch, () => pool.release(batch));
      loaders[table].addBatch(batch);
      pool.release(batch);
    },
  });
  await content.write(decoding);
  await metadata.finish();
  for (const loader of Object.values(loaders)) loader.close();
  return content.paths;
}
