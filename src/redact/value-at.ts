// Where a value begins and ends.
import { matchFrom } from './finding.js';
import { SCHEME } from './secret-values.js';

export interface FoundValue {
  text: string;
  start: number;
  isQuoted: boolean;
  /** The first argument of a call, as in `hash('...')`. */
  isArgument?: boolean;
}

/** A list's bracket, a literal's prefix or wrapper, and then the quote. */
const OPENING =
  /(?:\[(?!\w) ?|(?:\[\]byte|String::from|SecretStr|Some|Buffer\.from)\(|(?<call>(?:new )?[\w.:]{1,40}\((?:\w{1,12} ?= ?)?))?(?:[bru@]|r#)?(?<quote>"""|\\{0,3}["'`]|[“‘「]|&quot;|%22|\*\*(?=\w)|<code>)/y;
const QUOTED: Record<string, RegExp> = {
  '"': /(?:[^"\\\n]|\\[^\n]){1,2048}(?=")/y,
  "'": /[^'\n]{1,2048}(?=')/y,
  '`': /[^`\n]{1,2048}(?=`)/y,
  '**': /\S{1,256}?(?=\*\*)/y,
};
const QUOTED_OTHERWISE = /[^\\"'`”’」\n]{1,2048}?(?=[\\"”’」]|&quot;|%22|<\/code>)/y;

/** Punctuation belongs to a password, unless the next parameter, command, tag or written-out line begins with it. */
const BARE_END = [
  /[^!-~À-ɏ]|$/,
  /[,;&|](?:[\w.-]{1,40}[=:]|[\s"'`\\]|$)|&&|\|\||&(?:amp|quot|lt);|%2[26]|%0A/,
  /["'`](?![A-Za-z\d])|(?<=[([=])["'`]/,
  /\\(?:[nrte"'\\\s]|u00|x1|033|$)|<\/|<br|\]\]>|\)?\]\(|\/>/,
];
const BARE = new RegExp(`(?!["'\`,;|])[!-~À-ɏ]+?(?=${BARE_END.map(({ source }) => source).join('|')})`, 'y');
const COOKIES = /[^\n"'`\\]{1,4096}/y;
const BRACKETS: Record<string, string> = { ')': '(', ']': '[', '}': '{', '>': '<' };

/** Without the full stop after it, or the end of a bracket that it stands in. */
function trimmed(run: string): string {
  let end = run.length;
  for (let last = run[end - 1]; last && end > run.length - 4; last = run[--end - 1]) {
    const opening = BRACKETS[last];
    if (opening ? run.includes(opening) : !'.:;'.includes(last)) break;
  }
  return run.slice(0, end);
}

export function valueAt(text: string, index: number, isCookie = false): FoundValue {
  const opening = matchFrom(OPENING, text, index);
  const quote = opening?.groups?.quote;
  let start = index + (opening?.[0].length ?? 0);
  start += matchFrom(SCHEME, text, start)?.[0].length ?? 0;
  const quoted = quote && matchFrom(QUOTED[quote] ?? QUOTED_OTHERWISE, text, start)?.[0];
  if (opening && quoted) return { text: quoted, start, isQuoted: true, isArgument: opening.groups?.call !== undefined };
  return { text: trimmed(matchFrom(isCookie ? COOKIES : BARE, text, start)?.[0] ?? ''), start, isQuoted: false };
}
