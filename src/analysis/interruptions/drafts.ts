import type { Group } from './clusters.js';
import type { Source } from './list.js';
import { askForRules, type LlmOptions } from './llm.js';
import { templateRule } from './templates.js';
import { excerpt } from './terms.js';

interface DraftRule {
  cluster: number;
  label: string;
  size: number;
  /** "When <precondition>, do not <action>." */
  rule: string;
  source: 'template' | 'llm';
}

export interface DraftRules {
  rules: DraftRule[];
  /** Why templates were kept although `llm` was asked for. */
  warning: string | null;
}

/** As many as a model can word before the timeout. */
const MAX_SENT = 30;

export async function draftRules(
  { masks, signal }: Source,
  groups: readonly Group[],
  llm: boolean | LlmOptions | undefined,
): Promise<DraftRules> {
  const rules = groups.map((group): DraftRule => {
    const { id, label, size } = group.cluster;
    return { cluster: id, label, size, rule: templateRule(group), source: 'template' };
  });
  if (!llm || !groups.length) return { rules, warning: null };

  const sent = groups.slice(0, MAX_SENT).map(({ cluster }) => cluster);
  const answer = await askForRules(sent, llm === true ? {} : llm, signal);
  if (typeof answer === 'string')
    return { rules, warning: `The LLM's rules are missing: ${answer}. Kept the templates.` };
  for (const draft of rules.slice(0, MAX_SENT)) {
    const rule = answer.get(draft.cluster);
    if (rule) Object.assign(draft, { rule: excerpt(masks.text(rule), 400), source: 'llm' });
  }
  const worded = rules.filter(({ source }) => source === 'llm').length;
  const warning = `The LLM worded ${worded} of ${rules.length} rules. Kept the templates for the rest.`;
  return { rules, warning: worded < rules.length ? warning : null };
}
