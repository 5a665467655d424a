// Rules that a person wrote down for an agent: one Markdown file each.

import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { readFailure, TracetabError } from '../../errors.js';
import { decodeText } from '../../read/text.js';

export interface RuleFile {
  /** Relative to the folder that was given. */
  file: string;
  /** Its name, description and body. */
  text: string;
  /** As it is shown: a day, or an ISO time. */
  date: string | null;
  /** From when it counts as in force. */
  since: Date | null;
}

const FRONT_MATTER = /^---[ \t]*\r?\n([\s\S]*?)(?<=\n)---[ \t]*(?:\r?\n|$)/;
const MODIFIED = /\bmodified["']?:(.*)/;
const HEADING = /^#{1,6}[ \t]+(.+)/m;
const DAY = /(?<!\d)((?:19|20)\d\d)(?:[-_./年](\d\d?)[-_./月](\d\d?)|(\d\d)(\d\d))(?!\d)/;
const CLOCK = /^[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?/;
const DAY_MS = 86_400_000;

/** A rule with no time of day counts from the next day: the correction that led to it was made on its own. */
function dateIn(text: string | undefined): Pick<RuleFile, 'date' | 'since'> | undefined {
  const match = DAY.exec(text ?? '');
  if (!match) return undefined;
  const parts = match.slice(1).filter(Boolean);
  const day = parts.map((part) => part.padStart(2, '0')).join('-');
  if (!new Date(day).toJSON()?.startsWith(day)) return undefined;
  const [, clock, zone = 'Z'] = CLOCK.exec(match.input.slice(match.index + match[0].length)) ?? [];
  const instant = new Date(clock ? `${day}T${clock}${zone}` : Number.NaN);
  if (Number.isNaN(+instant)) return { date: day, since: new Date(Date.parse(day) + DAY_MS) };
  return { date: instant.toISOString(), since: instant };
}

/** A key's line and the indented ones under it. Agents write colons into plain values, which a YAML parser refuses. */
function field(yaml: string, key: string): string {
  return new RegExp(`^["']?${key}["']?:(.*(?:\\r?\\n[ \\t].*)*)`, 'm').exec(yaml)?.[1] ?? '';
}

function parseRule(file: string, markdown: string): RuleFile {
  const [block = '', yaml = ''] = FRONT_MATTER.exec(markdown) ?? [];
  const body = markdown.slice(block.length);
  const dated =
    dateIn(MODIFIED.exec(field(yaml, 'metadata'))?.[1]) ??
    dateIn(field(yaml, 'date')) ??
    dateIn(basename(file)) ??
    dateIn(HEADING.exec(body)?.[1]);
  const text = [...['name', 'title', 'description'].map((key) => field(yaml, key)), body].join('\n').trim();
  return { file, text, date: null, since: null, ...dated };
}

export async function readRules(path: string): Promise<RuleFile[]> {
  const { glob } = await import('tinyglobby');
  let reading = path;
  try {
    const isFolder = (await stat(path)).isDirectory();
    const options = { cwd: path, dot: true, ignore: ['**/node_modules', '**/.git'], caseSensitiveMatch: false };
    const files = isFolder ? (await glob('**/*.{md,mdc,markdown}', options)).sort() : [basename(path)];
    if (!files.length) throw new TracetabError('INPUT_NOT_FOUND', `${path} holds no rules: it has no Markdown files.`);
    const rules: RuleFile[] = [];
    for (const file of files) {
      reading = join(isFolder ? path : dirname(path), file);
      rules.push(parseRule(file, decodeText(await readFile(reading))));
    }
    return rules;
  } catch (error) {
    throw readFailure(`rules from ${reading}`, error);
  }
}
