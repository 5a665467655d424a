// Makes the `content` table from the text that was just staged and that of carried datasets. Only the row groups that
// lose or rename rows are encoded again.
import { join } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import { assembleTable, fitsOneFile, isPartSized } from '../../columns/parquet/parts.js';
import { type ParquetFile, type RowGroup, readRowGroups, writeRowGroups } from '../../columns/parquet/row-groups.js';
import { tablePaths } from '../../dataset/manifest.js';
import { copyToParquet, ROW_GROUP_BYTES, readParquet } from '../../duckdb/parquet.js';
import { TableLoader } from '../../duckdb/table-loader.js';
import { selectAs } from '../../duckdb/text.js';
import { layoutOf } from '../../schema/column.js';
import { CONTENT } from '../../schema/tables.js';
import type { Conversion } from '../shared/protocol.js';

const GROUPS = { id: 'INTEGER', file: 'INTEGER', first_row: 'BIGINT' } as const;
const REWRITTEN = { id: 'INTEGER', first_row: 'BIGINT' } as const;

/** Text was written before ids were final. These are the rows whose `session_id` changes; NULL drops the row. */
const STAGED_EDITS = `
  SELECT file, unnest(range(first_row, first_row + n_rows)) AS file_row, session_id
  FROM content_runs LEFT JOIN chosen USING (key)
  WHERE session_id IS NULL OR session_id <> written_id`;

const carriedEdits = (paths: readonly string[], bases: readonly number[], firstFile: number) => `
  SELECT ${firstFile} + file_index, file_row_number, moved.session_id
  FROM ${readParquet(paths)} text
  JOIN (
    SELECT base, earlier_id, chosen.session_id
    FROM (SELECT base, session_id AS earlier_id FROM base_sessions)
    LEFT JOIN carried_sessions USING (base, earlier_id)
    LEFT JOIN chosen USING (key)
    WHERE chosen.session_id IS DISTINCT FROM earlier_id
  ) moved ON earlier_id = text.session_id AND base = [${bases}][file_index::BIGINT + 1]`;

const editsByGroup = (edits: readonly string[]) => `
  CREATE TABLE content_edits AS
  SELECT id, file_row - first_row AS group_row, session_id
  FROM (${edits.join(' UNION ALL ')}) e ASOF JOIN content_groups g ON e.file = g.file AND file_row >= first_row`;

const edited = (path: string) => `
  (
    SELECT text.* REPLACE (coalesce(edit.session_id, text.session_id) AS session_id)
    FROM ${readParquet(path)} text
    LEFT JOIN (SELECT first_row + group_row AS joined_row, session_id FROM content_edits JOIN rewritten_groups USING (id)) edit
      ON joined_row = text.file_row_number
    WHERE joined_row IS NULL OR edit.session_id IS NOT NULL
  )`;

export class ContentAssembly {
  private readonly files: ParquetFile[] = [];
  private nEncoded = 0;

  constructor(
    private readonly connection: DuckDBConnection,
    private readonly conversion: Conversion,
  ) {}

  /** `staged` are the files that `content_runs` numbers. There is at least one. */
  async write(staged: readonly string[]): Promise<void> {
    for (const path of staged) this.files.push(await readRowGroups(path));
    const edits = [STAGED_EDITS, ...(await this.addCarried())];
    const groups = this.files.flatMap((file) => file.groups);
    const drops = await this.findEdits(edits, groups);
    const left = groups.filter((group) => drops.get(group) !== group.rows);

    // Each file ends in a short row group. Joining those keeps daily updates from leaving ever more tiny groups.
    const isLarge = !fitsOneFile(left);
    const tails = this.files
      .filter((file) => !(isLarge && isPartSized(file)) || file.groups.some((group) => drops.has(group)))
      .flatMap((file) => file.groups.slice(-1))
      .filter((group) => !drops.has(group) && group.plainBytes < ROW_GROUP_BYTES / 4);
    const toRewrite = new Set([...left.filter((group) => drops.has(group)), ...tails]);
    const isClean = toRewrite.size === tails.length && tails.length < 2;
    const last = isClean ? tails : await this.rewrite(toRewrite, groups);
    const target = tablePaths(this.conversion.folder).content;
    const untouched = left.filter((group) => !toRewrite.has(group));
    await assembleTable(target, [this.model, ...this.files.slice(1)], [...untouched, ...last]);
  }

  private get model(): ParquetFile {
    return this.files[0] as ParquetFile;
  }

  /** Adds the `content` files of the bases. Returns the query for their rows that change, if there are any files. */
  private async addCarried(): Promise<string[]> {
    const { bases, settings } = this.conversion;
    const firstFile = this.files.length;
    const baseOfFile: number[] = [];
    for (const [base, { paths }] of bases.entries()) {
      for (const path of paths.content) {
        const file = await readRowGroups(path);
        const isAlike =
          file.schema.equals(this.model.schema) &&
          file.groups.every(({ compression }) => compression === settings.compression);
        this.files.push(isAlike ? file : await this.encode(readParquet(path)));
        baseOfFile.push(base);
      }
    }
    const paths = this.files.slice(firstFile).map(({ path }) => path);
    return paths.length ? [carriedEdits(paths, baseOfFile, firstFile)] : [];
  }

  /** Makes `content_edits`. Returns the groups that change, and how many rows each loses. */
  private async findEdits(edits: readonly string[], groups: readonly RowGroup[]): Promise<Map<RowGroup, number>> {
    const table = await TableLoader.create(this.connection, 'content_groups', GROUPS);
    let id = 0;
    for (const [file, { groups }] of this.files.entries())
      for (const { firstRow } of groups) table.addRow({ id: id++, file, first_row: firstRow });
    table.close();
    await this.connection.run(editsByGroup(edits));
    const counts = 'SELECT id, (count(*) - count(session_id))::INTEGER FROM content_edits GROUP BY id';
    const rows = (await this.connection.runAndReadAll(counts)).getRows() as [number, number][];
    return new Map(rows.map(([index, dropped]) => [groups[index] as RowGroup, dropped]));
  }

  private async rewrite(toRewrite: ReadonlySet<RowGroup>, groups: readonly RowGroup[]): Promise<RowGroup[]> {
    const numbered = [...groups.entries()].filter(([, group]) => toRewrite.has(group));
    const table = await TableLoader.create(this.connection, 'rewritten_groups', REWRITTEN);
    let first_row = 0;
    for (const [id, { rows }] of numbered) {
      table.addRow({ id, first_row });
      first_row += rows;
    }
    table.close();
    const path = join(this.conversion.scratch, 'content-to-rewrite.parquet');
    await writeRowGroups(
      path,
      this.model,
      numbered.map(([, group]) => group),
    );
    // The join must stream the text past the edits, and never hold it.
    await this.connection.run("SET disabled_optimizers = 'join_order, build_side_probe_side'");
    const file = await this.encode(edited(path));
    await this.connection.run('RESET disabled_optimizers');
    this.files.push(file);
    return file.groups;
  }

  private async encode(from: string): Promise<ParquetFile> {
    const { scratch, settings } = this.conversion;
    const path = join(scratch, `content-encoded-${this.nEncoded++}.parquet`);
    await this.connection.run(copyToParquet(selectAs(layoutOf(CONTENT), from), path, settings.compression));
    return readRowGroups(path);
  }
}
