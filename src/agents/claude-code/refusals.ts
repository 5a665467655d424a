// Claude Code flags a call that was refused just like one that failed. Mostly only the words tell them apart.
import type { Event } from '../../decode/event.js';

const anyOf = (...patterns: RegExp[]) => patterns.map(({ source }) => source).join('|');

const OPENINGS = anyOf(
  // A person.
  /The user doesn't want to (?:proceed|take this action)|The agent proposed a plan that was rejected/,
  /User (?:rejected|denied|refused) (?:tool|permission|this)/,
  // A rule, the auto mode's classifier, or a question that nobody was there to answer.
  /Permission (?:to (?:use|read|edit|write)|for this)\b[\s\S]* denied|Claude requested permissions? to/,
  /This (?:\w+ )?command (?:requires approval|contains multiple operations|uses shell operators)/,
  /File is [^\n]*\b(?:denied by|deny rule in) your permission settings/,
  /[^\n]* was blocked\. For security, Claude Code /,
  // A hook.
  /(?:Hook )?PreToolUse:\S+ (?:hook|denied)|(?:\S+ operation blocked|Blocked) by (?:PreToolUse )?hook/,
  /Execution stopped by PreToolUse hook/,
);
const REFUSAL = new RegExp(`^(?:<tool_use_error>|Error: )?(?:${OPENINGS})`);

/** The permission check's many reasons for not passing a shell command. A program could print the like. */
const UNSAFE_COMMAND = new RegExp(
  anyOf(
    /^(?:Command contains|Contains|Unhandled node type:) /,
    /^[^\n]*\b(?:requires? (?:manual |explicit )?(?:approval|permission)|cannot be (?:statically|auto-allowed))/,
  ),
);

/** What an error message has and a sentence to an agent seldom does. */
const DIAGNOSTIC = new RegExp(
  anyOf(
    /^\W|^[^\s:]+(?: \S+)?: |\t| {3}|:\d+:|\bE[A-Z]{4,}\b/,
    /[Ee]rror|ERR|[Ff]ail|FAIL|[Ff]atal|[Ee]xception|[Ii]nvalid|[Dd]enied|[Aa]bort|[Uu]nable|[Cc]annot|[Cc]ould not/,
    /[Tt]imed out|[Nn]ot found|[Nn]o such|does not exist|has (?:not )?been|^(?:Command|Exit code|Found|File|No \w+ found)\b/,
  ),
);
/** Reading a request and typing an answer take at least this long. */
const [MS_TO_READ, MS_PER_CHARACTER] = [3000, 80];

/** Whether a result that is flagged as an error says that the call was not allowed to run. */
export function isRefusal(text: string, call: Event | undefined, version: string | null): boolean {
  if (REFUSAL.test(text)) return true;
  // From 2.1 on, a command that ran and failed opens with its exit code.
  const didNotRun =
    call?.tool_kind === 'shell' && !/^(?:1\.|2\.0\.)/.test(version ?? '') && !text.includes('Exit code');
  return didNotRun && UNSAFE_COMMAND.test(text);
}

/**
 * Some 2.0 releases log a refusal as nothing but the words typed with it, and a failed command as nothing but its
 * output. It is the former if it is a line of prose that came no sooner than a person could have typed it.
 */
export function isTypedRefusal(
  text: string,
  call: Event | undefined,
  version: string | null,
  now: number | null,
): boolean {
  const asksPermission =
    call?.tool_kind === 'shell' || call?.tool_kind === 'edit' || call?.tool_name === 'ExitPlanMode';
  if (!version?.startsWith('2.0.') || !asksPermission || call.timestamp === null || now === null) return false;
  const isProse = text.includes(' ') && !text.includes('\n') && !DIAGNOSTIC.test(text);
  return isProse && now - call.timestamp >= MS_TO_READ + MS_PER_CHARACTER * text.length;
}
