// Writes the formats that have a document for each session.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Exporter } from './exporter.js';
import { IN_ID_ORDER, readSessions } from './load/sessions.js';
import type { ExportWriter } from './output/writer.js';
import { tally } from './report.js';
import { type Family, fileStem, type SessionFormat } from './shapes/session-format.js';

const WITH_CHILDREN = `
  FROM (${IN_ID_ORDER}) LEFT JOIN (
    SELECT parent_session_id AS session_id, list(struct_pack(s.session_id, parent_seq) ORDER BY s.session_id) AS children
    FROM sessions s SEMI JOIN kept USING (session_id)
    WHERE relation = 'subagent'
    GROUP BY parent_session_id
  ) USING (session_id)`;

export async function writeDocuments(exporter: Exporter, writer: ExportWriter, format: SessionFormat): Promise<void> {
  const { names, ledger } = writer;
  const { report } = exporter;
  const hasFiles = !names.extension;
  for await (const session of readSessions<Family>(exporter, { ...format.reading, queue: WITH_CHILDREN })) {
    const { session_id, split } = session;
    const document = format.document(session, hasFiles);
    await ledger.settle(session, document === null ? 'no_example' : null);
    if (document === null) continue;
    ledger.fileOf(split).examples++;
    if (hasFiles)
      await writeFile(join(await writer.folder(split), fileStem(session_id) + format.suffix), `${document}\n`);
    else await writer.addLine(split, document);
  }
  if (hasFiles) for (const split of names.splits) await writer.folder(split);
  else await writer.finishRows({});

  await ledger.flushDrops();
  const [left] = await exporter.run<{ abandoned: number; images: number; attachments: number }>(`
    SELECT count(*) FILTER (type = 'assistant_message' AND NOT is_active) AS abandoned,
      coalesce(sum(n_images), 0) AS images, coalesce(sum(n_attachments), 0) AS attachments
    FROM events SEMI JOIN kept USING (session_id)
    LEFT JOIN (
      SELECT session_id, seq, n_images, n_attachments FROM content WHERE n_images > 0 OR n_attachments > 0
    ) USING (session_id, seq)
    WHERE NOT is_replay`);
  tally(report.dropped.responses, 'abandoned_branch', left?.abandoned);
  tally(report.dropped.parts, 'image', left?.images);
  tally(report.dropped.parts, 'attachment', left?.attachments);
}
