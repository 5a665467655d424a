import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { describeSystemError, TracetabError } from '../errors.js';
import { decodeText, splitLines } from '../read/text.js';
import { STDIN } from './discover.js';

/** The inputs in a file of one per line. `#` begins a comment at the start of a line or after a space. */
export async function readInputList(path: string, signal?: AbortSignal): Promise<string[]> {
  const stream = path === STDIN ? process.stdin : createReadStream(path);
  signal?.addEventListener('abort', () => stream.destroy(), { once: true });
  const bytes = await buffer(stream).catch((error) => {
    throw new TracetabError('INPUT_NOT_FOUND', `${path}: ${describeSystemError(error)}.`, { cause: error });
  });
  const inputs = splitLines(decodeText(bytes)).map((line) => line.replace(/(?:^|\s)#.*/s, '').trim());
  if (inputs.some(Boolean)) return inputs.filter(Boolean);
  throw new TracetabError('INPUT_NOT_FOUND', `${path === STDIN ? 'Standard input' : path} names no input.`);
}
