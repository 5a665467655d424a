import type { Format } from '../decode/format.js';
import { atif } from './atif/trajectory.js';
import { claudeCodeStream } from './claude-code/stream.js';
import { claudeCodeTranscript } from './claude-code/transcript.js';
import { codexExec } from './codex/exec.js';
import { codexRollout } from './codex/rollout.js';
import { copilotCli } from './copilot-cli/log.js';
import { cursor } from './cursor.js';
import { deepseekHarness } from './deepseek-harness/log.js';
import { geminiLog } from './gemini-cli/log.js';
import { geminiStream } from './gemini-cli/stream.js';
import { goose } from './goose.js';
import { hermes } from './hermes/session.js';
import { kimiChat } from './kimi/chat.js';
import { kimiCliWire } from './kimi/cli-wire.js';
import { kimiCodeWire } from './kimi/code-wire.js';
import { opencodeExport, opencodeStore, opencodeTree } from './opencode/carriers.js';
import { opencodeStream } from './opencode/stream.js';
import { piGraph } from './pi/graph.js';
import { pi } from './pi/log.js';
import { piTranscript } from './pi/transcript.js';
import { dataclaw } from './rows/dataclaw.js';
import { messageLines } from './rows/message-lines.js';
import { messageRows } from './rows/messages.js';
import { traceRows } from './rows/traces.js';
import { sts } from './sts.js';
import { vtcodeArchive } from './vtcode/archive.js';
import { vtcodeEvents } from './vtcode/events.js';

/** Asked in this order. */
export const FORMATS: readonly Format[] = [
  claudeCodeTranscript,
  claudeCodeStream,
  codexRollout,
  vtcodeEvents,
  codexExec,
  sts,
  pi,
  piTranscript,
  atif,
  kimiCodeWire,
  kimiCliWire,
  kimiChat,
  deepseekHarness,
  opencodeStore,
  opencodeExport,
  opencodeTree,
  opencodeStream,
  geminiLog,
  geminiStream,
  copilotCli,
  cursor,
  traceRows,
  vtcodeArchive,
  goose,
  hermes,
  dataclaw,
  piGraph,
  messageRows,
  messageLines,
];

/** The values of the `agent` column. */
export const AGENTS: readonly string[] = [...new Set(FORMATS.flatMap(({ agent }) => agent))].sort();
