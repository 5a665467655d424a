// The ways in which harnesses have a model write its calls into its text.
import { isObject, type JsonObject, tryParse } from '../../read/json.js';
import type { EventFields, ToolKind } from '../event.js';
import { joinText, list, objects, str, toJson, toolInput } from '../values.js';
import { objectOf } from './cells.js';
import { readCall } from './message.js';

/** A response taken apart. */
export interface Written {
  prose: string;
  calls: EventFields[];
  /** No ordinary answer looks like this. Otherwise the prompt or the reply must show that a harness ran the calls. */
  isUnmistakable: boolean;
}

export interface Convention {
  /** The `subtype` of its calls. */
  name: string;
  read(text: string): Written | null;
  /** In the system prompt or the task, what shows that the harness follows it. */
  announcement?: RegExp;
  /** The same in the turn that follows a response. */
  reply?: RegExp;
  /** A person may take part too, and only a wrapper tells a result from a prompt. */
  isAmongPeople?: boolean;
  /** One turn answers all of a response's calls, and counts for the last. */
  answersBatch?: boolean;
}

const call = (tool_name: string, input: unknown, tool_kind: ToolKind | null = null): EventFields => ({
  tool_name,
  tool_input: toolInput(input),
  tool_kind,
});

/** The accepted bodies of `<tag>…</tag>`, and the text around them. */
export function takeTagged(text: string, tag: string, accept = (_: string) => true): { rest: string; found: string[] } {
  const [open, close] = [`<${tag}>`, `</${tag}>`];
  const found: string[] = [];
  let rest = '';
  let at = 0;
  for (let end = text.indexOf(close); end >= 0; end = text.indexOf(close, at)) {
    const piece = text.slice(at, end);
    const start = piece.indexOf(open);
    const body = piece.slice(start + open.length).trim();
    const isTaken = start >= 0 && accept(body);
    if (isTaken) found.push(body);
    rest += isTaken ? piece.slice(0, start) : piece + close;
    at = end + close.length;
  }
  return { rest: found.length ? (rest + text.slice(at)).trim() : text, found };
}

/** Hermes and Qwen: JSON in `<tool_call>`. */
const toolCallTags: Convention = {
  name: 'tool_call',
  isAmongPeople: true,
  read(text) {
    const { rest, found } = takeTagged(text, 'tool_call', (body) => str(objectOf(body).name) !== null);
    return found.length ? { prose: rest, calls: found.map(readCall), isUnmistakable: true } : null;
  },
};

const FUNCTION = /(?:<tool_call>\s*)?<function\s*=\s*"?([\w.:/-]{1,200})"?>/g;
const PARAMETER = /<parameter(?:\s*=\s*| name=)"?([\w.-]{1,200})"?>/g;

/** SWE-agent, OpenHands and R2E-Gym: `<function=name>` and its parameters. A stop word may have eaten the closing tag. */
export const functionTags: Convention = {
  name: 'function_tags',
  announcement: /<function=/,
  reply: /^(?:OBSERVATION:|EXECUTION RESULT of \[|Exit code: -?\d|Execution output of \[|\s*<tool_response>)/,
  read(text) {
    const calls: EventFields[] = [];
    let [prose, at, fences, counted] = ['', 0, 0, 0];
    FUNCTION.lastIndex = 0;
    for (let match = FUNCTION.exec(text); match; match = FUNCTION.exec(text)) {
      // A tag that is quoted is talked about.
      fences += text.slice(counted, match.index).match(/^```/gm)?.length ?? 0;
      counted = match.index;
      if (text[match.index - 1] === '`' || fences % 2) continue;
      prose += text.slice(at, match.index);
      const { input, end } = readParameters(text, FUNCTION.lastIndex);
      calls.push(call(match[1] as string, input));
      at = counted = FUNCTION.lastIndex = end + (/^\s*<\/tool_call>/.exec(text.slice(end, end + 40))?.[0].length ?? 0);
    }
    if (!calls.length) return null;
    return { prose: (prose + text.slice(at)).trim(), calls, isUnmistakable: !text.slice(at).trim() };
  },
};

/** Values are raw text that may hold any tag, so one ends only at a `</parameter>` that more of the call follows. */
function readParameters(text: string, start: number): { input: unknown; end: number } {
  const closing = /<\/parameter>\s*(?=<parameter[\s=]|<\/function|$)/g;
  const input = new Map<string, string>();
  let at = start;
  for (;;) {
    const close = text.indexOf('</function>', at);
    PARAMETER.lastIndex = at;
    const opening = PARAMETER.exec(close < 0 ? text : text.slice(0, close));
    if (!opening) {
      // Llama writes the arguments as JSON instead.
      const body = input.size ? '' : text.slice(at, close < 0 ? undefined : close).trim();
      return { input: body || Object.fromEntries(input), end: close < 0 ? text.length : close + '</function>'.length };
    }
    const from = PARAMETER.lastIndex;
    closing.lastIndex = from;
    const end =
      closing.exec(text)?.index ?? [text.indexOf('</parameter>', from), close, text.length].find((n) => n >= 0);
    // Some writers put each value on lines of its own.
    input.set(opening[1] as string, text.slice(from, end).replace(/^\r?\n([\s\S]*?)\r?\n$/, '$1'));
    at = end as number;
  }
}

/** Terminus: one JSON object with a batch of keystrokes. Its calls are named as in the harness's own ATIF files. */
const terminusJson: Convention = {
  name: 'terminus',
  announcement: /"keystrokes"/,
  reply: /^(?:New Terminal Output:|Current [tT]erminal (?:state|Screen):|Previous (?:response|command) )/,
  answersBatch: true,
  read(text) {
    if (!text.includes('"commands"')) return null;
    const batch = batchIn(text);
    const analysis = batch && (batch.analysis ?? batch.state_analysis);
    // The harness refuses an object that lacks a field, and runs none of it.
    if (!batch || analysis === undefined || (batch.plan ?? batch.explanation) === undefined) return null;
    const calls = objects(batch.commands).map((command) => call('bash_command', command));
    if (`${batch.task_complete ?? batch.is_task_complete}` === 'true') calls.push(call('mark_task_complete', {}));
    const line = (label: string, value: unknown) => (value ? `${label}: ${str(value) ?? toJson(value)}` : null);
    const prose = joinText(line('Analysis', analysis), line('Plan', batch.plan ?? batch.explanation)) ?? '';
    return {
      prose,
      calls,
      isUnmistakable: text.trimStart().startsWith('{') && list(batch.commands).every(hasKeystrokes),
    };
  },
};

const hasKeystrokes = (command: unknown) => isObject(command) && 'keystrokes' in command;

/** The harness lets text stand before and after the object. */
function batchIn(text: string): JsonObject | null {
  const start = text.search(/\{\s*"(?:analysis|state_analysis|plan|commands)"/);
  let depth = 0;
  for (const { 0: token, index } of start < 0 ? [] : text.slice(start).matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/gs)) {
    depth += token === '{' ? 1 : token === '}' ? -1 : 0;
    if (depth) continue;
    const batch = tryParse(text.slice(start, start + index + 1));
    return isObject(batch) && Array.isArray(batch.commands) ? batch : null;
  }
  return null;
}

const terminusXml: Convention = {
  ...terminusJson,
  announcement: /<keystrokes/,
  read(text) {
    if (!text.includes('<response>') || !text.includes('<commands')) return null;
    const part = (tag: string) => takeTagged(text, tag).found[0];
    const calls = text
      .split('</keystrokes>')
      .slice(0, -1)
      .flatMap((piece) => {
        const opening = /<keystrokes(?: duration="([\d.]+)")?[^<>]*>/.exec(piece);
        const keystrokes = piece.slice((opening?.index ?? 0) + (opening?.[0].length ?? 0));
        return opening ? call('bash_command', { keystrokes, duration: opening[1] && Number(opening[1]) }) : [];
      });
    if (part('task_complete') === 'true') calls.push(call('mark_task_complete', {}));
    return { prose: `Analysis: ${part('analysis') ?? ''}\nPlan: ${part('plan') ?? ''}`, calls, isUnmistakable: false };
  },
};

interface Fence {
  language: string;
  code: string;
  /** The text without it. */
  around(): string;
}

/** The outermost fenced blocks. A fence that names a language opens one, so a script may hold others. */
function fencesIn(text: string): Fence[] {
  const fences: Fence[] = [];
  const open: RegExpExecArray[] = [];
  for (const line of text.matchAll(/```([\w+-]*)[ \t]*(?:\r?\n|$)/g)) {
    const closes = open.length > 0 && !line[1];
    if (closes && text[line.index - 1] !== '\n') continue;
    const first = closes ? open.pop() : void open.push(line);
    if (!first || open.length) continue;
    const code = text.slice(first.index + first[0].length, line.index).trim();
    const around = () => (text.slice(0, first.index) + text.slice(line.index + line[0].length)).trim();
    fences.push({ language: first[1] as string, code, around });
  }
  return fences;
}

/** mini-swe-agent: exactly one `bash` block. A reply with several is refused, and none of them runs. */
const bashFence: Convention = {
  name: 'fence',
  announcement: /COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT|```mswea_bash_command/,
  reply: /^(?:Observation: )?(?:<exception>[^<]*<\/exception>\s*)?<returncode>/,
  read(text) {
    const openings = [...text.matchAll(/```(mswea_bash_command|bash)[ \t]*\r?\n/g)];
    const [opening] = openings;
    const start = opening ? opening.index + opening[0].length : 0;
    const end = text.indexOf('\n```', start);
    if (!opening || end < 0 || openings.some((other) => other.index > end && other[1] === opening[1])) return null;
    return {
      prose: (text.slice(0, opening.index) + text.slice(end + 4)).trim(),
      calls: [call('bash', { command: text.slice(start, end).trim() })],
      isUnmistakable: opening[1] !== 'bash',
    };
  },
};

const HARNESS_COMMANDS = new Map<string, ToolKind>([
  ...['open', 'goto', 'scroll_up', 'scroll_down'].map((name) => [name, 'read'] as const),
  ...['edit', 'create', 'insert', 'str_replace_editor'].map((name) => [name, 'edit'] as const),
  ...['search_dir', 'search_file', 'find_file'].map((name) => [name, 'search'] as const),
  ['submit', 'other'],
]);

/** One of SWE-agent's own commands, by its first word, or else a shell line. */
export function commandCall(command: string): EventFields {
  const [name = ''] = command.split(/\s/, 1);
  const kind = HARNESS_COMMANDS.get(name);
  return kind ? call(name, { command }, kind) : call('bash', { command });
}

/** SWE-agent: the last block is the action, and earlier ones are illustration. */
const lastFence: Convention = {
  name: 'fence',
  announcement: /\(Current directory: [^\n]*\)\s*bash-\$\s*$|\bDISCUSSION\b[\s\S]{0,600}?```/,
  reply: /^OBSERVATION:|^Your command ran successfully and did not|\(Current directory: [^\n]*\)\s*bash-\$\s*$/,
  read(text) {
    const fence = text.includes('```') ? fencesIn(text).at(-1) : undefined;
    return fence ? { prose: fence.around(), calls: [commandCall(fence.code)], isUnmistakable: false } : null;
  },
};

const EXECUTE = /<(execute(?:_bash|_ipython|_browse)?)>/;

/** CodeAct: Python in `<execute>`, and early OpenHands' variants of that tag. */
const codeAct: Convention = {
  name: 'execute',
  announcement: /<execute(?:_bash|_ipython)?>/,
  reply: /^(?:Observation|OBSERVATION):/,
  read(text) {
    const match = EXECUTE.exec(text);
    if (!match) return null;
    const { index, 0: opening, 1: tag = '' } = match;
    const [code = '', ...after] = text.slice(index + opening.length).split(`</${tag}>`);
    const rest = after.join(`</${tag}>`);
    const isShell = tag === 'execute_bash';
    const made = call(tag, { [isShell ? 'command' : 'code']: code.trim() }, tag === 'execute_browse' ? 'web' : 'shell');
    return { prose: (text.slice(0, index) + rest).trim(), calls: [made], isUnmistakable: false };
  },
};

/** ReAct, AgentInstruct and ETO: a line that starts `Action:` or `Act:`, in a form that each environment chooses. */
const actionLine: Convention = {
  name: 'action',
  announcement:
    /(?:^\W{0,4}|")(?:Thought|Think|THOUGHT):[^\n]{0,400}\n[\s\S]{0,400}?^\W{0,4}(?:Action|Act|ACTION):|^Action: \w+\s*```\w/m,
  reply: /^(?:Observation\b|The output of the OS:)/,
  read(text) {
    const line = /^(?:Action|Act|ACTION):\s*/m.exec(text);
    if (!line) return null;
    const action = text.slice(line.index + line[0].length).trim();
    const [, tool, input] = /^([\w.-]+)\s*\nAction Input:\s*([\s\S]*)$/.exec(action) ?? [];
    const [, language, code] = /^(?:(?:bash|Operation)\s*)?```(\w+)\s*\n([\s\S]*?)\n?```/.exec(action) ?? [];
    const named = /^(?:finish|answer)\b/i.test(action) ? 'finish' : (/^([A-Za-z_]\w*)[[(]/.exec(action)?.[1] ?? 'act');
    const made = tool ? call(tool, input) : language ? call(language, { command: code }) : call(named, { action });
    return { prose: text.slice(0, line.index).trim(), calls: [made], isUnmistakable: false };
  },
};

/** The more telling first, since a response in one convention may hold a fence or an `Action:` line as mere text. */
export const CONVENTIONS = [
  toolCallTags,
  functionTags,
  terminusJson,
  terminusXml,
  codeAct,
  bashFence,
  lastFence,
  actionLine,
];
