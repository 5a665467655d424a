// Logistic regression, and an honest measure of how well it tells two classes apart.
import { createHash } from 'node:crypto';
import type { Pacer } from './pacer.js';

interface LabelledFeatures {
  /** Examples of one family resemble each other, so they are never split between training and testing. */
  family: string;
  label: boolean;
  features: (number | null)[];
}

export const FOLDS = 5;
const SWEEPS = 30;
/** The weight of the squared coefficients, which keeps them finite when the classes separate. */
const RIDGE = 1;

/** The chance that a positive has a higher score than a negative. A tie counts half. */
export function auc(positives: readonly number[], negatives: readonly number[]): number {
  const sorted = Float64Array.from(negatives).sort();
  let [below, notAbove, wins] = [0, 0, 0];
  for (const score of Float64Array.from(positives).sort()) {
    while ((sorted[below] ?? Infinity) < score) below++;
    while ((sorted[notAbove] ?? Infinity) <= score) notAbove++;
    wins += (below + notAbove) / 2;
  }
  return wins / (positives.length * negatives.length);
}

/** Hanley and McNeil's 95% interval, widened by a case of each class so that a perfect score has one too. */
export function aucInterval(area: number, positives: number, negatives: number): [low: number, high: number] {
  const fewer = Math.min(positives, negatives);
  const a = (area * fewer + 1) / (fewer + 2);
  const spread =
    a * (1 - a) + (positives - 1) * (a / (2 - a) - a * a) + (negatives - 1) * ((2 * a * a) / (1 + a) - a * a);
  const margin = 1.96 * Math.sqrt(spread / (positives * negatives));
  return [Math.max(0, area - margin), Math.min(1, area + margin)];
}

/** The mean of each fold's own AUC. Pooling the scores of different models would pull it below 0.5 for mere noise. */
export async function crossValidatedAuc(examples: readonly LabelledFeatures[], pace: Pacer): Promise<number> {
  const folds = foldsOf(examples);
  const areas: number[] = [];
  for (let fold = 0; fold < FOLDS; fold++) {
    const isTested = ({ family }: LabelledFeatures) => folds.get(family) === fold;
    const score = await fit(
      examples.filter((example) => !isTested(example)),
      pace,
    );
    const scores = (label: boolean) => examples.filter((each) => isTested(each) && each.label === label).map(score);
    areas.push(auc(scores(true), scores(false)));
  }
  return mean(areas);
}

/** Deals the families out in an order that looks random but repeats, and so that each fold gets both labels. */
export function foldsOf(examples: readonly LabelledFeatures[]): Map<string, number> {
  const labels = new Map<string, Set<boolean>>();
  for (const { family, label } of examples)
    labels.set(family, (labels.get(family) ?? new Set()).add(label) as Set<boolean>);
  const keyed = [...labels].map(([family, seen]) => {
    // Mixed families go in the middle, which makes those with a positive one run, and those with a negative another.
    const stratum = seen.size === 2 ? 1 : seen.has(true) ? 0 : 2;
    return { family, key: `${stratum}${createHash('sha256').update(family).digest('hex')}` };
  });
  return new Map(keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ family }, index) => [family, index % FOLDS]));
}

/** Cyclic coordinate descent with Newton steps. Gives the function that scores an example. */
async function fit(examples: readonly LabelledFeatures[], pace: Pacer): Promise<(example: LabelledFeatures) => number> {
  const features = examples[0]?.features.map((_, index) => standardized(examples, index)) ?? [];
  const terms = [() => 1, ...features].map((read) => ({ read, values: Float64Array.from(examples, read), weight: 0 }));
  const labels = Float64Array.from(examples, ({ label }) => Number(label));
  const logits = new Float64Array(examples.length);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const term of terms) {
      await pace();
      let [slope, curvature] = [RIDGE * term.weight, RIDGE];
      for (let row = 0; row < logits.length; row++) {
        const value = term.values[row] as number;
        const chance = 1 / (1 + Math.exp(-(logits[row] as number)));
        slope += (chance - (labels[row] as number)) * value;
        curvature += chance * (1 - chance) * value * value;
      }
      // Far from the optimum a full step can overshoot.
      const step = Math.max(-1, Math.min(1, -slope / curvature));
      term.weight += step;
      for (let row = 0; row < logits.length; row++) (logits[row] as number) += step * (term.values[row] as number);
    }
  }
  return (example) => terms.reduce((sum, { read, weight }) => sum + weight * read(example), 0);
}

/** Reads a feature in standard deviations from the mean of `examples`. An unknown one is taken to be that mean. */
function standardized(examples: readonly LabelledFeatures[], index: number): (example: LabelledFeatures) => number {
  const known = examples.map(({ features }) => features[index] ?? null).filter((value) => value !== null);
  const center = mean(known);
  const deviation = Math.sqrt(mean(known.map((value) => (value - center) ** 2)));
  // What is left of a constant is rounding error.
  return deviation > 1e-9 ? ({ features }) => ((features[index] ?? center) - center) / deviation : () => 0;
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
