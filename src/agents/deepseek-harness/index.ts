import { join, posix } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { decoderOf, ignore } from '../../decode/handlers.js';
import { INCIDENTS } from '../../decode/header.js';
import type { LogFile } from '../../decode/log-file.js';
import { str } from '../../decode/values.js';
import { plainName } from '../../read/compressed-names.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { CHUNKS, handlers } from './events.js';
import { ROLES } from './surface.js';

const LOG_NAME = /^(session(?:\.\d+)?)(?:\.v(\d+))?\.jsonl(?:\.zstd)?$/;
const OWN_TYPE = /^(?:(?:turn|step)\/(?:start|end)|tool\/call|request\/header)$/;

/** Pi's and STS's headers have the same type, so this one yields where they claim it. */
const isHeader = (record: JsonObject) =>
  record.type === 'session' && (typeof record.createdAt === 'number' || 'delegationDepth' in record);

const isEvent = ({ type, data }: JsonObject) =>
  isObject(data) && (CHUNKS.has(type) || ROLES.has(type) || OWN_TYPE.test(str(type) ?? ''));

export const deepseekHarness = defineAgent({
  agent: 'deepseek-harness',
  label: 'DeepSeek Harness',
  tools: { shell: 'pwsh', agent: 'subagent_fork' },
  locations: ({ setting, home }) => [join(setting('DSH_HOME') ?? join(home, '.dsh'), 'sessions')],
  siblings: /^session(?:\.v?\d+)*\.jsonl$/,
  output: { wrappers: [/Full formatted result stored at: .*/], truncations: [/\. Full formatted result stored at: /] },
  format: 'deepseek-harness-session',
  records: INCIDENTS,
  detect: (record) => isEvent(record) || (isHeader(record) && 'shared'),
  open(log) {
    const newer = newerGeneration(log.file);
    if (!newer) return decoderOf(handlers)(log);
    log.file.explainSkip(`an older generation of a DeepSeek Harness session, which is read from ${newer} beside it`);
    return ignore;
  },
});

/** An upgrade rewrites a log under a higher version and keeps the old file. Names the one that took this file's place. */
function newerGeneration(file: LogFile): string | null {
  const [, stem, version = 0] = LOG_NAME.exec(posix.basename(plainName(file.name))) ?? [];
  if (!stem) return null;
  let newest = { name: null as string | null, version: Number(version) };
  for (const name of file.beside.list('.')) {
    const match = LOG_NAME.exec(name);
    if (match?.[1] === stem && Number(match[2]) > newest.version) newest = { name, version: Number(match[2]) };
  }
  return newest.name;
}
