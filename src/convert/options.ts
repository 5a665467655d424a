import { availableParallelism } from 'node:os';
import { loadPrices, type PriceList } from '../dataset/price-list.js';
import { COMPRESSIONS, type Compression } from '../duckdb/parquet.js';
import { TracetabError } from '../errors.js';
import type { SourceOptions } from '../inputs/gather.js';
import { shardOf } from './shard.js';
import { loadDecoders, moduleUrl } from './shared/decoder-modules.js';

export interface Progress {
  /** `reading` while logs are decoded, then `resolving` while copies, lineage and totals are worked out. */
  stage: 'reading' | 'resolving';
  files: number;
  totalFiles: number;
  bytes: number;
  /** Null if an input is a pipe. */
  totalBytes: number | null;
  /** Bytes that have come from the Hub, if an input is there. */
  downloadedBytes?: number | undefined;
}

/** How logs are read, whatever becomes of the tables. */
export interface ReadOptions extends SourceOptions {
  /** Keep sessions that were active at or after this time: a `Date`, ISO text, or an age such as `7d`. */
  since?: Date | string | undefined;
  /** Keep sessions that were active before this time. A date without a time includes that whole day, in UTC. */
  until?: Date | string | undefined;
  /** Keep only these agents' sessions. */
  agent?: string | readonly string[] | undefined;
  /** Modules whose default export is a `CustomDecoder`. They are asked before the built-in ones. */
  decoder?: string | URL | readonly (string | URL)[] | undefined;
  /** False leaves the `content` table empty. */
  content?: boolean | undefined;
  /** Prices that add to the built-in ones or override them, or the path of a JSON file that holds them. */
  prices?: PriceList | string | undefined;
  /** Replaces secrets and personal details with placeholders, in every column. */
  redact?: boolean | undefined;
  /** Strings of your own to redact. */
  secrets?: readonly string[] | undefined;
  /** Makes a bad line or an unreadable file fatal. */
  strict?: boolean | undefined;
  threads?: number | undefined;
  /** What DuckDB may use before it spills to disk: bytes, or text such as `2GB`. */
  memory?: number | string | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export interface WriteOptions {
  compression?: Compression | undefined;
  /** Replace an earlier output, once the new one is complete. */
  overwrite?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

export interface ConvertOptions extends ReadOptions, WriteOptions {
  /** Write Arrow IPC files beside the Parquet files. */
  arrow?: boolean | undefined;
  /** If the output holds a dataset, read only new and changed files, and keep the sessions of files that are gone. */
  update?: boolean | undefined;
  /** With `update` or `overwrite`, let go of the sessions that the inputs no longer hold. */
  prune?: boolean | undefined;
  /** Convert only one share of the inputs, to `merge` with the others later: `0/8` to `7/8`. */
  shard?: string | undefined;
}

export type MergeOptions = Pick<ConvertOptions, 'prices' | 'threads' | 'memory' | 'onProgress' | 'arrow' | 'prune'> &
  WriteOptions;

/** The options that decide a dataset's rows, as `tracetab.json` records them. */
export interface RowSettings {
  since: string | null;
  until: string | null;
  agents: string[] | null;
  content: boolean;
  /** The agents of the custom decoders. */
  customAgents: string[];
  prices: PriceList | null;
  redact: boolean;
  shard: string | null;
}

export interface ConvertSettings extends RowSettings {
  /** Never recorded. */
  secrets: string[];
  compression: Compression;
  arrow: boolean;
  strict: boolean;
  decoders: string[];
  threads: number;
  memoryBytes: number;
}

/** What one DuckDB thread needs to finish the resolve step on any amount of data. */
export const BYTES_PER_THREAD = 160 * 2 ** 20;
const DAY_MS = 86_400_000;

export async function settingsOf(options: ConvertOptions): Promise<ConvertSettings> {
  const threads = options.threads ?? availableParallelism();
  if (!Number.isInteger(threads) || threads < 1) throw invalid('threads', threads, 'a whole number from 1');
  const since = options.since === undefined ? null : instantOf('since', options.since, 0);
  const until = options.until === undefined ? null : instantOf('until', options.until, DAY_MS);
  if (since && until && since >= until) throw invalid('until', options.until, `a time after ${since}`);
  if (options.secrets && !options.redact) throw new TracetabError('INVALID_OPTION', '--secrets-file needs --redact.');
  const agents = options.agent === undefined ? null : [...new Set([options.agent].flat())].sort();
  const decoders = [options.decoder ?? []].flat().map(moduleUrl);
  const customAgents = (await loadDecoders(decoders)).flatMap(({ agent }) => agent).sort();
  const known = agents ? [...(await import('../agents/registry.js')).AGENT_NAMES, ...customAgents] : [];
  const unknown = agents?.find((agent) => !known.includes(agent));
  if (unknown !== undefined) throw invalid('agent', unknown, `one of ${known.join(', ')}`);
  return {
    since,
    until,
    agents,
    decoders,
    customAgents,
    content: options.content ?? true,
    prices: options.prices === undefined ? null : await loadPrices(options.prices),
    redact: Boolean(options.redact),
    secrets: [...(options.secrets ?? [])],
    shard: shardOf(options),
    compression: compressionOf(options),
    arrow: options.arrow ?? false,
    strict: options.strict ?? false,
    threads,
    memoryBytes: options.memory === undefined ? Math.max(2, threads) * BYTES_PER_THREAD : bytesOf(options.memory),
  };
}

export function compressionOf({ compression = 'zstd' }: WriteOptions): Compression {
  if (!COMPRESSIONS.includes(compression))
    throw invalid('compression', compression, `one of ${COMPRESSIONS.join(', ')}`);
  return compression;
}

export const AGE = /^(\d{1,5})([hdw])$/;
const AGE_MS: Record<string, number> = { h: DAY_MS / 24, d: DAY_MS, w: 7 * DAY_MS };

function instantOf(name: string, value: Date | string, dayOffset: number): string {
  let ms = value instanceof Date ? value.getTime() : Number.NaN;
  if (typeof value === 'string') {
    const [, count, unit = ''] = AGE.exec(value) ?? [];
    const [, day, clock, zone] = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-]\d\d:\d\d)?)?$/.exec(value) ?? [];
    // `Date.parse` rolls the 31st of February over into March.
    const exists = day && new Date(day).toJSON()?.startsWith(day);
    if (count) ms = Date.now() - Number(count) * (AGE_MS[unit] as number);
    else if (exists) ms = clock ? Date.parse(`${day}T${clock}${zone ?? 'Z'}`) : Date.parse(day) + dayOffset;
  }
  if (Number.isNaN(ms)) throw invalid(name, value, 'a date such as 2026-03-01, an ISO time, or an age such as 7d');
  return new Date(ms).toISOString();
}

function bytesOf(memory: number | string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([kmgt]?)(?:i?b)?$/i.exec(`${memory}`) ?? [];
  const bytes = Math.floor(Number(amount) * 1024 ** (unit ? 'kmgt'.indexOf(unit.toLowerCase()) + 1 : 0));
  if (!(bytes >= 64 * 2 ** 20)) throw invalid('memory', memory, 'a size of at least 64MB, such as 500MB or 4GB');
  return bytes;
}

function invalid(name: string, value: unknown, expected: string): TracetabError {
  return new TracetabError('INVALID_OPTION', `Invalid ${name} "${value}": expected ${expected}.`);
}
