import type { Session } from '../../decode/session.js';

/** A prompt, command, compaction or response, with everything that trails it. */
export interface LineGroup {
  first: number;
  last: number | null;
}

/**
 * Maps the log's tree of lines, linked by `parentUuid`, onto a chain of events. The results of parallel calls are
 * siblings in that tree, though the model saw them all. So a line's parent only selects a group, and the line joins its end.
 */
export class Chain {
  private readonly groups = new Map<unknown, LineGroup>();
  private group: LineGroup = { first: 0, last: null };
  /** The latest line, if the log has had it before. */
  private repeated: unknown;

  constructor(private readonly session: Session) {}

  groupOf(uuid: unknown): LineGroup | undefined {
    return this.groups.get(uuid);
  }

  /** Null is a root. A line whose parent is missing goes on from the line before it. */
  follow(parent: unknown): void {
    const named = parent === this.repeated ? undefined : this.groups.get(parent);
    this.repeated = undefined;
    this.join(parent === null ? { first: this.session.length, last: null } : (named ?? this.group));
  }

  /**
   * Claude Code can write old lines again, and then hangs the next new one under the last of them. Nobody went back:
   * the conversation goes on from where it was.
   */
  repeat(uuid: unknown): void {
    this.repeated = uuid;
    this.join(this.group);
  }

  join(group: LineGroup): void {
    this.group = group;
    this.session.head = group.last;
  }

  /** Makes the next event the start of a group. */
  begin(): LineGroup {
    this.group.last = this.session.head;
    this.group = { first: this.session.length, last: this.session.head };
    return this.group;
  }

  /** Ends the line `uuid`, once its events have been added. */
  settle(uuid: string | null): void {
    this.group.last = this.session.head;
    if (uuid) this.groups.set(uuid, this.group);
  }
}
