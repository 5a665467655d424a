// What a scan reports. It holds no value that was found, and its places are redacted themselves.
import { PERSONAL_KINDS } from '../redact/finding.js';

export interface ScanPlace {
  kind: string;
  count: number;
  /** Such as `content.tool_input` or `tracetab.json`; null in a text file. */
  column: string | null;
  session_id: string | null;
  seq: number | null;
  /** The file of a row in `files`, or the text file that was scanned. */
  file: string | null;
  line: number | null;
}

export interface ScanReport {
  /** Findings that may open something: keys, tokens, passwords, and your own strings. */
  secrets: number;
  /** E-mail addresses and user names. */
  personal: number;
  /** Secrets first, then the most frequent. */
  kinds: { kind: string; count: number; places: number }[];
  /** The first places of each kind. */
  places: ScanPlace[];
}

export type FindingPlace = Partial<Omit<ScanPlace, 'kind' | 'count'>>;

const NOWHERE = { column: null, session_id: null, seq: null, file: null, line: null };
const ORDER = ['session_id', 'seq', 'file', 'line', 'column'] as const;

function inOrder(a: ScanPlace, b: ScanPlace): number {
  const key = ORDER.find((each) => a[each] !== b[each]);
  if (!key) return 0;
  const [first, second] = [a[key], b[key]];
  return first === null || (second !== null && first < second) ? -1 : 1;
}

export class Tally {
  private readonly kinds = new Map<string, { count: number; places: number; first: ScanPlace[] }>();

  constructor(private readonly limit: number) {}

  add(found: readonly string[] | undefined, place: FindingPlace, times = 1): void {
    if (!found) return;
    const counts = new Map<string, number>();
    for (const kind of found) counts.set(kind, (counts.get(kind) ?? 0) + times);
    for (const [kind, count] of counts) {
      const entry = this.kinds.get(kind) ?? { count: 0, places: 0, first: [] };
      this.kinds.set(kind, entry);
      entry.count += count;
      entry.places++;
      if (entry.first.push({ kind, count, ...NOWHERE, ...place }) > 2 * this.limit) this.trim(entry.first);
    }
  }

  report(redact: (text: string) => string): ScanReport {
    const entries = [...this.kinds].sort(
      ([a, x], [b, y]) =>
        Number(PERSONAL_KINDS.has(a)) - Number(PERSONAL_KINDS.has(b)) || y.count - x.count || (a < b ? -1 : 1),
    );
    const total = (isPersonal: boolean) =>
      entries.reduce((sum, [kind, { count }]) => sum + (PERSONAL_KINDS.has(kind) === isPersonal ? count : 0), 0);
    const hide = (text: string | null) => text && redact(text);
    return {
      secrets: total(false),
      personal: total(true),
      kinds: entries.map(([kind, { count, places }]) => ({ kind, count, places })),
      places: entries
        .flatMap(([, { first }]) => this.trim(first))
        .map((place) => ({ ...place, session_id: hide(place.session_id), file: hide(place.file) })),
    };
  }

  private trim(places: ScanPlace[]): ScanPlace[] {
    places.sort(inOrder).splice(this.limit);
    return places;
  }
}
