// What the ledger hides beyond redaction: its output is made to be pasted into rules, reports and prompts.
import { type Detector, eachMatch } from '../../redact/finding.js';
import type { Known } from '../../redact/known-values.js';
import { createRedactor, type RedactOptions, type Redactor } from '../../redact/redactor.js';

const URL = /(?:\b[a-z][a-z\d+]{1,15}:\/\/|\bwww\.)[!#-&(-;=?-_a-~]+/gi;
const PHONE = [
  /\+\d[\d ().-]{6,18}\d/,
  /(?<![\w.-])(?:\d[ .-])?(?:\(\d{2,4}\)[ .-]?|\d{2,4}[ .-])\d{3,4}[ .-]\d{3,4}(?![\w-]|\.\d)/,
  /\b0\d(?:[ .-]\d\d){4}\b/,
  /(?<![\w.-])\d{3}-\d{4}(?![\w-])/,
];
const NUMBER = new RegExp([...PHONE.map(({ source }) => source), '[\\d０-９]{6,}'].join('|'), 'g');

const masks: Detector = (text, found) => {
  eachMatch(URL, text, ({ index: start, 0: url }) => {
    found.push({ kind: 'url', start, end: start + url.replace(/[.,;:!?)]{1,4}$/, '').length });
  });
  eachMatch(NUMBER, text, ({ index: start, 0: number }) => {
    found.push({ kind: 'number', start, end: start + number.length });
  });
};

export interface Masks {
  /** For what people wrote. */
  text(text: string): string;
  /** For ids and names, whose digits must stay. */
  name(name: string): string;
  /** Masks that also hide these values. */
  knowing(known: readonly Known[]): Masks;
}

function masksOf(texts: Redactor, names: Redactor): Masks {
  return {
    text: texts.text,
    name: names.text,
    knowing: (known) => masksOf(texts.knowing(known), names.knowing(known)),
  };
}

export async function createMasks(options: RedactOptions): Promise<Masks> {
  return masksOf(await createRedactor(options, [masks]), await createRedactor(options));
}
