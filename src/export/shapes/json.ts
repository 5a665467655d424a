/** JSON text that is written as it is. Parsing a call's arguments would round large integers. */
export class RawJson {
  readonly text: string;

  constructor(text: string) {
    // In valid JSON a line break is only ever spacing.
    this.text = text.includes('\n') || text.includes('\r') ? text.replace(/[\r\n]\s*/g, '') : text;
  }
}

/** As `JSON.stringify`, on one line, but it knows `RawJson`. */
export function stringify(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (value instanceof RawJson) return value.text;
  let text = '';
  if (Array.isArray(value)) {
    for (const item of value) text += text ? `,${stringify(item)}` : stringify(item);
    return `[${text}]`;
  }
  for (const [key, item] of Object.entries(value)) {
    if (item !== undefined) text += `${text && ','}${JSON.stringify(key)}:${stringify(item)}`;
  }
  return `{${text}}`;
}
