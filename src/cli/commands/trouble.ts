import { type Comparison, type Trouble, trouble } from '../../analysis/trouble.js';
import { counted, grouped } from '../../numbers.js';
import { withAnalysisData } from '../analysis-data.js';
import type { ReadFlags } from '../flags.js';
import { facts, heading, printResult, section } from '../sections.js';
import { screenWidth } from '../terminal.js';
import { hanging } from '../wrap.js';

export function run(paths: string[], flags: ReadFlags & { json?: boolean; label?: string; turns?: number }) {
  return withAnalysisData(paths, flags, async ({ database }, options) => {
    await printResult(await trouble(database, { ...options, label: flags.label, turns: flags.turns }), flags, asText);
  });
}

function asText(result: Trouble): string {
  const firstTurns = result.turns === 1 ? 'first turn' : `first ${result.turns} turns`;
  const table = (title: string, comparisons: Comparison[], average: 'mean' | 'median') =>
    section(
      `${title} (${average}s; auc is the chance that a struggling one has more)`,
      comparisons.filter(({ auc }) => auc !== null),
      ({ name, struggling, healthy, auc }) => ({
        measure: name,
        struggling: rounded(struggling[average]),
        healthy: rounded(healthy[average]),
        auc: rounded(auc),
      }),
    );
  return [
    facts({
      Struggling: `${counted(result.struggling, 'session')}, where ${result.label}`,
      Healthy: counted(result.healthy, 'session'),
      ...(result.excluded && {
        'Left out': `${grouped(result.excluded)}, without a response or where the label is NULL`,
      }),
    }),
    table('Whole sessions', result.totals, 'median'),
    table(`The ${firstTurns}`, result.features, 'mean'),
    heading(`Predicting it from the ${firstTurns}, without error counts`),
    predictionText(result),
  ].join('');
}

function predictionText({ prediction, note, seen_whole }: Trouble): string {
  if (!prediction) return `${hanging(note ?? '', 0, screenWidth())}\n`;
  const [low, high] = prediction.interval;
  const verdict = low > 0.5 ? 'better than chance' : 'not shown to be better than chance';
  return facts({
    AUC: `${prediction.auc.toFixed(2)} (95% interval ${low.toFixed(2)} to ${high.toFixed(2)}): ${verdict}`,
    Baseline: `${prediction.length_auc.toFixed(2)} from the number of tool calls alone`,
    Method: `logistic regression in ${prediction.folds} folds, with each family of sessions in one fold`,
    ...(seen_whole && {
      Caution: `${counted(seen_whole, 'session')} had no later turns, so nothing was left to foretell`,
    }),
  });
}

function rounded(value: number | null): number | null {
  return value === null ? null : Math.round(value * 100) / 100;
}
