/** Walks a file's bad lines in step with one session's events, to tell which event comes after each. */
export class BadLineCursor {
  private next: number;
  private hasBegun = false;

  /** `badLines` grows as the file is read. */
  constructor(private readonly badLines: readonly number[]) {
    this.next = badLines.length;
  }

  /** Whether a bad line lies between the last event and one on `line`. */
  advanceTo(line: number): boolean {
    const { badLines } = this;
    // A decoder that holds records back may open a session long after its first line.
    if (!this.hasBegun) while (this.next > 0 && (badLines[this.next - 1] as number) > line) this.next--;
    this.hasBegun = true;
    const from = this.next;
    while (this.next < badLines.length && (badLines[this.next] as number) <= line) this.next++;
    return this.next > from;
  }
}
