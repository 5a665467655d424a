import { str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

const RENAMED = new Map([
  ['@deepseek-ai/dsh-system-prompt', 'runtime-context'],
  ['compact', 'compact-checkpoint'],
  ['dsh-compaction-basic', 'compact-basic'],
  ['tools-code-mode', 'ptc-mode'],
  ['tools-ptc', 'ptc-mode'],
]);

const FIRST_PARTY = new Set(
  `agent-instructions agent-message coordinator cordis-host-runner dsh-session-title-llm goal hooks-claude-code
  hooks-codex model-selection plan-mode repeat-tool-reminder schedule session-reference skill-catalog skill-invocation
  subagent-report subagent-settled team-message time-context tmux-context tool-cordis tool-goal tool-jobs user-approval
  webhook`.split(/\s+/),
);

/** Where a message came from, as version 4 spells it. Earlier versions call nearly everything a `plugin`. */
export function sourceKind(source: JsonObject): string | null {
  const plugin = source.kind === 'plugin' ? str(source.plugin) : null;
  if (!plugin) return str(source.kind);
  return RENAMED.get(plugin) ?? (FIRST_PARTY.has(plugin) ? plugin : `plugin:${plugin}`);
}
