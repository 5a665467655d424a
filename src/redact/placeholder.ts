import { type Finding, merged } from './finding.js';
import { keyedDigest, redactionKey } from './key.js';

// Every credential is a SECRET, so that a value's placeholder doesn't depend on which rule found it.
const LABELS: Record<string, string> = { email: 'EMAIL', 'user-name': 'USER', url: 'URL', number: 'NUMBER' };
export const PLACEHOLDER = /\[(?:SECRET|EMAIL|USER|URL|NUMBER)_[0-9a-f]{12}\]/g;

let last = { key: '', kind: '', value: '', placeholder: '' };

export function placeholderFor(kind: string, value: string): string {
  const key = redactionKey();
  // A listing repeats one user name on every line.
  if (last.key !== key || last.kind !== kind || last.value !== value) {
    const hash = keyedDigest(`placeholder:${value}`).slice(0, 12);
    last = { key, kind, value, placeholder: `[${LABELS[kind] ?? 'SECRET'}_${hash}]` };
  }
  return last.placeholder;
}

/** Drops the findings that lie within a placeholder, and widens those that would cut one. */
export function aroundPlaceholders(text: string, found: Finding[]): Finding[] {
  const places = [...text.matchAll(PLACEHOLDER)].map(({ index, 0: { length } }) => ({
    start: index,
    end: index + length,
  }));
  let next = 0;
  const placeAt = (index: number) => {
    while ((places[next]?.end ?? Infinity) <= index) next++;
    return (places[next]?.start ?? Infinity) <= index ? places[next] : undefined;
  };
  return merged(
    merged(found).flatMap(({ kind, start, end }) => {
      const [first, last] = [placeAt(start), placeAt(end - 1)];
      return first && first === last ? [] : { kind, start: first?.start ?? start, end: last?.end ?? end };
    }),
  );
}
