// A JSON object too large to hold. Its bytes go to a file, where its long lists stay until they are read.
import { randomUUID } from 'node:crypto';
import { readSync, writeFileSync } from 'node:fs';
import { systemCode } from '../errors.js';
import { PastLimit } from './expansion.js';
import { isObject, type JsonObject, parseData } from './json.js';
import { batchesIn, longList, type Span } from './long-list.js';
import {
  CLOSE_BRACKET,
  COMMA,
  MAX_RECORD_BYTES,
  ObjectScanner,
  OPEN_BRACE,
  OPEN_BRACKET,
  type ScanResult,
} from './object-scanner.js';

/** Parsed, a small value takes many times its text. More than this could use up a thread's memory. */
const MAX_HELD_VALUES = 5e6;

/** Outside strings, only NaN and Infinity have these capitals. */
const NON_FINITE_STARTS = [...Buffer.from('NI')];

interface SpooledList extends Span {
  values: number;
}

/** For each large record, what puts each of its long lists in place. */
const unopened = new WeakMap<JsonObject, ((streamedKeys: readonly string[]) => void)[]>();

/**
 * A large record comes with only the first items of its long lists, which is enough to tell its format. This gives it
 * the rest. Lists with one of `streamedKeys` become a `LongList`, and any other is loaded whole if it is used.
 */
export function openLists(record: JsonObject, streamedKeys: readonly string[] = []): void {
  for (const open of unopened.get(record) ?? []) open(streamedKeys);
}

export class LargeRecord extends ObjectScanner {
  private readonly lists: SpooledList[] = [];
  /** The outermost list that has begun and not ended. */
  private open: (SpooledList & { depth: number; valuesBefore: number }) | null = null;
  private written = 0;
  /** What must be in memory at once is all but the finished items of long lists. */
  private streamedBytes = 0;
  private heldValues = 0;

  /** `fd` is an empty file, which must stay open for as long as the record is used. */
  constructor(
    private readonly fd: number,
    private readonly line: number,
    private readonly longListBytes: number,
  ) {
    super();
  }

  /** Takes the next bytes, up to the end of the record, and says how many of them it took. */
  feed(bytes: Uint8Array): { result: ScanResult; taken: number } {
    const result = this.scan(bytes, -this.written, bytes.length);
    const taken = Math.min(bytes.length, this.length - this.written);
    this.checkPiece(this.length - this.streamedBytes, this.heldValues);
    writeFileSync(this.fd, bytes.subarray(0, taken));
    this.written += taken;
    return { result, taken };
  }

  /** Undefined if any part of it is not JSON. */
  parse(): JsonObject | undefined {
    // Each long list gives way to a marker that no log could have guessed.
    const marked = new Map<unknown, { list: SpooledList; first: unknown[]; length: number }>();
    let outline = '';
    let from = 0;
    for (const list of this.lists) {
      const survey = surveyOf(list);
      if (!survey) return undefined;
      const marker = randomUUID();
      marked.set(marker, { list, ...survey });
      outline += `${this.text(from, list.start)}["${marker}"]`;
      from = list.end;
    }
    const record = parseData(outline + this.text(from, this.written)) as JsonObject | undefined;
    if (!record) return undefined;
    unopened.set(record, []);
    for (const [holder, key, marker] of listsIn(record)) {
      const found = marked.get(marker);
      if (!found) continue;
      holder[key] = found.first;
      const load = () => this.load(found.list);
      const set = <T>(value: T) => Object.defineProperty(holder, key, { value, writable: true })[key];
      unopened.get(record)?.push((streamedKeys) => {
        if (streamedKeys.includes(key)) set(longList(key, found.list, found.length, load));
        else Object.defineProperty(holder, key, { get: () => set(load()), set });
      });
    }
    return record;
  }

  protected override noteToken(byte: number, offset: number, depth: number): void {
    if (this.open && NON_FINITE_STARTS.includes(byte)) this.open.hasNonFinite = true;
    if (byte === COMMA || byte === OPEN_BRACE || byte === OPEN_BRACKET) this.heldValues++;
    if (byte === OPEN_BRACKET)
      this.open ??= {
        fd: this.fd,
        start: offset,
        end: offset,
        values: 0,
        depth: depth + 1,
        valuesBefore: this.heldValues,
      };
    const list = this.open;
    if (depth !== list?.depth || (byte !== COMMA && byte !== CLOSE_BRACKET)) return;
    const isLong = offset - list.start >= this.longListBytes && (byte === COMMA || list.values > 0);
    if (isLong) {
      this.checkPiece(offset - this.streamedBytes, this.heldValues);
      this.streamedBytes += offset + 1 - list.end;
      list.end = offset + 1;
      list.values += this.heldValues - list.valuesBefore;
      this.heldValues = list.valuesBefore;
    }
    if (byte !== CLOSE_BRACKET) return;
    if (isLong) this.lists.push(list);
    this.open = null;
  }

  private load({ start, end, values }: SpooledList): unknown[] {
    this.checkPiece(end - start, values);
    return parseData(this.text(start, end)) as unknown[];
  }

  private checkPiece(bytes: number, values: number): void {
    if (bytes <= MAX_RECORD_BYTES && values <= MAX_HELD_VALUES) return;
    const limit = bytes > MAX_RECORD_BYTES ? `${MAX_RECORD_BYTES / 1e6} MB` : `${MAX_HELD_VALUES / 1e6} million values`;
    throw new PastLimit(
      `the record on line ${this.line} has more than ${limit} in one piece; split it or leave it out`,
    );
  }

  private text(start: number, end: number): string {
    const bytes = Buffer.allocUnsafe(end - start);
    readSync(this.fd, bytes, 0, bytes.length, start);
    return bytes.toString();
  }
}

/** A list's first items and its length, or undefined if it is not JSON. */
function surveyOf(list: Span): { first: unknown[]; length: number } | undefined {
  let [first, length]: [unknown[], number] = [[], 0];
  try {
    for (const batch of batchesIn(list)) {
      if (!length) first = batch;
      length += batch.length;
    }
  } catch (error) {
    if (systemCode(error)) throw error;
    return undefined;
  }
  return { first, length };
}

/** The lists that lie in no other list, each with its first item. */
function* listsIn(holder: JsonObject): Generator<[holder: JsonObject, key: string, first: unknown]> {
  for (const [key, value] of Object.entries(holder)) {
    if (isObject(value)) yield* listsIn(value);
    else if (Array.isArray(value)) yield [holder, key, value[0]];
  }
}
