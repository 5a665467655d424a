const SKILL = /^<skill name="([^"\n]+)" location="[^"\n]*">\n/;
const FILE = /^<file name="([^"\n]+)">/;

/** What was typed, if Pi expanded it: it puts a skill, or the files given with `@`, before the person's words. */
export function typedIn(text: string): string | null {
  const skill = SKILL.exec(text)?.[1];
  const file = FILE.exec(text)?.[1];
  const words = skill ? after(text, '\n</skill>') : file ? after(text, '</file>') : null;
  if (words === null) return null;
  return skill ? `/skill:${skill} ${words}`.trimEnd() : words || `@${file}`;
}

/** The block may quote its own closing tag, so the last one that ends a line counts. */
function after(text: string, closingTag: string): string | null {
  const at = `${text}\n`.lastIndexOf(`${closingTag}\n`);
  return at < 0 ? null : text.slice(at + closingTag.length).trim();
}
