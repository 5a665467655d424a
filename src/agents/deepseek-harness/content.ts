import { totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import { type Content, contentOf, count, joinText, obj, objects, required, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

/** Prompts, and everything in the oldest logs, have their fields directly in `data`. */
export function messageOf(data: JsonObject): JsonObject {
  return 'message' in data ? required(data, 'message') : data;
}

/** Up to version 3 a result is wrapped in a block of its own. */
export function resultOf(message: JsonObject): JsonObject {
  return objects(message.content).find((block) => block.type === 'tool-result') ?? message;
}

/** Reasoning blocks keep their words under `text` too. */
export function blocksOf(content: unknown): Content & { thinking: string | null } {
  let thinking: string | null = null;
  if (!Array.isArray(content)) return { ...contentOf(content), thinking };
  const visible = content.filter((block) => obj(block).type !== 'reasoning');
  for (const block of objects(content)) if (block.type === 'reasoning') thinking = joinText(thinking, str(block.text));
  return { ...contentOf(visible), thinking };
}

/** `outputTokens` already includes the reasoning. All zeros mean that the provider sent no count. */
export function harnessUsage(value: unknown): Usage | null {
  const counts = obj(value);
  const usage = usageOf({
    input: count(counts, 'inputTokens'),
    cacheRead: count(counts, 'cacheReadTokens'),
    cacheWrite: count(counts, 'cacheWriteTokens'),
    output: count(counts, 'outputTokens'),
    reasoning: count(counts, 'reasoningTokens'),
  });
  return totalTokens(usage) ? usage : null;
}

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
