// DuckDB sorts in blocks of a fixed number of rows, so sorting the text itself runs out of memory when rows are long.
// Instead the text is copied to a scratch file as it comes, and DuckDB sorts only where each session's part lies.

import { type FileHandle, open } from 'node:fs/promises';
import { literal } from '../../duckdb/text.js';
import type { Exporter } from '../exporter.js';
import { type Lines, readLines, withLines } from '../output/lines.js';
import type { Texts } from './event.js';

/** A stretch of the scratch file that belongs to one session. */
export type Span = [start: number, length: number];

const FILE = 'texts.bin';
const COLUMNS = ['content_text', 'thinking', 'tool_input', 'details'] as const;
const BLOCK_BYTES = 2 ** 22;
const LONGEST_HEADER = 128;

/** A record is a line of numbers, which are empty for NULL, and then the texts whose lengths it ends with. */
const RECORD = `concat(
  key, ' ', seq, ' ', n_images, ' ', n_attachments, ' ',
  ${COLUMNS.map((column) => `strlen(${column})`).join(", ' ', ")}, chr(10), ${COLUMNS}
)`;

/** The numbers of the record at `start`, where its texts begin, and where they end. */
function headerAt(bytes: Buffer, start: number) {
  const numbers: (number | null)[] = [];
  let at = start;
  for (let number: number | null = null; bytes[at - 1] !== 0x0a || at === start; at++) {
    const digit = (bytes[at] as number) - 0x30;
    if (digit < 0) numbers.push(number);
    number = digit < 0 ? null : (number ?? 0) * 10 + digit;
  }
  const [key, seq, n_images = null, n_attachments = null, ...lengths] = numbers as [
    number,
    number,
    ...(number | null)[],
  ];
  const end = lengths.reduce<number>((sum, length) => sum + (length ?? 0), at);
  return { key, seq, n_images, n_attachments, lengths, body: at, end };
}

/** Copies the text of the sessions in `wanted`, and makes the table `runs`. Without `allDetails`, only the details that examples show are. */
export async function copyTexts(exporter: Exporter, wanted: string, allDetails: boolean): Promise<void> {
  const isShown = `starts_with(details, '{"tools"')
    OR (${exporter.settings.calls === 'text'} AND starts_with(details, '{"written"'))`;
  await exporter.run(`
    CREATE TABLE text_keys AS SELECT session_id, row_number() OVER () AS key FROM (${wanted});
    COPY (
      SELECT encode(${RECORD})
      FROM (SELECT * REPLACE (CASE WHEN ${allDetails} OR ${isShown} THEN details END AS details) FROM content)
      JOIN text_keys USING (session_id)
    ) TO ${literal(exporter.scratch(FILE))} (FORMAT blob, PRESERVE_ORDER false)`);
  const index = exporter.scratch('runs.jsonl');
  const file = await openTexts(exporter);
  await withLines(index, (lines) => listRuns(exporter, file, lines)).finally(() => file.close());
  const runs = readLines(index, { key: 'BIGINT', run: 'BIGINT[]' });
  await exporter.run(`CREATE TABLE runs AS SELECT session_id, run FROM ${runs} JOIN text_keys USING (key)`);
}

async function listRuns(exporter: Exporter, file: FileHandle, lines: Lines): Promise<void> {
  const { size } = await file.stat();
  const block = Buffer.allocUnsafe(BLOCK_BYTES + LONGEST_HEADER);
  let run = { key: 0, start: 0 };
  const endRun = (end: number) => lines.write(JSON.stringify({ key: run.key, run: [run.start, end - run.start] }));
  for (let position = 0; position < size; ) {
    exporter.throwIfStopped();
    const length = Math.min(block.length, size - position);
    await readFully(file, block.subarray(0, length), position);
    let at = 0;
    while (at < Math.min(length, BLOCK_BYTES)) {
      const { key, end } = headerAt(block, at);
      if (key !== run.key) {
        if (run.key) await endRun(position + at);
        run = { key, start: position + at };
      }
      at = end;
    }
    position += at;
  }
  if (run.key) await endRun(size);
}

export function openTexts(exporter: Exporter): Promise<FileHandle> {
  return open(exporter.scratch(FILE));
}

/** Fills in the text of `events`, which are one session's by their `seq`. */
export async function fillTexts(file: FileHandle, runs: readonly Span[], events: ReadonlyMap<number, Texts>) {
  for (const [start, size] of runs) {
    const bytes = Buffer.allocUnsafe(size);
    await readFully(file, bytes, start);
    for (let next = 0; next < size; ) {
      const { seq, n_images, n_attachments, lengths, body, end } = headerAt(bytes, next);
      const event = events.get(seq);
      next = end;
      if (!event) continue;
      event.n_images = n_images;
      event.n_attachments = n_attachments;
      let at = body;
      for (const [n, column] of COLUMNS.entries()) {
        const length = lengths[n] ?? null;
        event[column] = length === null ? null : bytes.toString('utf8', at, at + length);
        at += length ?? 0;
      }
    }
  }
}

async function readFully(file: FileHandle, bytes: Buffer, position: number): Promise<void> {
  for (let got = 0; got < bytes.length; ) {
    const { bytesRead } = await file.read(bytes, got, bytes.length - got, position + got);
    if (!bytesRead) throw new Error('A scratch file was cut short.');
    got += bytesRead;
  }
}
