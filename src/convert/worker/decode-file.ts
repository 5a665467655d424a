// Decodes one input file, whatever it turns out to be: a log, a database or a table of rows, or an archive.
import { closeSync, createReadStream, openSync, rmSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { writeFailure } from '../../dataset/write-failure.js';
import type { Catalog } from '../../decode/catalog.js';
import { FileDecoder } from '../../decode/file-decoder.js';
import { type BadLine, type FileReport, refusal } from '../../decode/file-report.js';
import { describeSystemError, messageOf, systemCode } from '../../errors.js';
import type { InputFile } from '../../inputs/input.js';
import { tarMembers, zipMembers } from '../../read/archives.js';
import { Checksum } from '../../read/checksum.js';
import { plainName } from '../../read/compressed-names.js';
import { csvRows, findCsv } from '../../read/csv.js';
import { DamagedData, ExpansionMeter, Unusable } from '../../read/expansion.js';
import { binaryKind, isTar, isZip, NotText, unpack } from '../../read/unpack.js';
import type { FileResult, NumberedFile } from '../shared/protocol.js';
import { Sidecars, sidecarPath } from '../shared/sidecars.js';
import type { StagingSink } from '../shared/staging.js';
import { containerFor } from './containers/registry.js';
import { fileBytes } from './file-bytes.js';
import { refuseOwnTable } from './own-tables.js';
import { spoolArchive, spoolBytes } from './spool.js';

const MAX_LISTED_BAD_LINES = 10;

interface DecodeContext {
  sink: StagingSink;
  catalog: Catalog;
  scratch: string;
  onRead(bytes: number): void;
}

export async function decodeFile(
  { key, file, earlierChecksum }: NumberedFile,
  { sink, catalog, scratch, onRead }: DecodeContext,
): Promise<FileResult> {
  const sidecars = new Sidecars(file);
  const someBadLines: BadLine[] = [];
  const spools: number[] = [];
  const openSpool = () => {
    const path = join(scratch, `record-${key}-${spools.length}`);
    const fd = openSync(path, 'w+');
    spools.push(fd);
    rmSync(path);
    return fd;
  };
  // The folders that a download or an archive was put in say nothing of it.
  const place = file.member?.path ?? (file.dataset ? file.name : file.path.replaceAll(sep, '/'));
  const decoder = new FileDecoder(
    { name: file.name, path: place, dataset: file.dataset, neighbours: sidecars, catalog, openSpool },
    sink,
    (bad) => {
      if (someBadLines.length < MAX_LISTED_BAD_LINES) someBadLines.push(bad);
    },
  );
  const meter = new ExpansionMeter(file.member?.expansion);
  let bytesRead = 0;
  const checksum = new Checksum(earlierChecksum);
  const source = fileBytes(file, (chunk) => {
    checksum.add(chunk);
    bytesRead += chunk.length;
    onRead(chunk.length);
  });
  let members: InputFile[] = [];
  const copy = join(scratch, `copy-${key}`);
  let isText = false;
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

  async function read(): Promise<FileReport | null> {
    const unpacked = await unpack(source, meter);
    const { head, bytes, wasWrapped } = unpacked;
    const container = containerFor(head);
    if (!container && !isZip(head) && !isTar(head)) {
      const [csv, text] = await findCsv(head, bytes);
      if (csv) await decoder.decodeRows(csvRows(text, csv, refuseOwnTable));
      else for await (const _ of decoder.decodeUnpacked({ ...unpacked, bytes: text }));
      isText = true;
      return decoder.report();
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
      const use = (other: string) => void sidecars.touch(relative(dirname(path), other).replaceAll(sep, '/'));
      await decoder.decodeRows(container.rows(path, { catalog, meter, scratch, use, companion }));
      return decoder.report();
    }
    const entries = isZip(head) ? zipMembers(path, meter) : tarMembers(bytes);
    const spooled = await spoolArchive(file, entries, join(scratch, `archive-${key}`), meter);
    members = spooled.members;
    if (spooled.damage) return refusal('failed', spooled.damage);
    return members.length ? null : refusal('skipped', 'an empty archive');
  }

  sink.file = { key, sessions: 0, subset: file.subset };
  let report: FileReport | null;
  try {
    report = await read();
  } catch (error) {
    // The scratch folder is on the output's disk, so this is no fault of the input.
    if (writeFailure(error)) throw error;
    report =
      error instanceof NotText
        ? refusal('skipped', `not a log: ${error.message}`)
        : refusal('failed', reasonFor(error, decoder.line));
  } finally {
    await source.return(undefined);
    for (const fd of spools) closeSync(fd);
    for (const path of copies) rmSync(path, { force: true });
  }
  if (report?.status === 'converted' && !sink.file.sessions) {
    report = { ...refusal('skipped', 'not one of the agents asked for'), format: report.format };
  }
  if (report?.status === 'converted') {
    // What a sidecar would have added is missing from this log's rows, so it counts against the log's first line.
    const bad = sidecars.problems.map((problem) => ({ line: 1, problem }));
    someBadLines.unshift(...bad.slice(0, MAX_LISTED_BAD_LINES));
    const more = bad.length && report.firstBadLine?.line !== 1 ? 1 : 0;
    report = { ...report, badLines: (report.badLines ?? 0) + more, firstBadLine: bad[0] ?? report.firstBadLine };
  }
  // Progress also counts what was passed over.
  onRead(Math.max(0, (file.bytes ?? 0) - bytesRead));
  const { dependencies } = sidecars;
  return {
    key,
    report,
    bytesRead,
    checksum: isText ? `${checksum}` : null,
    hasOnlyGrown: isText && checksum.hasGrownFromEarlier,
    someBadLines: report?.status === 'converted' ? someBadLines : [],
    dependencies,
    members,
  };
}

function reasonFor(error: unknown, line: number): string {
  if (error instanceof DamagedData || error instanceof Unusable) return error.message;
  if (/^E[A-Z]+$/.test(systemCode(error) ?? '')) return describeSystemError(error);
  return `line ${line}: the decoder failed (${messageOf(error)})`;
}
