import { obj, str, toolInput } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

const use = (tool_name: string, input: unknown) => ({ tool_name, tool_input: toolInput(input) });

/**
 * The tool behind a display item, under the name that the model calls it by; null if the item is no tool use. Rollouts
 * spell the types as `CommandExecution` or `exec_command_end`, and `codex exec` as `command_execution`.
 */
export function describeItem(item: JsonObject): { tool_name: string; tool_input: string; tool_kind?: 'agent' } | null {
  const mcp = item.invocation ? obj(item.invocation) : item;
  const type = str(item.type ?? item.item_type);
  switch (type?.toLowerCase().replaceAll('_', '')) {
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
    case 'collabagenttoolcall': {
      const name = item.tool === 'wait' ? 'wait_agent' : (str(item.tool) ?? 'agent');
      return { ...use(name, { prompt: item.prompt }), tool_kind: 'agent' };
    }
    case 'todolist':
      return use('update_plan', { items: item.items });
    default:
      return null;
  }
}
