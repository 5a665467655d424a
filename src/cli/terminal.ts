// Writing to the screen. Anything that came from a log goes through `printable` or `oneLine` first.
import { once } from 'node:events';
import pico from 'picocolors';
import { throwIfAborted } from '../errors.js';
import { invocation, type Streams } from './invocation.js';

const STYLES = ['bold', 'dim', 'red', 'green', 'yellow', 'magenta', 'cyan'] as const;
const painted = pico.createColors(true);

/** Styles that leave text plain unless the stream is a terminal that wants colours. */
function colorsFor(stream: keyof Streams) {
  const isOn = () => invocation[stream].isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  const styles = STYLES.map((style) => [style, (text: string) => (isOn() ? painted[style](text) : text)]);
  return Object.fromEntries(styles) as Record<(typeof STYLES)[number], (text: string) => string>;
}

export const colors = colorsFor('stdout');
export const errorColors = colorsFor('stderr');

/** Control codes other than tab and newline, and the marks that reorder text. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point.
export const UNSAFE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, unicodeEscape);
}

export function oneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}

/** A line for the person, on standard error. */
export function tell(text: string): void {
  invocation.stderr.write(`${text}\n`);
}

/** A result, on standard output. */
export async function print(text: string): Promise<void> {
  const { signal } = invocation;
  throwIfAborted(signal);
  if (!invocation.stdout.write(text)) await once(invocation.stdout, 'drain', { signal });
}

/** The terminal's width, or null if the stream is a pipe or a file. */
export function screenWidth(stream = invocation.stdout): number | null {
  return stream.isTTY ? stream.columns || 100 : null;
}

/** `text` as one word of a shell command that the user may copy. */
export function shellWord(text: string): string {
  const word = text.startsWith('-') ? `./${text}` : text;
  return /^[\w./:@+=,-]+$/.test(word) ? word : `'${oneLine(word).replaceAll("'", "'\\''")}'`;
}
