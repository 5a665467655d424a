import { resolve } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { sqlite } from './sqlite.js';
import { exported, storeRows, tree } from './stored.js';
import { stream } from './stream.js';

export const opencode = defineAgent({
  agent: 'opencode',
  label: 'OpenCode',
  tools: { search: 'codesearch', plan: 'plan_enter plan_exit' },
  locations({ setting }) {
    const chosen = setting('OPENCODE_DB');
    // Each release channel has a store of its own.
    const stores = chosen ? [chosen] : ['opencode.db', 'opencode-*.db'];
    const folders = ['storage/session', 'storage/message', 'storage/part'];
    return [...stores, ...folders].map((path) => resolve(setting('XDG_DATA_HOME'), 'opencode', path));
  },
  sidecars: [/-wal$/, /(?:^|\/)(?:message\/ses_[^/]+|part\/msg_[^/]+)\/[^/]+\.json$/],
  globalId: /ses_[0-9a-z]{20,}/,
  output: { truncations: [/\.\.\.output truncated\.\.\./, /\(Output capped at \d/] },
  sqlite,
  formats: [storeRows, exported, tree, stream],
});
