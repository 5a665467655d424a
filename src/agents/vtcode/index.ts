import { join } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { vtcodeArchive } from './archive.js';
import { vtcodeEvents } from './events.js';

export const vtcode = defineAgent({
  agent: 'vtcode',
  label: 'VT Code',
  locations({ setting, home }) {
    const chosen = setting('VT_SESSION_DIR');
    const roots = [
      join(home, '.vtcode'),
      join(setting('XDG_STATE_HOME'), 'vtcode'),
      join(home, 'Library/Application Support/com.vinhnx.vtcode/state'),
    ];
    return chosen ? [chosen] : roots.map((root) => join(root, 'sessions'));
  },
  sidecars: [/(?:^|\/)session-[^/]*\d{8}T\d{6}Z[^/]*\.json$/],
  // A workspace, a time to the microsecond and a process id.
  globalId: /session-[^/]{1,200}-\d{8}T\d{6}Z_\d+-\d+(?:-agent-[^/]+)?/,
  formats: [vtcodeEvents, vtcodeArchive],
});
