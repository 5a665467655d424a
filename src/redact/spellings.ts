const escaped = (text: string) => JSON.stringify(text).slice(1, -1);

/** As it is, and as it would be written inside JSON, JSON within JSON, or a URL. */
export function spellings(value: string): string[] {
  const json = escaped(value);
  const ascii = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return [value, json, escaped(json), ascii, encodeURIComponent(value.toWellFormed())];
}

/** A global pattern for these strings, the longest first. */
export function anyOf(strings: readonly string[]): RegExp {
  const longestFirst = [...new Set(strings)].sort((a, b) => b.length - a.length);
  return new RegExp(longestFirst.map((each) => each.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|'), 'g');
}
