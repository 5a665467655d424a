import { int, obj } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

/** One message before the model: the log's `seq` for it, and the seqs of the rows that it became. */
interface Node {
  ordinal: number;
  rows: number[];
}

export const isReplacement = (record: JsonObject) => obj(record.surfaceOp).op === 'replace';

/** The harness's ordered list of the messages that the model sees. */
export class Surface {
  private readonly nodes: Node[] = [];

  /** Gives a message its place. Returns the list to put its rows in, and the rows that it hides. */
  place(record: JsonObject, ordinal: number): { rows: number[]; replaces: number[] } {
    const node: Node = { ordinal, rows: [] };
    const op = obj(record.surfaceOp);
    const last = isReplacement(record) ? this.indexOf(op.endSeq ?? op.end) : -1;
    // The range goes by position, since a summary is newer than the messages that follow it. Its start may be cut off.
    const first = last < 0 ? this.nodes.length : Math.max(0, this.indexOf(op.startSeq ?? op.start));
    const hidden = this.nodes.splice(first, Math.max(0, last - first + 1), node);
    return { rows: node.rows, replaces: hidden.flatMap(({ rows }) => rows) };
  }

  private indexOf(value: unknown): number {
    const wanted = int(value);
    return this.nodes.findLastIndex(({ ordinal }) => ordinal === wanted);
  }
}
