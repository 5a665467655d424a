import { addExpanded } from '../../decode/expansion.js';
import { hasMedia } from '../../decode/media.js';
import type { Session } from '../../decode/session.js';
import { str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { contentOfParts, partsOf, textOf } from './parts.js';

/** Text that the CLI sends in the person's name, by the subtype that it gets. */
const INJECTED = Object.entries({
  session_context: /^\s*(?:<session_context>|This is the Gemini CLI\. We are setting up)/,
  hook_context: /^\s*<hook_context>/,
  ide_context: /^Here is (?:a summary of changes in )?the user's editor context/,
  nudge: /^(?:(?:System: )?Please continue\.$|System: Potential loop detected|\[System: You previously)/,
});
const REFERENCED_FILES = /^\s*--- Content from referenced files ---/;
const SHELL_LINE = /^I ran the following shell command:\n```sh\n(.*?)\n```\s+This produced the following result:\s*/s;
const DIRECTORY = /(?:\*\*Workspace Directories:\*\*\n\s*- |currently working in the directory: )(.+)/;

const injectedAs = (part: JsonObject) => INJECTED.find(([, start]) => start.test(str(part.text) ?? ''))?.[0];

/** Adds what a `user` message holds besides tool results. Returns whether that included a prompt. */
export function addUserText(session: Session, message: JsonObject): boolean {
  const parts = partsOf(message.content);
  const filesAt = parts.findIndex((part) => REFERENCED_FILES.test(str(part.text) ?? ''));
  const files = filesAt < 0 ? [] : parts.splice(filesAt);
  const own = parts.filter((part) => !injectedAs(part));
  let isPrompt = false;
  for (const part of parts) {
    const subtype = injectedAs(part);
    const content_text = str(part.text);
    if (subtype) session.add('context', { subtype, content_text });
    else if (part === own[0]) isPrompt = addTyped(session, own, files.length ? null : textOf(message.displayContent));
    if (subtype === 'session_context') session.info.cwd ??= DIRECTORY.exec(content_text ?? '')?.[1] ?? null;
  }
  if (files.length) session.add('context', { subtype: 'referenced_files', ...contentOfParts(files) });
  return isPrompt;
}

function addTyped(session: Session, parts: readonly JsonObject[], shown: string | null): boolean {
  const content = contentOfParts(parts);
  const text = content.content_text ?? '';
  if (!text && !hasMedia(content)) return false;
  const shell = SHELL_LINE.exec(text);
  if (shell) {
    session.add('command', { subtype: 'shell', role: 'user', content_text: str(shell[1]) });
    session.add('context', { subtype: 'shell', content_text: text.slice(shell[0].length) });
    return false;
  }
  // What is shown differs for a slash command: the model gets the text that it stands for.
  addExpanded(session, { subtype: 'user', ...content }, shown?.trim() === text.trim() ? null : shown);
  return true;
}
