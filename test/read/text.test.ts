import { expect, test } from 'vitest';
import { decodeText, splitLines } from '../../dist/read/text.js';

const TEXT = 'naïve 🦆';

test.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a mark', Buffer.from(`\ufeff${TEXT}`)],
  ['UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
  ['bytes that are no Buffer', new TextEncoder().encode(TEXT)],
])('decodes %s', (_, bytes) => {
  expect(decodeText(bytes)).toBe(TEXT);
});

test('lines end in LF, CRLF or CR', () => {
  expect(splitLines('a\nb\r\nc\rd\r\re')).toEqual(['a', 'b', 'c', 'd', '', 'e']);
});
