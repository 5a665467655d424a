import { messageOf, TracetabError } from '../errors.js';

/** Parses the text of a file that is one JSON document. A fault is told with its line, where the parser gives one. */
export function parseJsonFile(text: string, file: string, remedy: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message may quote the text.
    const at = /at position (\d+)/.exec(messageOf(error))?.[1];
    const line = at ? `:${text.slice(0, Number(at)).split('\n').length}` : '';
    throw new TracetabError('BAD_INPUT', `${file}${line}: not valid JSON. ${remedy}`);
  }
}
