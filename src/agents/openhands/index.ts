// OpenHands 0.x and its SDK. Their events come as a list, as a folder of files, or in a benchmark's `output.jsonl`.
import { join } from 'node:path';
import { defineAgent, defineFormat } from '../../decode/agent.js';
import { INCIDENTS } from '../../decode/header.js';
import { num } from '../../decode/values.js';
import { isActionEvent } from './actions.js';
import { type AddEvent, eventsInto } from './events.js';
import { readFolder, SDK_FILE } from './folder.js';
import { output } from './output.js';
import { isSdkEvent } from './sdk.js';

const events = defineFormat({
  records: INCIDENTS,
  detect: (record) => isActionEvent(record) || isSdkEvent(record),
  open(log) {
    let add: AddEvent | undefined;
    let isDone = false;
    let lastId = -1;
    return (event) => {
      isDone ||= !add && readFolder(event, log);
      if (isDone) return;
      // In lists that were joined, 0.x counts from the start again and the SDK repeats its first event.
      const beginsAnew =
        (num(event.id) ?? Infinity) < lastId || (event.kind === 'SystemPromptEvent' && log.current?.lastResponse);
      lastId = num(event.id) ?? lastId;
      if (!add || beginsAnew)
        add = eventsInto(log.begin({}, { format: 'kind' in event ? 'openhands-sdk' : 'openhands-events' }));
      add(event, log.file.line);
    };
  },
});

export const openhands = defineAgent({
  agent: 'openhands',
  label: 'OpenHands',
  locations: ({ home, setting }) => [
    join(setting('OPENHANDS_CONVERSATIONS_DIR') ?? join(home, '.openhands', 'conversations'), '*', 'events'),
    join(home, '.openhands', 'sessions', '*', 'events'),
  ],
  sidecars: [/(?:^|\/)base_state\.json$/, /(?:^|\/)events\/\d+\.json$/],
  siblings: SDK_FILE,
  tools: { shell: 'execute_ipython_cell', web: 'browser web_read' },
  formats: [events, output],
});
