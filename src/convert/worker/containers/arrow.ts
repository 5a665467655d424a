import { refuseOwnTable } from '../own-tables.js';
import type { Container } from './container.js';

export const arrow = (isStream: boolean): Container => ({
  // A stream has no magic. It starts with a marker, its schema's padded length, and a small offset into that schema.
  starts: (head) => (isStream ? isStreamStart(Buffer.from(head, 'latin1')) : head.startsWith('ARROW1')),
  async *rows(path, { meter }) {
    const { arrowRows } = await import('../../../read/arrow-rows.js');
    yield* arrowRows(path, isStream, meter, refuseOwnTable);
  },
});

function isStreamStart(head: Buffer): boolean {
  if (head.length < 12 || head.readInt32LE(0) !== -1) return false;
  const [length, root] = [head.readInt32LE(4), head.readInt32LE(8)];
  return length % 8 === 0 && root > 0 && root < Math.min(length, 256);
}
