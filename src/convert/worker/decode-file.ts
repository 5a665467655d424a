// Decodes one input file, whatever it turns out to be: a log, a database or a table of rows, or an archive.
// A large file of rows is first cut into pieces, each of which comes back here as a job of its own.
import { closeSync, createReadStream, openSync, rmSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { writeFailure } from '../../dataset/write-failure.js';
import type { Format } from '../../decode/agent.js';
import type { Catalog } from '../../decode/catalog.js';
import { FileDecoder } from '../../decode/file-decoder.js';
import { type BadLine, refusal } from '../../decode/file-report.js';
import { describeSystemError, isSystemError, messageOf } from '../../errors.js';
import type { Piece } from '../../inputs/input.js';
import { tarMembers, zipMembers } from '../../read/archives.js';
import { Checksum } from '../../read/checksum.js';
import { plainName } from '../../read/compressed-names.js';
import { csvRows, findCsv } from '../../read/csv.js';
import { DamagedData, ExpansionMeter, Unusable } from '../../read/expansion.js';
import { binaryKind, isTar, isZip, NotText, unpack } from '../../read/unpack.js';
import type { NumberedFile } from '../shared/protocol.js';
import { type JobResult, MAX_LISTED_BAD_LINES, NOTHING_READ, type PieceJob, resultOf } from '../shared/reading.js';
import { Sidecars, sidecarPath } from '../shared/sidecars.js';
import { containerFor } from './containers/registry.js';
import { fileBytes } from './file-bytes.js';
import { refuseOwnTable } from './own-tables.js';
import { containerOf, firstJobs, nextJobs } from './pieces/cut.js';
import { spoolArchive, spoolBytes } from './spool.js';
import type { StagingSink } from './staging-sink.js';

interface DecodeContext {
  sink: StagingSink;
  catalog: Catalog;
  scratch: string;
  onRead(bytes: number): void;
}

export async function decodeFile(
  { key, file, earlierChecksum }: NumberedFile,
  { sink, catalog, scratch, onRead }: DecodeContext,
): Promise<JobResult> {
  const { piece } = file;
  const sidecars = new Sidecars(file);
  const someBadLines: BadLine[] = [];
  const reading = { ...NOTHING_READ, someBadLines };
  const spools: number[] = [];
  const openSpool = () => {
    const path = join(scratch, `record-${key}-${piece?.start ?? 0}-${spools.length}`);
    const fd = openSync(path, 'w+');
    spools.push(fd);
    rmSync(path);
    return fd;
  };
  // The folders that a download or an archive was put in say nothing of it.
  const place = file.member?.path ?? (file.dataset ? file.name : file.path.replaceAll(sep, '/'));
  const after = piece && { ...piece, format: catalog.formats[piece.format] as Format };
  const decoder = new FileDecoder(
    { name: file.name, path: place, dataset: file.dataset, neighbours: sidecars, catalog, openSpool, after },
    sink,
    (bad) => {
      if (someBadLines.length < MAX_LISTED_BAD_LINES) someBadLines.push(bad);
    },
  );
  const meter = new ExpansionMeter(file.member?.expansion);
  const checksum = new Checksum(earlierChecksum);
  const count = (chunk: Uint8Array) => {
    reading.bytesRead += chunk.length;
    onRead(chunk.length);
  };
  const source = fileBytes(file, (chunk) => {
    checksum.add(chunk);
    count(chunk);
  });
  /** Set if other jobs have work to do on this file too. */
  let pieces: PieceJob[] | null = piece ? [] : null;
  const copy = join(scratch, `copy-${key}`);
  const copies: string[] = [];

  async function companion(suffix: string): Promise<string> {
    const name = sidecars.stored(plainName(basename(file.member?.path ?? file.path)) + suffix);
    sidecars.touch(name);
    const path = sidecarPath(file, name);
    if (name === plainName(name)) return path;
    try {
      const { head, bytes } = await unpack(createReadStream(path), meter);
      const kind = binaryKind(head);
      if (kind) throw new Unusable(`it is ${kind}`);
      copies.push(copy + suffix);
      await spoolBytes(bytes, copy + suffix);
    } catch (error) {
      if (writeFailure(error)) throw error;
      throw new Unusable(`its sidecar ${name}: ${describeSystemError(error)}`);
    }
    return copy + suffix;
  }

  function noteChecksum(): void {
    reading.checksum = `${checksum}`;
    reading.hasOnlyGrown = checksum.hasGrownFromEarlier;
  }

  function contextAt(path: string) {
    const use = (other: string) => void sidecars.touch(relative(dirname(path), other).replaceAll(sep, '/'));
    return { catalog, meter, scratch, use, companion };
  }

  async function readPiece(piece: Piece): Promise<void> {
    if (piece.task === 'cut') pieces = await nextJobs(file, piece, contextAt(file.path));
    else if (piece.task === 'sum') {
      for await (const chunk of fileBytes(file, undefined, piece)) checksum.add(chunk);
      noteChecksum();
    } else {
      const container = await containerOf(file);
      if (container) await decoder.decodeRows(container.rows(file.path, contextAt(file.path), piece));
      else {
        const bytes = fileBytes(file, count, piece);
        for await (const _ of decoder.decodeUnpacked({ head: '', bytes, wasWrapped: false }));
      }
      reading.tally = decoder.tally();
    }
  }

  async function readWhole(): Promise<void> {
    const unpacked = await unpack(source, meter);
    const { head, bytes, wasWrapped } = unpacked;
    const container = containerFor(head);
    if (!container && !isZip(head) && !isTar(head)) {
      const [csv, text] = await findCsv(head, bytes);
      if (csv) await decoder.decodeRows(csvRows(text, csv, refuseOwnTable));
      else for await (const _ of decoder.decodeUnpacked({ ...unpacked, bytes: text }));
      noteChecksum();
      reading.tally = decoder.tally();
      return;
    }
    // ZIP files and containers of rows are read by seeking, so one that is compressed or piped is first copied to disk.
    const isCopied = !isTar(head) && (wasWrapped || file.bytes === null);
    if (isCopied) {
      copies.push(copy);
      await spoolBytes(bytes, copy);
    }
    const path = isCopied ? copy : file.path;
    if (!isTar(head) && !isCopied) meter.read = file.bytes ?? 0;
    if (container) {
      await decoder.decodeRows(container.rows(path, contextAt(path)));
      reading.tally = decoder.tally();
      return;
    }
    const entries = isZip(head) ? zipMembers(path, meter) : tarMembers(bytes);
    const { members, damage } = await spoolArchive(file, entries, join(scratch, `archive-${key}`), meter);
    reading.members = members;
    if (damage) reading.refusal = refusal('failed', damage);
    else if (!members.length) reading.refusal = refusal('skipped', 'an empty archive');
  }

  sink.startFile(key, file);
  try {
    // What cannot be cut is all in part 0.
    pieces ??= (await firstJobs(file, contextAt(file.path))) ?? (file.part?.index ? [] : null);
    if (piece) await readPiece(piece);
    else if (!pieces) await readWhole();
  } catch (error) {
    // The scratch folder is on the output's disk, so this is no fault of the input.
    if (writeFailure(error)) throw error;
    reading.refusal =
      error instanceof NotText
        ? refusal('skipped', `not a log: ${error.message}`)
        : refusal('failed', reasonFor(error, decoder.line));
  } finally {
    await source.return(undefined);
    for (const fd of spools) closeSync(fd);
    for (const path of copies) rmSync(path, { force: true });
  }
  // Progress also counts what was passed over.
  if (!pieces || piece?.task === 'decode') onRead(Math.max(0, (file.bytes ?? 0) - reading.bytesRead));
  reading.sessions = sink.sessionsOfFile;
  reading.sidecarProblems = sidecars.problems;
  reading.dependencies = sidecars.dependencies;
  if (!pieces) return resultOf(key, reading);
  return { ...resultOf(key, NOTHING_READ), reading: { ...reading, start: piece?.start ?? 0 }, pieces };
}

function reasonFor(error: unknown, line: number): string {
  if (error instanceof DamagedData || error instanceof Unusable) return error.message;
  if (isSystemError(error)) return describeSystemError(error);
  return `line ${line}: the decoder failed (${messageOf(error)})`;
}
