// SWE-agent's `.traj`: one document, whose `history` has the messages as sent and whose `trajectory` has the same as steps.
import { defineAgent } from '../decode/agent.js';
import { objectOf } from '../decode/chat/cells.js';
import { commandCall, functionTags } from '../decode/chat/conventions.js';
import { readTurn } from '../decode/chat/dialects.js';
import { addEach, lineInside, metadataOfRun, withParsedCalls } from '../decode/chat/harness.js';
import { Transcript } from '../decode/chat/transcript.js';
import type { Conversation } from '../decode/conversation.js';
import type { Header } from '../decode/header.js';
import { labelsOf } from '../decode/labels.js';
import type { Ending } from '../decode/session-info.js';
import { usageOf } from '../decode/usage.js';
import { BadRecord, count, each, eachObject, isList, num, obj, someObject, str } from '../decode/values.js';
import { plainName } from '../read/compressed-names.js';
import { isObject, type JsonObject } from '../read/json.js';

const LISTS = ['history', 'trajectory', 'attempts'];
/** When it gives up, the harness writes a last response in the model's name. */
const GIVING_UP = /^Exit due to [^\n]*/;

function isRun({ history, trajectory, info }: JsonObject): boolean {
  const [message] = eachObject(history);
  if (message) return 'role' in message && (isList(trajectory) ? isObject(info) : isOwnMessage(message));
  const [step] = eachObject(trajectory);
  return isObject(info) && step !== undefined && 'action' in step && 'observation' in step && 'response' in step;
}

const isOwnMessage = (message: JsonObject) => 'agent' in message && 'message_type' in message;

export const sweAgent = defineAgent({
  agent: 'swe-agent',
  label: 'SWE-agent',
  longLists: LISTS,
  detect: isRun,
  signature: /^\W*\{\s*(?:"environment":\s*"[^"]*",\s*)?"trajectory":\s*\[\s*\{\s*"action"/,
  open: (log) => (record) => {
    if (!isRun(record)) throw new BadRecord('not a SWE-agent trajectory: it has no "history"');
    // An agent that retries keeps every attempt, and a copy of the best at the top.
    const runs = someObject(record.attempts, isRun) ? eachObject(record.attempts) : [record];
    for (const run of runs) log.whole(headerOf({ ...record, ...run }, log.name), (chat) => addRun(run, chat));
  },
});

function headerOf(run: JsonObject, path: string): Header {
  const config = objectOf(run.replay_config);
  const info = obj(run.info);
  const labels = labelsOf(run, LISTS);
  // 0.x names the model only in its folder: `<model>__<dataset>__<config>__t-0.00__…`.
  const inFolder = /(?:^|\/)([^/]+?)__[^/]*__t-\d[^/]*\/[^/]+$/.exec(path)?.[1];
  return {
    version: info.swe_agent_version,
    task: labels.task ?? /([^/]+)\.traj$/.exec(plainName(path))?.[1] ?? obj(config.problem_statement).id,
    reward: labels.reward,
    model: str(obj(obj(config.agent).model).name) ?? labels.model ?? inFolder,
    metadata: metadataOfRun(run, LISTS),
    ending: endingOf(str(info.exit_status) ?? ''),
  };
}

/** A run that met a limit stops in mid-turn, even if its changes were then submitted for it. */
function endingOf(status: string): Ending | null {
  if (/^(?:submitted|exit_command|exit_forfeit|skipped)$/.test(status)) return 'completed';
  if (/exit_(?:cost|context|total_execution_time)/.test(status)) return 'open';
  return /exit_|early_exit/.test(status) ? 'error' : null;
}

function addRun(run: JsonObject, chat: Conversation): void {
  const transcript = new Transcript(chat, { isUnattended: true });
  const hasHistory = someObject(run.history, () => true);
  let lastAction: unknown;
  addEach(chat, hasHistory ? each(run.history) : messagesOf(run.trajectory), (raw) => {
    if (raw.role === 'assistant') lastAction = raw.action;
    addMessage(raw, chat, transcript);
  });

  // No request follows the last action, so in 0.x only the step has its result.
  if (chat.messages.openCalls.length) {
    let last: JsonObject = {};
    for (const step of eachObject(run.trajectory)) last = step;
    if (last.action === lastAction && typeof last.observation === 'string')
      transcript.add({ role: 'user', content: last.observation });
  }
  chat.messages.endResponse();

  const stats = obj(obj(run.info).model_stats);
  const [prompt, output] = [count(stats, 'tokens_sent'), count(stats, 'tokens_received')];
  chat.at({ line: lineInside(chat) }).total(usageOf({ prompt, output, cost: num(stats.instance_cost) }));
}

/** For a file that was published with its steps alone. */
function* messagesOf(trajectory: unknown): Generator<JsonObject> {
  for (const { response, thought, action, observation } of eachObject(trajectory)) {
    yield { role: 'assistant', content: response, thought, action };
    if (str(action) && !GIVING_UP.test(str(response) ?? '')) yield { role: 'tool', content: observation };
  }
}

function addMessage(raw: JsonObject, chat: Conversation, transcript: Transcript): void {
  const message = readTurn(raw);
  const { role, calls, results } = message;
  const text = message.content_text ?? results[0]?.content_text ?? '';
  const action = str(raw.action)?.trim();
  if (raw.is_demo === true && role !== 'system') {
    chat.context({ text }, { subtype: 'demonstration', role: role === 'assistant' ? role : 'user' });
  } else if (role === 'assistant' && GIVING_UP.test(text)) {
    chat.messages.endResponse();
    chat.session.add('meta', { subtype: 'exit', content_text: text });
  } else if (role === 'assistant' && action && !calls.length) {
    const tagged = functionTags.read(text);
    const parsed = tagged?.calls.map((call) => ({ subtype: functionTags.name, ...call }));
    const made = parsed ?? [{ subtype: 'fence', ...commandCall(action) }];
    transcript.add(raw, withParsedCalls(message, tagged?.prose ?? str(raw.thought), made));
  } else transcript.add(raw, message);
}
