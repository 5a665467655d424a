import { join } from 'node:path';
import { defineAgent, defineFormat } from '../../decode/agent.js';
import { count, required, str } from '../../decode/values.js';
import { graph } from './graph.js';
import { piLog } from './log.js';
import { PiMessages } from './messages.js';
import { runName } from './places.js';

/** The debug copy of a sub-agent's messages that the pi-subagents extension keeps in `subagent-artifacts/`. */
const subagentTranscript = defineFormat({
  label: 'Pi sub-agent transcript',
  format: 'pi-subagent-transcript',
  origin: 'stream',
  records: ['api_error', 'interruption'],
  detect: (record) => typeof record.recordType === 'string' && typeof record.runId === 'string' && 'ts' in record,
  open(log) {
    let messages: PiMessages | undefined;
    return (record) => {
      const runId = str(record.runId);
      const id = runId && runName(runId, count(record, 'childIndex') ?? 0);
      if (!messages || (id && id !== messages.chat.session.info.log_id)) {
        messages = new PiMessages(log.begin({ id, title: record.agent, cwd: record.cwd, relation: 'subagent' }));
      }
      const chat = messages.chat.at({ timestamp: record.ts });
      const subtype = str(record.recordType);
      // Messages repeat what the tool records hold, and the sub-agent reports its first prompt itself.
      if (subtype === 'tool_start' || subtype === 'tool_end' || record.sourceEventType === 'initial_prompt') return;
      if (subtype === 'message') messages.push(required(record, 'message'));
      else if (subtype === 'stdout' || subtype === 'stderr' || subtype === 'truncated') {
        chat.session.add('meta', { subtype, content_text: str(record.text) ?? str(record.message) });
      } else chat.unknown(record, subtype);
    };
  },
});

export const pi = defineAgent({
  agent: 'pi',
  label: 'Pi',
  locations: ({ setting, home }) => [
    setting('PI_CODING_AGENT_SESSION_DIR') ??
      join(setting('PI_CODING_AGENT_DIR') ?? join(home, '.pi/agent'), 'sessions'),
  ],
  output: { truncations: [/\[Showing (?:lines \d+-\d+|last [\d.]+\w+) of /] },
  formats: [piLog, subagentTranscript, graph],
});
