// The strings that a user asks to have hidden.
import { readFile } from 'node:fs/promises';
import { describeSystemError, TracetabError } from '../errors.js';
import { decodeText, splitLines } from '../read/text.js';
import type { Detector } from './finding.js';
import { anyOf, spellings } from './spellings.js';

const MIN_LENGTH = 2;

/** One secret a line. Blank lines are skipped, and so is space at either end of a line. */
export async function readSecretsFile(path: string | undefined): Promise<string[] | undefined> {
  if (path === undefined) return undefined;
  const bytes = await readFile(path).catch((error) => {
    const message = `Cannot read the secrets file ${path}: ${describeSystemError(error)}.`;
    throw new TracetabError('INPUT_NOT_FOUND', message, { cause: error });
  });
  const text = decodeText(bytes);
  if (text.includes('\0') || text.includes('\uFFFD')) {
    throw new TracetabError('BAD_INPUT', `The secrets file ${path} is not UTF-8 text. Save it as UTF-8.`);
  }
  const lines = splitLines(text).map((line) => line.trim());
  const short = lines.findIndex((line) => line !== '' && line.length < MIN_LENGTH);
  if (short >= 0) {
    throw new TracetabError('BAD_INPUT', `${path}:${short + 1}: one character is too short for a secret. Remove it.`);
  }
  return lines.filter((line) => line !== '');
}

export function ownSecrets(secrets: readonly string[]): Detector {
  const all = secrets.filter((secret) => secret !== '').flatMap(spellings);
  const pattern = anyOf(all);
  return (text, found) => {
    if (all.length === 0) return;
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      found.push({ kind: 'own-secret', start: match.index, end: pattern.lastIndex });
      // Two secrets may overlap.
      pattern.lastIndex = match.index + 1;
    }
  };
}
