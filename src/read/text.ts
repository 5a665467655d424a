import { decode, getBOMEncoding } from 'whatwg-encoding';
import type { Bytes } from './bytes.js';

/** The text of a file: UTF-8, or the UTF-16 that a byte order mark announces. The mark is not part of the text. */
export function decodeText(bytes: Uint8Array): string {
  return decode(bytes, 'UTF-8');
}

/** Lines without their ends, which may be LF, CRLF or CR. */
export function splitLines(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}

/** The encoding that a byte order mark announces, if it is not UTF-8. */
export function foreignEncoding(head: Uint8Array): string | undefined {
  const encoding = getBOMEncoding(head);
  return encoding === null || encoding === 'UTF-8' ? undefined : encoding;
}

/** A stream of text in `encoding`, as UTF-8. */
export async function* toUtf8(bytes: Bytes, encoding: string): Bytes {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) yield Buffer.from(decoder.decode(chunk, { stream: true }));
  yield Buffer.from(decoder.decode());
}
