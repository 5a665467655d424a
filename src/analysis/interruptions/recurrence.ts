// Did a correction come up less often once a rule against it was written?
import { setImmediate } from 'node:timers/promises';
import { within } from '../period.js';
import type { Group } from './clusters.js';
import type { Source } from './list.js';
import { type CorrectionRate, rateOf, type Verdict, verdictOn } from './rates.js';
import type { RuleFile } from './rule-files.js';
import { termsOf } from './terms.js';

interface RuleEffect {
  file: string;
  date: string;
  /** The ids of the clusters that it is about. They are counted together. */
  clusters: number[];
  /** Of the one that it matches best. */
  label: string;
  before: CorrectionRate;
  after: CorrectionRate;
  verdict: Verdict;
}

export interface Recurrence {
  rules: RuleEffect[];
  /** Files in which no date was found. */
  undated: string[];
  /** Files that match no cluster. */
  unmatched: string[];
}

const RULE_LENGTH = 2000;

/** The clusters at least half of whose core is in the rule, if they match nearly as well as the best. Best first. */
function matchesOf(text: string, groups: readonly Group[]): Group[] {
  const terms = new Set(termsOf(text, RULE_LENGTH));
  // Any long text has a given word somewhere, so a core of one term must be in the rule's opening.
  const opening = new Set(termsOf(text, 120));
  const scored = groups.flatMap((group) => {
    const { core } = group;
    const shared = core.filter((term) => (core.length === 1 ? opening : terms).has(term)).length;
    const score = shared / core.length;
    return score === 1 || (shared > 1 && score >= 0.5) ? { group, score, shared } : [];
  });
  scored.sort((a, b) => b.score - a.score || b.shared - a.shared);
  return scored.filter(({ score }) => score >= 0.75 * (scored[0]?.score ?? 0)).map(({ group }) => group);
}

export async function recurrenceOf(
  source: Source,
  groups: readonly Group[],
  rules: readonly RuleFile[],
): Promise<Recurrence> {
  const { database, period, masks, signal } = source;
  const result: Recurrence = { rules: [], undated: [], unmatched: [] };
  const query = `
    SELECT count(*) FILTER (timestamp < $1) AS before, count(*) FILTER (timestamp >= $1) AS after
    FROM events WHERE type = 'user_message' AND author = 'human' AND NOT is_replay AND ${within(period)}`;
  for (const { date, since, ...rule } of rules) {
    await setImmediate();
    const file = masks.name(rule.file);
    const matches = matchesOf(masks.text(rule.text), groups);
    if (!since) result.undated.push(file);
    if (!matches[0]) result.unmatched.push(file);
    if (!date || !since || !matches[0]) continue;

    const [prompts] = await database.rows<{ before: number; after: number }>(query, { params: [since], signal });
    const times = matches.flatMap(({ members }) => members.flatMap(({ timestamp }) => timestamp ?? []));
    const earlier = times.filter((time) => time < since).length;
    const [before, after] = [
      rateOf(earlier, prompts?.before ?? 0),
      rateOf(times.length - earlier, prompts?.after ?? 0),
    ];
    const clusters = matches.map(({ cluster }) => cluster.id);
    result.rules.push({
      file,
      date,
      clusters,
      label: matches[0].cluster.label,
      before,
      after,
      verdict: verdictOn(before, after),
    });
  }
  return result;
}
