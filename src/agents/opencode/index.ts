import { resolve } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { legacy } from '../../decode/legacy.js';
import { opencodeExport, opencodeStore, opencodeTree } from './carriers.js';
import { opencodeStream } from './stream.js';

export const opencode = defineAgent({
  agent: 'opencode',
  label: 'OpenCode',
  tools: { search: 'codesearch', plan: 'plan_enter plan_exit' },
  locations({ setting }) {
    const chosen = setting('OPENCODE_DB');
    // Each release channel has a store of its own.
    const stores = chosen ? [chosen] : ['opencode.db', 'opencode-*.db'];
    const tree = ['storage/session', 'storage/message', 'storage/part'];
    return [...stores, ...tree].map((path) => resolve(setting('XDG_DATA_HOME'), 'opencode', path));
  },
  sidecars: [/-wal$/, /(?:^|\/)(?:message\/ses_[^/]+|part\/msg_[^/]+)\/[^/]+\.json$/],
  globalId: /ses_[0-9a-z]{20,}/,
  output: { truncations: [/\.\.\.output truncated\.\.\./, /\(Output capped at \d/] },
  formats: [legacy(opencodeStore), legacy(opencodeExport), legacy(opencodeTree), legacy(opencodeStream)],
});
