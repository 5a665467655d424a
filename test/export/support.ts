import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { rowsOf } from '../../scripts/exports/structure.mjs';
import { tempFolder } from '../support/files';
import { piSession } from '../support/pi-log';

export const idOf = (name) =>
  createHash('md5')
    .update(name)
    .digest('hex')
    .replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-');

export const user = (text) => ({ message: { role: 'user', content: [{ type: 'text', text }] } });

export const says = (text, { thinking, calls = [], stop = calls.length ? 'toolUse' : 'stop' } = {}) => ({
  message: {
    role: 'assistant',
    model: 'claude-sonnet-4-5',
    provider: 'anthropic',
    stopReason: stop,
    content: [
      ...(thinking ? [{ type: 'thinking', thinking }] : []),
      ...(text ? [{ type: 'text', text }] : []),
      ...calls.map(([id, input, name = 'bash']) => ({ type: 'toolCall', id, name, arguments: input })),
    ],
    usage: { input: 100, output: 10, cacheRead: 30, cacheWrite: 5 },
  },
});

export const result = (toolCallId, text, more = {}) => ({
  message: {
    role: 'toolResult',
    toolCallId,
    toolName: 'bash',
    content: [{ type: 'text', text }],
    isError: false,
    ...more,
  },
});

/** A Claude Code log, from lines of `[type, content, other fields]`. */
export const claudeLog = (name, ...lines) =>
  lines.map(([type, content, { model = 'claude-opus-4-5', ...more } = {}], n) => ({
    type,
    uuid: idOf(`line ${n}`),
    parentUuid: n ? idOf(`line ${n - 1}`) : null,
    sessionId: idOf(name),
    timestamp: new Date(Date.UTC(2026, 2, 1, 0, 0, n)).toISOString(),
    message: { role: type, content, ...(type === 'assistant' && { id: `msg_${n}`, model }) },
    ...more,
  }));

/** A Pi log whose id and times follow from its name. */
export function piLog(name, entries, { day = 1, ...header } = {}) {
  // Sessions that share a millisecond and token counts would be taken for copies.
  const start = Date.UTC(2026, 2, day) + (Number.parseInt(idOf(name).slice(0, 8), 16) % 80_000_000);
  const time = (n) => new Date(start + 1000 * n).toISOString();
  return piSession({ id: idOf(name), cwd: '/work/shop', ...header }, entries, time);
}

export const piLogs = (logs) =>
  Object.fromEntries(
    Object.entries(logs).map(([name, entries], day) => [`${name}.jsonl`, piLog(name, entries, { day: day + 1 })]),
  );

/** A condition for the sessions of these files. */
export const named = (...names) =>
  `regexp_extract(source_file, 'logs/([^./]+)', 1) IN (${names.map((name) => `'${name}'`)})`;

/** Exports to a new folder, and reads back what was written. Looking for secrets is most of the cost, so it is asked for. */
export async function exported({ dataset }, options = {}, name = 'out.jsonl') {
  const folder = tempFolder();
  const path = join(folder, name);
  const report = await dataset.export(path, { keepSecrets: !options.redact, ...options });
  const read = (file) => (existsSync(join(folder, file)) ? [...rowsOf(join(folder, file))] : []);
  return {
    folder,
    path,
    report,
    read,
    rows: name.endsWith('.jsonl') ? read(name) : [],
    dropped: read(`${name}.dropped.jsonl`),
  };
}

/** Each message as `role: content [call ids]`. */
export const outline = (messages) =>
  messages.map(
    ({ role, content, tool_calls }) => `${role}: ${content}${tool_calls ? ` [${tool_calls.map(({ id }) => id)}]` : ''}`,
  );

/** Distinct words without digits, the same for the same arguments. */
export const prose = (topic, count) =>
  Array.from({ length: count }, (_, n) =>
    idOf(`${topic} ${n}`)
      .slice(0, 7)
      .replace(/\d/g, (digit) => 'ghijklmnop'[digit]),
  );
