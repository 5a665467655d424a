import { int, obj, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

/** A fork writes its copy in one burst, right after its header. */
const BURST_MS = 1000;

/** The creation time inside a UUIDv7, which sorts as text. */
function uuidTime(id: string | null): string | null {
  return id && /^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-/.test(id) ? id.slice(0, 13) : null;
}

/** Finds where the history that a fork copied from its parent ends. Copied records get new times, so those don't tell. */
export class Inheritance {
  /** Whether the evidence so far is weak enough for the parent's own log to overrule it. */
  isGuess: boolean;
  /** `burst`: records that follow each other at once are copies. `turn`: so is this turn, which is older than the fork. */
  private copying: 'no' | 'perhaps' | 'burst' | 'turn';
  /**
   * An upper bound only: migrating an old sub-agent's log sets it to the end of the file, whatever was copied. So the
   * other evidence can end the copy before it.
   */
  private readonly firstOwnOrdinal: number | null;
  private readonly createdAt: string | null;
  /** The turn was converted from another agent's log. */
  private isImported = false;

  constructor(
    header: JsonObject,
    private lastTime: number | null,
  ) {
    this.firstOwnOrdinal = int(header.subagent_history_start_ordinal);
    this.createdAt = uuidTime(str(header.id));
    // With `history_base` the parent's history is referred to, not copied.
    const mayCopy = Boolean(header.forked_from_id) && !obj(header.history_base).thread_id;
    if (this.firstOwnOrdinal === null) this.copying = mayCopy ? 'perhaps' : 'no';
    else this.copying = mayCopy ? 'burst' : 'perhaps';
    this.isGuess = mayCopy;
  }

  /** The parent's header follows the fork's own, which proves a copy. */
  noteCopiedHeader(): void {
    if (this.copying === 'turn') return;
    this.copying = 'burst';
    this.isGuess = true;
  }

  noteTurn(turnId: string | null, followsResponses: boolean): void {
    this.isImported = turnId?.startsWith('external-import-turn-') ?? false;
    const startedAt = uuidTime(turnId);
    if (this.copying === 'no' || !startedAt || !this.createdAt) return;
    if (!followsResponses || this.copying === 'burst') this.isGuess = false;
    this.copying = startedAt < this.createdAt ? 'turn' : 'no';
  }

  noteTurnEnd(): void {
    this.isImported = false;
  }

  isInherited(ordinal: number | null, timestamp: number | null): boolean {
    if (this.copying === 'burst' && timestamp !== null) {
      if (timestamp - (this.lastTime ?? timestamp) >= BURST_MS) this.copying = 'perhaps';
      this.lastTime = Math.max(timestamp, this.lastTime ?? 0);
    }
    if (ordinal !== null && ordinal >= (this.firstOwnOrdinal ?? Infinity)) {
      // A copy that lasts right up to the bound confirms it.
      if (this.isCopying) this.isGuess = false;
      this.copying = 'no';
    }
    return this.isImported || this.isCopying;
  }

  private get isCopying(): boolean {
    return this.copying === 'burst' || this.copying === 'turn';
  }
}
