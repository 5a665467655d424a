import { obj, objects, str } from '../../decode/values.js';
import { isObject, type JsonObject, tryParse } from '../../read/json.js';
import type { SessionEvent } from '../load/event.js';

export interface Tool {
  name: string;
  description: string;
  parameters: JsonObject;
}

export interface OfferedTools {
  list: Tool[];
  /** `mixed` if the log has a list that lacks a tool which was called, or lacks its parameters. */
  source: 'captured' | 'inferred' | 'mixed';
}

/** The tools on offer, completed from the calls among `events`. */
export function toolsOf(toolLists: readonly SessionEvent[], events: readonly SessionEvent[]): OfferedTools {
  const captured = capturedTools(toolLists);
  const inputs = new Map<string, JsonObject[]>();
  for (const { type, tool_name, tool_input } of events) {
    const name = tool_name || 'unknown';
    if (type !== 'tool_call' || isObject(captured.get(name)?.parameters)) continue;
    if (!inputs.has(name)) inputs.set(name, []);
    inputs.get(name)?.push(obj(tryParse(tool_input ?? '{}')));
  }
  // Inferred tools are sorted, since the order of first use would give the answer away.
  const list = [...new Set([...captured.keys(), ...[...inputs.keys()].sort()])].map((name) => {
    const { description, parameters } = captured.get(name) ?? {};
    return {
      name,
      description: str(description) ?? '',
      parameters: isObject(parameters) ? parameters : inferredParameters(inputs.get(name) ?? []),
    };
  });
  return { list, source: !captured.size ? 'inferred' : inputs.size ? 'mixed' : 'captured' };
}

/** By name. A later list's definition wins. */
function capturedTools(toolLists: readonly SessionEvent[]): Map<string, JsonObject> {
  const tools = toolLists.flatMap(({ details }) => objects(obj(tryParse(details ?? '')).tools));
  return new Map(tools.flatMap((tool) => (str(tool.name) ? [[tool.name as string, tool]] : [])));
}

function inferredParameters(inputs: readonly JsonObject[]): JsonObject {
  const values = new Map<string, unknown[]>();
  for (const [key, value] of inputs.flatMap(Object.entries)) {
    if (!values.has(key)) values.set(key, []);
    values.get(key)?.push(value);
  }
  return {
    type: 'object',
    properties: Object.fromEntries([...values].map(([key, seen]) => [key, schemaOf(seen)])),
    required: [...values].filter(([, seen]) => seen.length === inputs.length).map(([key]) => key),
  };
}

/** One level deep. Values of several types give a schema that allows anything. */
function schemaOf(values: readonly unknown[], isItem = false): JsonObject {
  const types = new Set(values.filter((value) => value !== null).map(typeOf));
  if (types.has('number')) types.delete('integer');
  const [type] = types;
  if (types.size !== 1) return {};
  return type === 'array' ? { type, items: isItem ? {} : schemaOf(values.flat(), true) } : { type };
}

function typeOf(value: unknown): string {
  return Array.isArray(value) ? 'array' : Number.isInteger(value) ? 'integer' : typeof value;
}
