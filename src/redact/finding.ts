/** Something to hide, at `[start, end)` in UTF-16 units. */
export interface Finding {
  kind: string;
  start: number;
  end: number;
}

export const PERSONAL_KINDS = new Set(['email', 'user-name']);

/** The start of a word, also after a written-out `\n`, a percent escape or a terminal colour. */
export const WORD_START = /(?<![A-Za-z0-9])|(?<=\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{0,12}[mK])/y;

/** Adds what it finds in `text` to `found`, in time linear in the text's length. */
export type Detector = (text: string, found: Finding[]) => void;

/** Matches a sticky or global pattern at, or from, `index`. */
export function matchFrom(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Visits each match of a global pattern. `visit` may return where to go on, so that nothing is read twice. */
export function eachMatch(pattern: RegExp, text: string, visit: (match: RegExpExecArray) => unknown): void {
  for (let match = matchFrom(pattern, text, 0); match; ) {
    const end = match.index + match[0].length;
    const next = visit(match);
    match = matchFrom(pattern, text, typeof next === 'number' && next > end ? next : end);
  }
}

/** In order, with overlapping findings joined. Of two with one span, the one found first names the kind. */
export function merged(found: Finding[]): Finding[] {
  const result: Finding[] = [];
  for (const finding of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = result.at(-1);
    if (last && finding.start < last.end) last.end = Math.max(last.end, finding.end);
    else result.push(finding);
  }
  return result;
}
