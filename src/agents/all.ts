// Every built-in agent. Their order does not matter.

export { adp } from './adp.js';
export { atif } from './atif/index.js';
export { claudeCode } from './claude-code/index.js';
export { codex } from './codex/index.js';
export { copilotCli } from './copilot-cli/index.js';
export { cursor } from './cursor.js';
export { dataclaw } from './dataclaw.js';
export { deepseekHarness } from './deepseek-harness/index.js';
export { geminiCli } from './gemini-cli/index.js';
export { goose } from './goose.js';
export { hermes } from './hermes/index.js';
export { inspect } from './inspect.js';
export { kimi } from './kimi/index.js';
export { litellm } from './litellm.js';
export { nemoGym } from './nemo-gym.js';
export { opencode } from './opencode/index.js';
export { openhandsCompletions } from './openhands-completions.js';
export { otel } from './otel/index.js';
export { pi } from './pi/index.js';
export { rows } from './rows/index.js';
export { sts } from './sts.js';
export { sweChat } from './swe-chat.js';
export { tau2 } from './tau2.js';
export { vtcode } from './vtcode/index.js';
