// Kimi Code's wire file: one for each agent of a session.
import { defineFormat } from '../../decode/agent.js';
import { INCIDENTS } from '../../decode/header.js';
import { str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { CodeFolder } from './code-folder.js';
import { CodeRecords } from './code-records.js';

const OWN_TYPE =
  /^(?:context\.(?:append_\w+|apply_compaction)|turn\.(?:prompt|steer|cancel|ended)|usage\.record|llm\.(?:request|tools_snapshot)|profile\.bind|config\.update|agent\.message\.appended)$/;

/** Kimi CLI's header is the same but for the date. */
const isHeader = (record: JsonObject) =>
  record.type === 'metadata' && 'protocol_version' in record && 'created_at' in record;

const isOwn = (record: JsonObject) =>
  OWN_TYPE.test(str(record.type) ?? '') && ('time' in record || 'message' in record);

export const codeWire = defineFormat({
  label: 'Kimi Code',
  format: 'kimi-code-wire',
  records: INCIDENTS,
  detect: (record) => isHeader(record) || isOwn(record),
  open(log) {
    let header: JsonObject | null = null;
    let records: CodeRecords;
    return (record) => {
      if (isHeader(record)) {
        header = record;
        return log.current?.close();
      }
      // A session begins at the record after its header, which is the first to name the agent.
      if (!log.current) {
        if (!header && !('time' in record) && !isOwn(record)) return log.unknown(record);
        const folder = new CodeFolder(log.nOpened ? null : log.file, str(record.agentId));
        // A fork's header is a copy, and older than the date in its `state.json`.
        const createdAt = Math.max(time(header?.created_at) ?? 0, folder.createdAt ?? 0);
        records = new CodeRecords(log.begin({ program: 'kimi-code', ...folder.header, createdAt }), folder);
      }
      records.push(record);
    };
  },
});
