// Without native calls, a model writes `<read_file><path>a.ts</path></read_file>` into its text.
import type { EventFields } from '../../decode/event.js';
import { toolInput } from '../../decode/values.js';

/** Every tool's name has an underscore, and every call starts with a parameter or is empty. */
const CALL = /(?<!`)<([a-z]+(?:_[a-z]+){1,5})>(?=\s*<(?:[a-z][a-z\d_]*|\/\1)>)/g;
const PARAMETER = /\s*<([a-z][a-z\d_]*)>/y;
/** These hold a file's text, in which their own closing tag may occur. */
const RAW = new Set(['content', 'diff']);

export function takeXmlCalls(text: string): { prose: string; calls: EventFields[] } {
  const calls: EventFields[] = [];
  let [prose, at, fences, counted] = ['', 0, 0, 0];
  for (const { 0: opening, 1: tool_name = '', index } of text.matchAll(CALL)) {
    if (index < at) continue;
    fences += text.slice(counted, index).match(/^```/gm)?.length ?? 0;
    counted = index;
    // In a code block it is an example, unless it is a whole message that the model has fenced.
    if (fences % 2 && !/^\s*```\w*\s*$/.test(text.slice(0, Math.min(index, 40)))) continue;
    const end = text.indexOf(`</${tool_name}>`, index);
    // A call that was cut off did not run.
    if (end < 0) break;
    calls.push({ subtype: 'xml', tool_name, tool_input: parametersIn(text.slice(index + opening.length, end)) });
    prose += text.slice(at, index);
    counted = at = end + tool_name.length + 3;
  }
  return { prose: (prose + text.slice(at)).trim(), calls };
}

function parametersIn(body: string): string {
  const input = new Map<string, string>();
  PARAMETER.lastIndex = 0;
  for (let match = PARAMETER.exec(body); match; match = PARAMETER.exec(body)) {
    const [start, name = ''] = [PARAMETER.lastIndex, match[1]];
    const closing = `</${name}>`;
    const found = RAW.has(name) ? body.lastIndexOf(closing) : body.indexOf(closing, start);
    const end = found < start ? body.length : found;
    const value = body.slice(start, end);
    input.set(name, RAW.has(name) ? value.replace(/^\r?\n|\r?\n$/g, '') : value.trim());
    PARAMETER.lastIndex = end + closing.length;
  }
  return toolInput(Object.fromEntries(input));
}
