// Turns the kept sessions into rows or documents, for each kind of format.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Examples } from './examples/examples.js';
import { pairOf } from './examples/pairs.js';
import type { TokenBudget } from './examples/token-budget.js';
import { isTurn } from './examples/training-chat.js';
import type { Exporter } from './exporter.js';
import { IN_ID_ORDER, type LoadedSession, readSessions, SEEN } from './load/sessions.js';
import type { ExportWriter } from './output/writer.js';
import { type ResponseReason, tally } from './report.js';
import { stringify } from './shapes/json.js';
import { PROVENANCE, provenanceOf, type RowFormat } from './shapes/row-format.js';
import { type Family, fileStem, type SessionFormat } from './shapes/session-format.js';
import { DPO_SHAPE, dpoRow } from './shapes/trl.js';

/** `datasets` types a JSONL file by its first 10 MB, so a short session of each kind comes before the rest. */
const SPECIMENS_FIRST = `
  WITH ranked AS (
    SELECT kept.*, 1 = row_number() OVER (
      PARTITION BY split, agent, session_id IN (SELECT session_id FROM events WHERE type = 'context' AND subtype = 'tools')
      ORDER BY n_turns > 0 AND n_tool_calls > 0 DESC, ending = 'completed' DESC, n_events, session_id
    ) AS is_specimen
    FROM kept JOIN sessions USING (session_id)
  )
  SELECT * EXCLUDE (is_specimen), row_number() OVER (ORDER BY is_specimen DESC, session_id) AS place FROM ranked`;

export async function writeExamples(
  exporter: Exporter,
  writer: ExportWriter,
  format: RowFormat,
  budget: TokenBudget | null,
): Promise<void> {
  const { report } = writer;
  const examples = new Examples(exporter.settings, budget, report);
  const reading = { queue: SPECIMENS_FIRST, events: `(${SEEN}) OR type = 'assistant_message'` };
  for await (const session of readSessions(exporter, reading)) {
    const before = { ...report.dropped.responses };
    let isExported = false;
    for (const example of examples.of(session)) {
      exporter.throwIfStopped();
      const row = format.row(example, session, report);
      const provenance = provenanceOf(session, example.last.seq, example.tools);
      if (format.holdsProvenance) await writer.addRow(session.split, stringify({ ...row, ...provenance }));
      else await writer.addRow(session.split, stringify(row), provenance);
      isExported = true;
      for (const message of format.canMask ? [] : example.history) {
        if (!isTurn(message) || example.targets.has(message)) continue;
        report.unmasked[message.mask === 'carried' || !message.mask ? 'repeated' : 'other']++;
      }
    }
    const hasLost = (reason: ResponseReason) => report.dropped.responses[reason] !== before[reason];
    const reason = hasLost('too_long') ? 'too_long' : hasLost('after_last_answer') ? 'no_answer' : 'no_example';
    await writer.settle(session, isExported ? null : reason);
  }
  await writer.finishRows({ ...format.shape, ...(format.holdsProvenance && PROVENANCE) });
}

/**
 * Orders the runs of each prompt for pairing: a best run, then the worse runs that it is paired with. Where several tie
 * for best, the worse ones are shared among them in turn.
 */
const BY_PROMPT = `
  WITH
    rated AS (
      SELECT kept.*, prompt_hash, reward = max(reward) OVER (PARTITION BY prompt_hash, split) AS is_best
      FROM kept JOIN survey USING (session_id) JOIN sessions USING (session_id)
    ),
    paired AS (
      SELECT *, (row_number() OVER (PARTITION BY prompt_hash, split, is_best ORDER BY session_id) - 1)
        % count(*) FILTER (is_best) OVER (PARTITION BY prompt_hash, split) AS partner
      FROM rated
    )
  SELECT session_id, split, label, is_best,
    row_number() OVER (ORDER BY prompt_hash, split, partner, is_best DESC, session_id) AS place
  FROM paired`;

export async function writePairs(exporter: Exporter, writer: ExportWriter, budget: TokenBudget | null): Promise<void> {
  await exporter.drop('no_example', 'SELECT session_id FROM survey WHERE prompt_hash IS NULL');
  let best: { session: LoadedSession; isPaired: boolean } | undefined;
  const settleBest = () => best && writer.settle(best.session, best.isPaired ? null : 'no_pair');
  for await (const session of readSessions<{ is_best: boolean }>(exporter, { queue: BY_PROMPT, events: SEEN })) {
    if (session.is_best || !best) {
      await settleBest();
      best = { session, isPaired: false };
      continue;
    }
    const pair = pairOf(best.session, session, exporter.settings);
    const sides = pair ? [pair.chosen, pair.rejected] : [];
    const isTooLong =
      pair &&
      budget &&
      sides.some((side) => budget.fitting([...pair.history, side], pair.tools) <= pair.history.length);
    await writer.settle(session, isTooLong ? 'too_long' : pair ? null : 'no_pair');
    if (!pair || isTooLong) continue;
    const row = {
      ...dpoRow(pair),
      ...provenanceOf(best.session, pair.chosen.seq, pair.tools),
      rejected_session_id: session.session_id,
    };
    await writer.addRow(session.split, stringify(row));
    writer.report.targets += sides.length;
    best.isPaired = true;
  }
  await settleBest();
  await writer.finishRows({ ...DPO_SHAPE, ...PROVENANCE, rejected_session_id: 'VARCHAR' });
}

const WITH_CHILDREN = `
  FROM (${IN_ID_ORDER}) LEFT JOIN (
    SELECT parent_session_id AS session_id, list(struct_pack(s.session_id, parent_seq) ORDER BY s.session_id) AS children
    FROM sessions s SEMI JOIN kept USING (session_id)
    WHERE relation = 'subagent'
    GROUP BY parent_session_id
  ) USING (session_id)`;

export async function writeDocuments(exporter: Exporter, writer: ExportWriter, format: SessionFormat): Promise<void> {
  const { names, report } = writer;
  const hasFiles = !names.extension;
  for await (const session of readSessions<Family>(exporter, { ...format.reading, queue: WITH_CHILDREN })) {
    const { session_id, split } = session;
    const document = format.document(session, hasFiles);
    await writer.settle(session, document === null ? 'no_example' : null);
    if (document === null) continue;
    if (hasFiles) {
      await writeFile(join(await writer.folder(split), fileStem(session_id) + format.suffix), `${document}\n`);
      writer.fileOf(split).examples++;
    } else await writer.addRow(split, document);
  }
  if (hasFiles) for (const split of names.splits) await writer.folder(split);
  else await writer.finishRows({});

  await writer.flushDrops();
  const [left] = await exporter.run<{ abandoned: number; images: number }>(`
    SELECT count(*) FILTER (type = 'assistant_message' AND NOT is_active) AS abandoned, coalesce(sum(n_images), 0) AS images
    FROM events SEMI JOIN kept USING (session_id)
    LEFT JOIN (SELECT session_id, seq, n_images FROM content WHERE n_images > 0) USING (session_id, seq)
    WHERE NOT is_replay`);
  tally(report.dropped.responses, 'abandoned_branch', left?.abandoned);
  tally(report.dropped.parts, 'image', left?.images);
}
