import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromIPC } from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { tracetab } from '../support/cli';
import { useSamples } from '../support/datasets';
import { samplesDataset, tempFolder } from '../support/files';

const dataset = useSamples();

async function written(query, name, ...flags) {
  const path = join(tempFolder(), name);
  return { path, ...(await tracetab(['sql', samplesDataset(), query, '-o', path, ...flags])) };
}

describe('sql -o', () => {
  test.each([
    ['a.arrow', 5000, []],
    ['a.ARROW', 0, []],
    ['a.bin', 1, ['--format', 'arrow']],
  ])('writes Arrow to %s, with %d rows', async (name, rows, flags) => {
    const { path } = await written(`SELECT range AS n, 'é' AS text FROM range(${rows}) ORDER BY n`, name, ...flags);
    expect(readFileSync(path).toString('latin1', 0, 6)).toBe('ARROW1');
    const table = tableFromIPC(readFileSync(path));
    expect(table.schema.fields.map(String)).toEqual(['n: Int64', 'text: Utf8']);
    expect([...table.getChild('n')]).toEqual(Array.from({ length: rows }, (_, n) => BigInt(n)));
  });

  test.each(['a.xlsx', 'a.csv.gz'])('refuses %s, unless told the format', async (name) => {
    const { path, code, stderr } = await written('SELECT 1 AS n', name);
    expect([code, existsSync(path)]).toEqual([2, false]);
    expect(stderr).toContain('say what to write with --format');
    expect(readFileSync((await written('SELECT 1 AS n', name, '--format', 'csv')).path, 'utf8')).toBe('n\n1\n');
  });

  test('binary formats need a file, and a query', async () => {
    expect((await tracetab(['sql', samplesDataset(), 'SELECT 1', '--format', 'parquet'])).code).toBe(2);
    expect((await tracetab(['schema', '-o', 'a.parquet'])).code).toBe(2);
  });

  test('Parquet keeps names and order, and its columns are optional whatever they hold', async () => {
    const query = `SELECT session_id, 1 AS "a b", range * 7919 % 300000 AS n, random() < 2 AS n, {'k': [1]} AS s
      FROM (FROM sessions LIMIT 1), range(300000) ORDER BY 3 DESC; `;
    const { path } = await written(query, 'a.parquet');
    const schema = await dataset.rows('SELECT name, repetition_type FROM parquet_schema(?) OFFSET 1', [path]);
    expect(schema.map(({ name }) => name).slice(0, 5)).toEqual(['session_id', 'a b', 'n', 'n_1', 's']);
    expect(schema.filter(({ repetition_type }) => repetition_type === 'REQUIRED')).toEqual([]);
    const misplaced = 'FROM read_parquet(?, file_row_number = true) WHERE n + file_row_number <> 299999 LIMIT 1';
    expect(await dataset.rows(misplaced, [path])).toEqual([]);
  });
});
