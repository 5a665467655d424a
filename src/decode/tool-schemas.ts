import type { ToolSchema } from './session.js';
import { objects, str } from './values.js';

/** A list of `{name, description, parameters}`, without whatever else a log adds to them. */
export function toolSchemas(tools: unknown): ToolSchema[] {
  return objects(tools).map(({ name, description, parameters }) => ({
    name: str(name),
    description: str(description),
    parameters: parameters ?? null,
  }));
}
