// What the caller's process, the converting process and its worker threads say to each other.

import type { RowGroup } from '../../columns/parquet/row-groups.js';
import type { Safeguards, StoredDataset } from '../../dataset/manifest.js';
import type { TaggedSource } from '../../dataset/tags.js';
import type { BadLine, FileReport } from '../../decode/file-report.js';
import type { ErrorCode } from '../../errors.js';
import type { InputFile } from '../../inputs/input.js';
import type { ConversionReport, Progress } from './report.js';
import type { ConvertSettings } from './settings.js';
import type { Dependency } from './sidecars.js';
import type { Segment, Staging } from './staged.js';

export interface Conversion {
  /** For the manifest. */
  sources: TaggedSource[];
  safeguards: Safeguards;
  files: InputFile[];
  /** Inputs that are other shards' to convert. */
  elsewhere?: InputFile[];
  /** Datasets whose rows are carried over: the one being updated, or those being merged. */
  bases: StoredDataset[];
  update: Update | null;
  settings: ConvertSettings;
  /** An empty folder for the dataset. It stays empty if an update finds nothing to do. */
  folder: string;
  /** A folder for everything else, which is removed if the caller dies. */
  scratch: string;
  /** Also write the flat table to this file. */
  flatFile?: string;
  /** Finding no session is no error. */
  mayBeEmpty?: boolean;
}

export interface Update {
  /** What is new: files to read, the dataset `bases[1]`, or nothing at all. */
  from: 'logs' | 'dataset' | 'nothing';
  prune: boolean;
  /** Only counts what pruning would lose, and writes nothing. */
  isTrial: boolean;
  /** Repositories that were not listed this time. Their files must not be taken for deleted. */
  unlisted: readonly string[];
  /** The rows must be resolved again even if no file has changed. */
  hasNewSettings: boolean;
  /** The two datasets were redacted differently. */
  hasNewSecrets?: boolean;
}

/** A file with its place in `Conversion.files`. Members of archives are numbered after those. */
export interface NumberedFile {
  key: number;
  file: InputFile;
  /** In an update, the `checksum` that the `files` table has for this name. */
  earlierChecksum?: string | undefined;
}

export type ToConverter = { kind: 'convert'; conversion: Conversion } | ({ kind: 'arrived' } & NumberedFile);

export type FromConverter =
  | { kind: 'progress'; progress: Progress }
  | { kind: 'wanted'; keys: number[] }
  | { kind: 'decoded'; key: number }
  | { kind: 'done'; report: ConversionReport }
  | { kind: 'failed'; code: ErrorCode; message: string };

export interface WorkerSetup {
  /** Its number, from 0. */
  worker: number;
  settings: ConvertSettings;
  scratch: string;
  counters: BigInt64Array<SharedArrayBuffer>;
  zstdLock: Int32Array<SharedArrayBuffer>;
}

/** Places in the shared counters. */
export const COUNTER = { sessions: 0, segments: 1, bytesRead: 2 } as const;

/** The tables that workers write. */
export const ROW_TABLES = ['sessions', 'events', 'content'] as const;
export type RowTable = (typeof ROW_TABLES)[number];

export interface FinishTask {
  kind: 'finish';
  segment: Segment;
  /** JSON: a list of `Verdict`s. */
  verdicts: string;
  canonicalModels: ReadonlyMap<string | null, string>;
}

/** Encodes finished rows again: to drop or rename some, to join short groups, or for another codec. */
export interface RewriteTask {
  kind: 'rewrite';
  table: RowTable;
  /** `edits` is JSON: a list of pairs of a row and its new `session_id`, or null to drop it. */
  groups: { group: RowGroup; edits: string }[];
}

export type Task =
  { kind: 'decode'; files: NumberedFile[] } | { kind: 'endDecoding' } | FinishTask | RewriteTask | { kind: 'close' };

/** The groups of final rows that one worker wrote. */
export type Written = Record<RowTable, RowGroup[]>;

export interface ResultOf {
  decode: FileResult[];
  endDecoding: Staging;
  finish: undefined;
  rewrite: undefined;
  close: Written;
}

export type Reply = { result: unknown } | { failure: { code: ErrorCode; message: string } };

export interface FileResult {
  key: number;
  /** Null for an archive that unpacked well: its members get the reports. */
  report: FileReport | null;
  bytesRead: number;
  /** Null for a database, which is not read from start to end. */
  checksum: string | null;
  /** It begins with the bytes of `earlierChecksum`. */
  hasOnlyGrown: boolean;
  someBadLines: BadLine[];
  dependencies: Dependency[];
  members: InputFile[];
}
