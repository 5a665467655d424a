// `--tools` and `--system`.
import { readFile } from 'node:fs/promises';
import { obj, str } from '../../decode/values.js';
import { readFailure, TracetabError } from '../../errors.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { parseJsonFile } from '../../read/json-file.js';
import { decodeText, splitLines } from '../../read/text.js';
import type { Redactor } from '../../redact/redactor.js';
import type { ExportSettings } from '../options.js';
import type { Definitions } from './tools.js';

const TOOLS_ADVICE = 'Give a JSON list of tools, each with a name, a description and parameters.';

/** What the user gives for logs that lack it. */
export interface Supplied {
  tools: Definitions;
  system: string | null;
}

export async function readSupplied({ tools, system }: ExportSettings, redactor: Redactor | null): Promise<Supplied> {
  const supplied: Supplied = { tools: new Map(), system: null };
  if (tools !== undefined) {
    const text = await textOf(tools);
    const list = parseJsonFile(text, tools, TOOLS_ADVICE);
    supplied.tools = definitionsIn(tools, redactor ? JSON.parse(redactor.json(text)) : list);
  }
  if (system !== undefined) {
    const text = (await textOf(system)).trimEnd();
    if (!text) throw new TracetabError('BAD_INPUT', `${system} is empty. Give a file that holds the system prompt.`);
    supplied.system = redactor?.text(text) ?? text;
  }
  return supplied;
}

/** With LF for every line end, or a prompt that was saved on Windows would put a CR in each row. */
async function textOf(path: string): Promise<string> {
  const bytes = await readFile(path).catch((error) => Promise.reject(readFailure(path, error)));
  return splitLines(decodeText(bytes)).join('\n');
}

/** Takes the lists of OpenAI, Anthropic and MCP. */
function definitionsIn(path: string, json: unknown): Definitions {
  const refuse = (problem: string) => new TracetabError('BAD_INPUT', `${path}: ${problem}. ${TOOLS_ADVICE}`);
  const list = isObject(json) ? json.tools : json;
  if (!Array.isArray(list) || !list.length) throw refuse('no list of tools');
  const tools = new Map<string, JsonObject>();
  for (const [index, item] of list.entries()) {
    const tool = obj(obj(item).function ?? item);
    const name = str(tool.name);
    const parameters = tool.parameters ?? tool.input_schema ?? tool.inputSchema ?? { type: 'object', properties: {} };
    if (!name) throw refuse(`tool ${index + 1} has no name`);
    if (tools.has(name)) throw refuse(`tool ${index + 1} repeats the name of another`);
    if (!isObject(parameters)) throw refuse(`the parameters of tool ${index + 1} are no object`);
    tools.set(name, { description: tool.description, parameters });
  }
  return tools;
}
