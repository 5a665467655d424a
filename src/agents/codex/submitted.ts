import { leadingTag } from '../../decode/values.js';

/** Blocks that Codex itself puts before the model in the user's role. */
export const INJECTED = new Set<unknown>([
  ...['environment_context', 'user_instructions', 'turn_aborted', 'subagent_notification', 'skill', 'hook_prompt'],
  ...['recommended_plugins', 'codex_internal_context', 'goal_context', 'user_action'],
]);
/** Blocks that an app submits by itself, the way it submits a prompt. */
const SCHEDULED = new Set<unknown>(['heartbeat', 'automation', 'task-notification', 'system-reminder']);
/** Prompts that another agent wrote. */
const DELEGATED = new Set<unknown>(['codex_delegation', 'realtime_delegation']);
const AUTOMATION = /^\s*Automation: .*\r?\nAutomation ID: /;

/** What an app says of its own state, before the typed words or alone. */
const AMBIENT = /^\s*<(in-app-browser-context|external_codex_apps_\w+|app-context)[\s>][\s\S]*?<\/\1>\s*/;
const SECTION = new RegExp(
  `^\\s*##? (?:${[
    ...['Context from my IDE setup', 'Files (?:mentioned|pasted)', 'Applications mentioned', 'In[ -]app browser'],
    ...['Chrome tabs', 'Selected text', 'Referenced chats', 'Review findings', 'Code review guidelines'],
    ...['(?:Browser|Diff) comments', 'Response annotations'],
  ].join('|')})`,
);
const REQUEST = /^## My request(?: for Codex)?:\s*/m;
const COMMENTS = /^# (?:(?:Browser|Diff) comments|Response annotations)/m;

/** The source of a text that was submitted like a prompt although nobody typed any of it, or null. */
export function automaticSource(text: string): string | null {
  if (AUTOMATION.test(text)) return 'automation';
  const tag = wholeTag(text);
  if (SCHEDULED.has(tag) || INJECTED.has(tag)) return tag;
  const ambient = ambientPart(text);
  return ambient && ambient === text ? leadingTag(text) : null;
}

export function isDelegated(text: string): boolean {
  return DELEGATED.has(wholeTag(text));
}

/** What an app or editor put before the typed words. */
export function wrapperOf(text: string): string {
  const ambient = ambientPart(text);
  const rest = text.slice(ambient.length);
  const request = REQUEST.exec(rest);
  if (!request) return ambient;
  // A person may use the short heading too, so it counts only after a section that an app is known to write.
  const isWrapped = SECTION.test(rest) || request[0].includes('Codex') || (ambient && request.index === 0);
  if (!isWrapped || !(ambient || /^\s*#/.test(rest))) return ambient;
  const wrapper = ambient + rest.slice(0, request.index + request[0].length);
  // With no other words, the comments that a person made in the app are the prompt.
  return wrapper === text && COMMENTS.test(rest) ? ambient : wrapper;
}

function ambientPart(text: string): string {
  let end = 0;
  for (let block = AMBIENT.exec(text); block; block = AMBIENT.exec(text.slice(end))) end += block[0].length;
  return text.slice(0, end);
}

/** The tag around the whole text. A person who asks about a tag writes more than that. */
function wholeTag(text: string): string | null {
  const tag = leadingTag(text);
  return tag && text.trimEnd().endsWith(`</${tag}>`) ? tag : null;
}
