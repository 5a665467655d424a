import type { Database } from '../duckdb/database.js';
import { badOption } from '../errors.js';
import { periodOf } from '../period.js';
import { ANALYSIS_VIEWS } from '../schema/analysis-views.js';
import { auc, aucInterval, crossValidatedAuc, FOLDS, mean } from './classifier.js';
import { type Pacer, pacer } from './pacer.js';
import { type FeatureOptions, sessionsDuring, turnsOf } from './queries.js';

export interface TroubleOptions extends FeatureOptions {
  /** An SQL condition on `sessions` that holds for a struggling one. The default is `n_errors >= 5`. */
  label?: string | undefined;
}

interface Average {
  /** Sessions for which it is known. */
  n: number;
  mean: number | null;
  median: number | null;
}

export interface Comparison {
  name: string;
  struggling: Average;
  healthy: Average;
  /** The chance that it is higher for a struggling session than for a healthy one. */
  auc: number | null;
}

interface Prediction {
  /** Cross-validated, from the features. 0.5 is chance. */
  auc: number;
  /** A rough 95% interval. */
  interval: [low: number, high: number];
  /** The same from the number of tool calls alone: a longer session has more chances to fail. */
  length_auc: number;
  folds: number;
}

export interface Trouble {
  label: string;
  turns: number;
  struggling: number;
  healthy: number;
  /** Sessions that are left out: the label is NULL, or the model never answered. */
  excluded: number;
  /** Sessions with no more than `turns` prompts, whose features describe all of the session and so foretell nothing. */
  seen_whole: number;
  /** Over whole sessions. */
  totals: Comparison[];
  /** Over the first turns. */
  features: Comparison[];
  prediction: Prediction | null;
  /** Why there is no prediction. */
  note: string | null;
}

interface Labelled {
  family: string;
  label: boolean;
  totals: Record<string, number | null>;
  features: Record<string, number | null>;
}

const MIN_FAMILIES = 2 * FOLDS;
const FEATURES = Object.keys(ANALYSIS_VIEWS.session_features).filter((name) => !/^(session_id|n_errors)$/.test(name));
const TOTALS = {
  cost_total: 'cost_total',
  prompt_tokens: 'input_tokens + cache_read_tokens + cache_write_tokens',
  output_tokens: 'output_tokens',
  minutes: 'epoch(ended_at - started_at) / 60',
  n_turns: 'n_turns',
  n_tool_calls: 'n_tool_calls',
  n_errors: 'n_errors',
  n_interruptions: 'n_interruptions',
  n_compactions: 'n_compactions',
};

export async function trouble(database: Database, options: TroubleOptions): Promise<Trouble> {
  const { label = 'n_errors >= 5', signal } = options;
  const turns = turnsOf(options);
  await checkLabel(database, label, signal);
  const totals = Object.entries(TOTALS).map(([name, expression]) => `${name} := ${expression}`);
  const query = `
    SELECT s.* EXCLUDE (session_id), f AS features
    FROM (
      SELECT session_id, root_session_id AS family, if(n_responses > 0, (\n${label}\n), NULL) AS label,
        struct_pack(${totals.join(', ')}) AS totals
      FROM (${sessionsDuring(periodOf(options))}) sessions
    ) s
    LEFT JOIN session_features(turns := ${turns}) f ON f.session_id = s.session_id
    ORDER BY s.session_id`;
  const rows = await database.rows<Labelled>(query, { signal });
  const sessions = rows.filter((row) => row.label !== null);
  const struggling = sessions.filter((row) => row.label).length;
  return {
    label,
    turns,
    struggling,
    healthy: sessions.length - struggling,
    excluded: rows.length - sessions.length,
    seen_whole: sessions.filter((row) => (row.totals.n_turns ?? 0) <= turns).length,
    totals: Object.keys(TOTALS).map((name) => compare(sessions, 'totals', name)),
    features: FEATURES.map((name) => compare(sessions, 'features', name)),
    ...(await predict(sessions, pacer(signal))),
  };
}

async function checkLabel(database: Database, label: string, signal: AbortSignal | undefined): Promise<void> {
  const invalid = (problem: string) =>
    badOption(
      `Invalid label "${label}": expected a condition on the columns of sessions, such as n_errors >= 5. ${problem}`,
    );
  const columns = await database
    .rows<{ column_type: string }>(`DESCRIBE SELECT (\n${label}\n), session_id FROM sessions`, { signal })
    .catch((error) => {
      throw error.code === 'QUERY_FAILED' ? invalid(error.message.split('\n')[0]) : error;
    });
  const type = columns[0]?.column_type;
  if (type !== 'BOOLEAN') throw invalid(`Its type is ${type}.`);
}

function compare(sessions: Labelled[], part: 'totals' | 'features', name: string): Comparison {
  const valuesOf = (label: boolean) =>
    sessions
      .filter((session) => session.label === label)
      .map((session) => session[part]?.[name] ?? null)
      .filter((value) => value !== null);
  const [struggling, healthy] = [valuesOf(true), valuesOf(false)];
  const area = struggling.length && healthy.length ? auc(struggling, healthy) : null;
  return { name, struggling: averageOf(struggling), healthy: averageOf(healthy), auc: area };
}

function averageOf(values: number[]): Average {
  const n = values.length;
  if (!n) return { n, mean: null, median: null };
  const middle = values.toSorted((a, b) => a - b).slice((n - 1) >> 1, (n >> 1) + 1);
  return { n, mean: mean(values), median: mean(middle) };
}

async function predict(sessions: Labelled[], pace: Pacer): Promise<Pick<Trouble, 'prediction' | 'note'>> {
  const familiesWith = (label: boolean) => new Set(sessions.flatMap((s) => (s.label === label ? s.family : []))).size;
  const [struggling, healthy] = [familiesWith(true), familiesWith(false)];
  if (Math.min(struggling, healthy) < MIN_FAMILIES) {
    const found = `there are ${struggling} struggling and ${healthy} healthy`;
    return {
      prediction: null,
      note: `Too few sessions to predict: it takes ${MIN_FAMILIES} unrelated ones of each kind, and ${found}.`,
    };
  }
  // Counts and lengths span orders of magnitude.
  const scaled = (value: number | null) => (value === null ? null : Math.log1p(value));
  const aucFrom = (names: string[]) =>
    crossValidatedAuc(
      sessions.map((session) => ({
        ...session,
        features: names.map((name) => scaled(session.features?.[name] ?? null)),
      })),
      pace,
    );
  const area = await aucFrom(FEATURES);
  const interval = aucInterval(area, struggling, healthy);
  return { prediction: { auc: area, interval, length_auc: await aucFrom(['n_tool_calls']), folds: FOLDS }, note: null };
}
