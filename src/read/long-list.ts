// A JSON list that stays in a file, and is parsed by stream-json on every pass over it.
import { readSync } from 'node:fs';
import { Assembler } from 'stream-json/core/assembler.js';
import { jsonParser } from 'stream-json/core/parser.js';
import { NonFiniteAsNull } from './non-finite.js';
import { MAX_DEPTH } from './object-scanner.js';

const CHUNK_BYTES = 64 * 1024;

/** Where a list lies in a file, brackets included. */
export interface Span {
  fd: number;
  start: number;
  end: number;
  hasNonFinite?: boolean;
}

/** It can be iterated. `toJSON` gives all its items at once. */
export type LongList = unknown[] & { toJSON(): unknown[] };

/** It passes for an array, so that no check for one skips it. Array methods would find it empty, so they throw. */
export function longList(key: string, span: Span, length: number, load: () => unknown[]): LongList {
  const get = () => {
    throw new Error(`"${key}" is named in longLists, so it can only be iterated`);
  };
  function* items() {
    for (const batch of batchesIn(span)) yield* batch;
  }
  return Object.defineProperties([] as unknown as LongList, {
    0: { get },
    [length - 1]: { get },
    [Symbol.iterator]: { value: items },
    toJSON: { value: load },
  });
}

/** The items that end in each chunk of the list. It throws at the first thing that is not JSON. */
export function* batchesIn({ fd, start, end, hasNonFinite }: Span): Generator<unknown[]> {
  const nonFinite = hasNonFinite ? new NonFiniteAsNull() : null;
  const parse = jsonParser({ streamValues: false, packStrings: false, maxDepth: MAX_DEPTH });
  const [assembler, decoder, bytes] = [new Assembler(), new TextDecoder(), Buffer.allocUnsafe(CHUNK_BYTES)];
  let list: unknown[] | undefined;
  // The parser's own strings are slices that keep their whole chunk alive. Joining them to a space copies them.
  let pieces = [' '];
  let text = '';
  for (let at = start; at < end; at += CHUNK_BYTES) {
    const length = readSync(fd, bytes, 0, Math.min(CHUNK_BYTES, end - at), at);
    const chunk = decoder.decode(bytes.subarray(0, length), { stream: true });
    const tokens = parse(nonFinite?.rewrite(chunk) ?? chunk);
    for (const token of typeof tokens === 'symbol' ? [] : tokens.values) {
      if (token.name === 'stringChunk') pieces.push(token.value);
      else if (token.name === 'endString') {
        assembler.stringValue((text + pieces.join('')).slice(1));
        [text, pieces] = ['', [' ']];
      } else assembler.consume(token);
      list ??= assembler.current as unknown[];
    }
    // A long string comes in a piece for each escape, which would take many times its size.
    text += pieces.splice(0).join('');
    if (list?.length) yield list.splice(0);
  }
  if (!assembler.done) throw new SyntaxError('The list does not end.');
}
