import { crc32, deflateRawSync } from 'node:zlib';
import { pack } from 'tar-stream';

/** Little-endian numbers, each given as its size in bytes and its value. */
function numbers(...fields) {
  return Buffer.concat(
    fields.map(([size, value]) => {
      const bytes = Buffer.alloc(size);
      bytes.writeUIntLE(value, 0, size);
      return bytes;
    }),
  );
}

const entriesOf = (members) => (Array.isArray(members) ? members : Object.entries(members));

/** Members are an object of contents by name, or a list of `[name, content, header]`. */
export async function tar(members) {
  const archive = pack();
  for (const [name, content, header] of entriesOf(members)) archive.entry({ name, ...header }, Buffer.from(content));
  archive.finalize();
  const chunks = [];
  for await (const chunk of archive) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** The header can set `method`, `flags`, `mode`, and a false `crc` or `size`. */
export function zip(members) {
  const [body, index] = [[], []];
  let offset = 0;
  for (const [path, content, header = {}] of entriesOf(members)) {
    const [name, plain] = [Buffer.from(path), Buffer.from(content)];
    const { method = 8, flags = 0, mode = 0o100644, crc = crc32(plain), size = plain.length } = header;
    const data = method === 8 ? deflateRawSync(plain) : method === 93 ? zstd(plain) : plain;
    const sizes = numbers([4, crc], [4, data.length], [4, size], [2, name.length], [2, 0]);
    const shared = Buffer.concat([numbers([2, 20], [2, flags], [2, method], [4, 0]), sizes]);
    body.push(Buffer.concat([numbers([4, 0x04034b50]), shared, name, data]));
    index.push(numbers([4, 0x02014b50], [2, 0x314]), shared, numbers([6, 0], [2, 0], [2, mode], [4, offset]), name);
    offset += body.at(-1).length;
  }
  const directory = Buffer.concat(index);
  const end = numbers([4, 0x06054b50], [4, 0], [2, body.length], [2, body.length], [4, directory.length], [4, offset]);
  return Buffer.concat([...body, directory, end, numbers([2, 0])]);
}

const BLOCK_BYTES = 128 * 1024;

function frame(blocks, windowLog) {
  const header = numbers([4, 0xfd2fb528], [1, 0], [1, (windowLog - 10) << 3]);
  const parts = blocks.flatMap(({ type, size, data }, n) => [
    numbers([3, (size << 3) | (type << 1) | (n === blocks.length - 1 ? 1 : 0)]),
    data,
  ]);
  return Buffer.concat([header, ...parts]);
}

/** One zstd frame of stored blocks. Node 20 has no zstd compressor. */
export function zstd(content, windowLog = 17) {
  const bytes = Buffer.from(content);
  const blocks = Array.from({ length: Math.ceil(bytes.length / BLOCK_BYTES) || 1 }, (_, n) => {
    const data = bytes.subarray(n * BLOCK_BYTES, (n + 1) * BLOCK_BYTES);
    return { type: 0, size: data.length, data };
  });
  return frame(blocks, windowLog);
}

/** A zstd frame that holds one character, repeated for at least `bytes`. */
export function zstdRun(character, bytes) {
  const block = { type: 1, size: BLOCK_BYTES, data: Buffer.from(character) };
  return frame(Array(Math.ceil(bytes / BLOCK_BYTES)).fill(block), 17);
}

/** A zstd frame of `text`, spaces up to `distance` bytes, and `text` again as a match. `text` has 3 to 34 bytes. */
export function zstdFarMatch(text, distance) {
  const blocks = [{ type: 0, size: text.length, data: Buffer.from(text) }];
  for (let left = distance - text.length; left > 0; left -= BLOCK_BYTES)
    blocks.push({ type: 1, size: Math.min(left, BLOCK_BYTES), data: Buffer.from(' ') });
  // No literals and one sequence, whose three codes are each given outright. The offset's top bit ends the bit stream.
  const offset = distance + 3;
  const code = Math.floor(Math.log2(offset));
  const data = Buffer.concat([Buffer.from([0, 1, 0x54, 0, code, text.length - 3]), numbers([(code >> 3) + 1, offset])]);
  return frame([...blocks, { type: 2, size: data.length, data }], 27);
}

/** The same members in a tar file from before POSIX, whose headers end at the link's name. */
export async function v7Tar(members) {
  const archive = await tar(members);
  for (let at = 0; at < archive.length; at += 512) {
    const header = archive.subarray(at, at + 512);
    if (header.toString('latin1', 257, 262) !== 'ustar') continue;
    header.fill(0, 257).fill(0, 156, 157).fill(' ', 148, 156);
    const sum = header.reduce((sum, byte) => sum + byte, 0);
    header.write(`${sum.toString(8).padStart(6, '0')}\0`, 148);
  }
  return archive;
}

export const skippableFrame = (bytes) => Buffer.concat([numbers([4, 0x184d2a50], [4, bytes]), Buffer.alloc(bytes, 1)]);
