import type { JsonObject } from '../read/json.js';
import type { Source } from './legacy.js';
import type { Session } from './session.js';

const MAX_WAITING = 1000;

/** Records of an unknown type that come before any session. They wait to become `unknown` events of the next one. */
export class Strays {
  private readonly waiting: { record: JsonObject; line: number }[] = [];

  constructor(private readonly source: Source) {}

  keep(record: JsonObject): void {
    if (this.waiting.length < MAX_WAITING) this.waiting.push({ record, line: this.source.line });
  }

  flushInto(session: Session): void {
    while (this.waiting.length) {
      const { record, line } = this.waiting.shift() as { record: JsonObject; line: number };
      session.stamp = { source_line: line };
      this.source.attempt(line, () => session.addUnknown(record));
    }
  }
}
