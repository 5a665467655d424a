import { defineAgent } from '../../decode/agent.js';
import { locationsOf } from './locations.js';
import { sqlite } from './sqlite.js';
import { exported, storeRows, tree } from './stored.js';
import { stream } from './stream.js';

export const opencode = defineAgent({
  agent: 'opencode',
  label: 'OpenCode',
  tools: { search: 'codesearch', plan: 'plan_enter plan_exit' },
  locations: (machine) => locationsOf('opencode', machine),
  sidecars: [/-wal$/, /(?:^|\/)(?:message\/ses_[^/]+|part\/msg_[^/]+)\/[^/]+\.json$/],
  globalId: /ses_[0-9a-z]{20,}/,
  output: { truncations: [/\.\.\.output truncated\.\.\./, /\(Output capped at \d/] },
  sqlite,
  formats: [storeRows, exported, tree, stream],
});
