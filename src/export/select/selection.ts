import { invalidValue } from '../../errors.js';
import type { Exporter } from '../exporter.js';
import { CREATE_LENDERS } from '../load/borrowed.js';
import { findGaps } from '../load/gaps.js';
import { copyTexts } from '../load/texts.js';
import { hasRows } from '../options.js';
import type { Benchmark } from './benchmark.js';
import { dropDuplicates, dropStraddlingDuplicates } from './duplicates.js';
import { assignSplits, lot } from './splits.js';
import { survey } from './survey.js';

const WITH_LENDERS = 'SELECT session_id FROM kept UNION SELECT lender_id FROM lenders';

/**
 * Decides which of the `picks` are exported and to which split, and readies their text. `material` is an SQL condition on
 * events: a session with no such event has nothing to export.
 */
export async function select(exporter: Exporter, benchmark: Benchmark | null, material: string | null): Promise<void> {
  const { format, dedup, split, sample, seed, pairBy } = exporter.settings;
  await checkContextKinds(exporter);
  if (format === 'kto') await exporter.drop('no_label', 'SELECT session_id FROM picks WHERE label IS NULL');
  if (format === 'dpo') await exporter.drop('no_reward', 'SELECT session_id FROM picks WHERE score IS NULL');
  // A sub-agent's session is a part of a run.
  if (pairBy === 'task')
    await exporter.drop('no_task', "SELECT session_id FROM sessions WHERE task IS NULL OR relation = 'subagent'");
  if (material)
    await exporter.drop(
      'no_example',
      `SELECT session_id FROM picks ANTI JOIN (FROM events WHERE ${material}) USING (session_id)`,
    );
  await exporter.run(CREATE_LENDERS);
  if (hasRows(format))
    await exporter.drop('missing_history', 'SELECT DISTINCT session_id FROM lenders WHERE last_seq IS NULL');
  await findGaps(exporter);
  const needsSurvey = dedup || split || benchmark || format === 'dpo';
  if (needsSurvey) {
    await copyTexts(exporter, WITH_LENDERS, benchmark !== null);
    await survey(exporter, benchmark);
  }
  if (benchmark) await exporter.drop('overlap', 'SELECT session_id, match, seq FROM survey WHERE match IS NOT NULL');
  if (dedup) await dropDuplicates(exporter);
  if (split) {
    await assignSplits(exporter, split);
    await dropStraddlingDuplicates(exporter);
  }
  if (sample)
    await exporter.drop(
      'not_sampled',
      `SELECT session_id FROM kept ORDER BY ${lot('sample', seed, 'session_id')}, 1 OFFSET ${sample}`,
    );
  if (!needsSurvey && format !== 'tables') await copyTexts(exporter, WITH_LENDERS, false);
}

async function checkContextKinds(exporter: Exporter): Promise<void> {
  const { dropContext } = exporter.settings;
  if (!dropContext.length) return;
  const found = await exporter.run<{ subtype: string }>(`
    SELECT subtype FROM events WHERE type = 'context' AND subtype IS NOT NULL
    GROUP BY subtype ORDER BY sum(n_chars) DESC NULLS LAST, subtype`);
  const kinds = new Set([...found.map(({ subtype }) => subtype), 'system_prompt', 'tools']);
  const unknown = dropContext.find((kind) => !kinds.has(kind));
  if (unknown === undefined) return;
  throw invalidValue('--drop-context', unknown, `a kind of context in this data (${[...kinds].join(', ')})`);
}
