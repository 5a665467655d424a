import { isDeepStrictEqual } from 'node:util';
import { objectOf } from '../../decode/chat/cells.js';
import type { Decoder, Format, Source } from '../../decode/format.js';
import { str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { goose } from '../goose.js';
import { hermes } from '../hermes/session.js';
import { sts } from '../sts.js';
import { vtcodeArchive } from '../vtcode/archive.js';
import { dataclaw } from './dataclaw.js';
import { addPlainRow, messagesKey, messagesOf } from './plain-row.js';
import { traceRows } from './traces.js';

/** These have lists of messages too, and more besides. */
const RICHER = [traceRows, vtcodeArchive, goose, hermes, dataclaw, sts];

const isPlain = (row: JsonObject) => messagesKey(row) !== undefined && !RICHER.some((format) => format.detect(row));

export const messageRows: Format = {
  name: 'rows of messages',
  agent: ['messages', 'sharegpt'],
  // An event of another agent's stream can repeat the conversation, as Pi's `agent_end` does.
  detect: (row) => row.type === undefined && isPlain(row),
  guess: (row) => row.type !== 'agent_end' && isPlain(row),
  open: (source) => new RowsDecoder(source),
};

/** Harbor exports a trial once per step, each row extending the one before. Only the longest is decoded. */
class RowsDecoder implements Decoder {
  private trial: { row: JsonObject; messages: unknown[]; line: number } | null = null;

  constructor(private readonly source: Source) {}

  push(row: JsonObject): void {
    const messages = messagesOf(row);
    const { trial } = this;
    const isSameTrial = trial && trial.row.trial_name === row.trial_name && trial.row.run_id === row.run_id;
    if (isSameTrial && startsWith(trial.messages, messages)) return;
    if (!isSameTrial || !startsWith(messages, trial.messages)) this.end();
    if (str(row.trial_name)) this.trial = { row, messages, line: this.source.line };
    else addPlainRow(row, this.source);
  }

  end(): void {
    const { trial, source } = this;
    this.trial = null;
    if (trial) source.attempt(trial.line, () => addPlainRow(trial.row, source, trial.line));
  }
}

function startsWith(messages: unknown[], start: unknown[]): boolean {
  const said = (value: unknown) => {
    const message = objectOf(value);
    return [message.role ?? message.from, message.content ?? message.value];
  };
  return start.length <= messages.length && start.every((it, at) => isDeepStrictEqual(said(it), said(messages[at])));
}
