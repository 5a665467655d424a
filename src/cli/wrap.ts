// Breaking lines between words, which a terminal does not do. A null width is for a pipe, where lines stay whole.
import wrapAnsi from 'wrap-ansi';

const MIN_ROOM = 20;

/** A word that is longer than the width stays whole, so that a path or an id can be copied. */
export function wrap(line: string, width: number | null): string[] {
  const room = Math.max(MIN_ROOM, width ?? Infinity);
  if (line.length <= room) return [line];
  // The library would trim the indentation, so something visible stands in for it.
  const words = line.trimStart();
  const indent = line.slice(0, line.length - words.length);
  return (indent + wrapAnsi('_'.repeat(indent.length) + words, room).slice(indent.length)).split('\n');
}

/** `text` for a place `indent` columns from the left edge, with its later lines starting there too. */
export function hanging(text: string, indent: number, screen: number | null): string {
  return text
    .split('\n')
    .flatMap((line) => wrap(line, screen && screen - indent))
    .join(`\n${' '.repeat(indent)}`);
}
