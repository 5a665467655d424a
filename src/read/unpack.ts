import { type Bytes, counting, HEAD_BYTES, headOf, peek } from './bytes.js';
import { DamagedData, ExpansionMeter, PastLimit, tooLarge } from './expansion.js';
import { gunzip, gunzipWhole, isGzip } from './gzip.js';
import { decodeText, foreignEncoding, toUtf8 } from './text.js';
import { isZstd, unzstd, unzstdWhole } from './zstd.js';

export { DamagedData };

/** Bytes that are not text. The message says what they are. */
export class NotText extends Error {}

const MAX_LAYERS = 3;

interface Compression {
  starts(head: string): boolean;
  stream(bytes: Bytes): Bytes;
  whole(data: Buffer, maxBytes: number): Iterable<Uint8Array>;
}

const COMPRESSIONS: Compression[] = [
  { starts: isGzip, stream: gunzip, whole: gunzipWhole },
  { starts: isZstd, stream: unzstd, whole: unzstdWhole },
];

const BINARY_KINDS: [magic: string, kind: string][] = [
  ['PAR1', 'a Parquet file'],
  ['ARROW1', 'an Arrow file'],
  ['SQLite f', 'an SQLite database'],
  ['PK\x03\x04', 'a ZIP archive'],
  ['\xfd7zXZ', 'xz data; unpack it first'],
  ['BZh9', 'bzip2 data; unpack it first'],
  ['\x04\x22\x4d\x18', 'LZ4 data; unpack it first'],
  ['7z\xbc\xaf', 'a 7z archive; unpack it first'],
  ['Rar!\x1a', 'a RAR archive; unpack it first'],
  ['\x89PNG', 'an image'],
  ['\xff\xd8\xff', 'an image'],
  ['GIF8', 'an image'],
  ['%PDF', 'a PDF file'],
];

export interface Unpacked {
  /** The first bytes, in Latin-1. */
  head: string;
  bytes: Bytes;
  wasWrapped: boolean;
}

/** What lies inside any gzip, zstd and UTF-16. Content decides, never a file name. */
export async function unpack(source: Bytes, meter = new ExpansionMeter()): Promise<Unpacked> {
  const noteRead = (length: number) => {
    meter.read += length;
  };
  let [head, bytes] = await peek(counting(source, noteRead));
  let layers = 0;
  for (let layer = compressionOf(head); layer; layer = compressionOf(head)) {
    checkLayers(++layers);
    [head, bytes] = await peek(counting(layer.stream(bytes), (length) => meter.produce(length)));
  }
  const encoding = foreignEncoding(Buffer.from(head, 'latin1'));
  if (encoding) [head, bytes] = await peek(toUtf8(bytes, encoding));
  return { head, bytes, wasWrapped: layers > 0 || encoding !== undefined };
}

/** As `unpack`, for a small file and a caller that cannot wait. With `damage`, the bytes are those that came before it. */
export function unpackWhole(stored: Buffer, maxBytes: number): { bytes: Buffer; damage: string | undefined } {
  let [bytes, layers] = [stored, 0];
  let damage: string | undefined;
  for (let layer = compressionOf(headOf(bytes)); layer; layer = compressionOf(headOf(bytes))) {
    checkLayers(++layers);
    const pieces: Uint8Array[] = [];
    let length = 0;
    try {
      for (const piece of layer.whole(bytes, maxBytes)) {
        length += piece.length;
        if (length > maxBytes) throw tooLarge(maxBytes);
        pieces.push(piece);
      }
    } catch (error) {
      if (!(error instanceof DamagedData)) throw error;
      damage ??= error.message;
    }
    bytes = Buffer.concat(pieces);
  }
  return { bytes: foreignEncoding(bytes) ? Buffer.from(decodeText(bytes)) : bytes, damage };
}

/** What a file that starts with `head` is, if it is known not to be text. */
export function binaryKind(head: string): string | undefined {
  return isTar(head) ? 'a tar archive' : BINARY_KINDS.find(([magic]) => head.startsWith(magic))?.[1];
}

export function isTar(head: string): boolean {
  return head.startsWith('ustar\0', 257) || head.startsWith('ustar  ', 257) || hasTarChecksum(head);
}

export function isZip(head: string): boolean {
  return head.startsWith('PK\x03\x04') || head.startsWith('PK\x05\x06');
}

/** Whether a file that starts with `head` can hold more bytes than it has. */
export function canExpand(head: string): boolean {
  return isZip(head) || isTar(head) || compressionOf(head) !== undefined;
}

/** Before POSIX a tar file had no magic. Its first header is known by its checksum, which counts its own field as spaces. */
function hasTarChecksum(head: string): boolean {
  const field = head.slice(148, 156);
  if (head.length < HEAD_BYTES || !/^ *[0-7]+[ \0]+$/.test(field) || !head.includes('\0')) return false;
  const header = Buffer.from(head, 'latin1').fill(' ', 148, 156);
  return header.reduce((sum, byte) => sum + byte, 0) === Number.parseInt(field, 8);
}

function compressionOf(head: string): Compression | undefined {
  return COMPRESSIONS.find(({ starts }) => starts(head));
}

function checkLayers(layers: number): void {
  if (layers > MAX_LAYERS) throw new PastLimit(`it is compressed more than ${MAX_LAYERS} times over; unpack it first`);
}
