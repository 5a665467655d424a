import type { JsonObject } from './json.js';

/** Splits UTF-8 into lines, for a log that is not JSON. Each becomes the record `{ text }`, without its line end. */
export class LineReader {
  lines = 0;
  /** It passes over nothing. */
  readonly skipped = 0;
  private readonly decoder = new TextDecoder();
  private unfinished = '';

  constructor(private readonly onLine: (record: JsonObject, line: number) => void) {}

  push(chunk: Uint8Array): void {
    const [first = '', ...rest] = this.decoder.decode(chunk, { stream: true }).split('\n');
    this.unfinished += first;
    for (const next of rest) {
      this.endLine();
      this.unfinished = next;
    }
  }

  finish(): void {
    this.unfinished += this.decoder.decode();
    if (this.unfinished) this.endLine();
  }

  private endLine(): void {
    const text = this.unfinished.endsWith('\r') ? this.unfinished.slice(0, -1) : this.unfinished;
    this.onLine({ text }, ++this.lines);
  }
}
