// Finds what redaction would hide, and changes nothing.

import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { OpenData } from '../convert/open.js';
import { identifier } from '../duckdb/text.js';
import { invalidValue, readFailure, TracetabError } from '../errors.js';
import { CONTENT_TEXTS, contentCells, textColumns } from '../redact/cells.js';
import { readerOf } from '../redact/learn.js';
import { RedactorPool } from '../redact/pool.js';
import { createRedactor, type RedactOptions, type Redactor } from '../redact/redactor.js';
import { endsWithKeyHeader } from '../redact/shapes.js';
import { type ScanReport, Tally } from './tally.js';

export type { ScanPlace, ScanReport } from './tally.js';

export interface ScanOptions extends RedactOptions {
  /** How many places to list for each kind. The default is 10. All findings are counted. */
  limit?: number | undefined;
  signal?: AbortSignal | undefined;
}

async function scan(
  options: ScanOptions & { threads?: number | undefined },
  work: (pool: RedactorPool, tally: Tally, redactor: Redactor) => Promise<void>,
): Promise<ScanReport> {
  const { limit = 10 } = options;
  if (!(limit >= 0)) throw invalidValue('limit', limit, 'a number from 0');
  const redactor = await createRedactor(options);
  const tally = new Tally(limit);
  await RedactorPool.use(options, (pool) => work(pool, tally, redactor));
  return tally.report(redactor.text);
}

/** Each gives a column's value, then where it is. A value that repeats in a session's events is read once. */
const VALUES = {
  sessions: (column: string) => `SELECT ${column}, session_id, NULL, NULL, 1 FROM sessions`,
  events: (column: string) => `SELECT ${column}, session_id, min(seq), NULL, count(*)::INTEGER FROM events
    WHERE ${column} IS NOT NULL GROUP BY 1, 2`,
  files: (column: string) => `SELECT ${column}, NULL, NULL, source_file, 1 FROM files`,
};
type Text = string | null;
type ScannedValue = [value: Text, session_id: Text, seq: number | null, file: Text, times: number];

export function scanDataset(
  { database, manifest }: Pick<OpenData, 'database' | 'manifest'>,
  options: ScanOptions & { threads?: number | undefined } = {},
): Promise<ScanReport> {
  return scan(options, async (pool, tally, redactor) => {
    const read = readerOf(database, options.signal);
    const sources = manifest.sources.flatMap(Object.values).filter((value) => typeof value === 'string');
    for (const name of [...sources, ...Object.keys(manifest.options.prices ?? {})]) {
      tally.add(
        redactor.find(name).map(({ kind }) => kind),
        { column: 'tracetab.json' },
      );
    }
    for (const table of ['sessions', 'events', 'files'] as const) {
      for (const column of textColumns(table)) {
        const values = read<ScannedValue>(VALUES[table](identifier(column)));
        await pool.run(
          'scan',
          values,
          ([value]) => [[value, column === 'metadata']],
          ([, session_id, seq, file, times], [kinds]) => {
            if (kinds) tally.add(kinds, { column: `${table}.${column}`, session_id, seq, file }, times);
          },
        );
      }
    }
    const query = `SELECT session_id, seq, ${CONTENT_TEXTS} FROM content`;
    const rows = read<[string, number, ...Text[]]>(query);
    await pool.run(
      'scan',
      rows,
      (row) => contentCells(row.slice(2)),
      ([session_id, seq], found) => {
        for (const [index, kinds] of found.entries()) {
          if (kinds) tally.add(kinds, { column: `content.${CONTENT_TEXTS[index]}`, session_id, seq });
        }
      },
    );
  });
}

/** Scans text files of any kind. A line that is JSON is read as JSON. */
export function scanFiles(
  paths: readonly string[],
  options: ScanOptions & { threads?: number | undefined } = {},
): Promise<ScanReport> {
  return scan(options, async (pool, tally) => {
    for (const file of paths) {
      await pool.run(
        'scan',
        linesOf(file),
        ({ text }) => [[text, true]],
        ({ line }, [kinds]) => tally.add(kinds, { file, line }),
      );
    }
  });
}

/** Enough to get past the header fields of a private key to its data. */
const KEY_LINES = 6;

async function* linesOf(path: string): AsyncGenerator<{ text: string; line: number }[]> {
  const input = createReadStream(path);
  let [line, joined, text] = [0, 0, ''];
  try {
    for await (const next of createInterface({ input, crlfDelay: Infinity })) {
      if (next.includes('\0'))
        throw new TracetabError('BAD_INPUT', `${path} is not UTF-8 text, so it cannot be scanned as text.`);
      line++;
      text = joined++ ? `${text}\n${next}` : next;
      const awaitsKey = joined > 1 || (!next.startsWith('{') && endsWithKeyHeader(next));
      if (awaitsKey && joined < KEY_LINES) continue;
      yield [{ text, line: line - joined + 1 }];
      joined = 0;
    }
    if (joined) yield [{ text, line: line - joined + 1 }];
  } catch (error) {
    throw readFailure(path, error);
  } finally {
    input.destroy();
  }
}
