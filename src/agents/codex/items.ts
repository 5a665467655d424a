import type { ToolKind } from '../../decode/event.js';
import { toolKind } from '../../decode/tool-kind.js';
import { obj, str, toolInput } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

export interface ToolUse {
  tool_name: string;
  tool_kind: ToolKind | null;
  tool_input: string;
}

/**
 * The tool behind a display item, under the name that the model calls it by; null if the item is no tool use. Rollouts
 * spell the types as `CommandExecution` or `exec_command_end`, and `codex exec` as `command_execution`.
 */
export function describeItem(item: JsonObject): ToolUse | null {
  const use = (tool_name: string, input: unknown, tool_kind = toolKind(tool_name)) => ({
    tool_name,
    tool_kind,
    tool_input: toolInput(input),
  });
  const mcp = item.invocation ? obj(item.invocation) : item;
  switch (
    str(item.type ?? item.item_type)
      ?.toLowerCase()
      .replaceAll('_', '')
  ) {
    case 'commandexecution':
    case 'execcommandend':
      return use('exec_command', { command: item.command });
    case 'filechange':
    case 'patchapplyend':
      return use('apply_patch', { changes: item.changes });
    case 'mcptoolcall':
    case 'mcptoolcallend':
      return use(`mcp__${str(mcp.server)}__${str(mcp.tool)}`, mcp.arguments);
    case 'websearch':
    case 'websearchend':
      return use('web_search', { query: item.query });
    case 'imageview':
      return use('view_image', { path: item.path });
    case 'dynamictoolcall':
      return use(str(item.tool) ?? 'dynamic_tool', item.arguments);
    case 'collabtoolcall':
    case 'collabagenttoolcall':
      return use(item.tool === 'wait' ? 'wait_agent' : (str(item.tool) ?? 'agent'), { prompt: item.prompt }, 'agent');
    case 'todolist':
      return use('update_plan', { items: item.items });
    default:
      return null;
  }
}
