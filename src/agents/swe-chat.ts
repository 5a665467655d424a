// SWE-chat's table of turns: a row for each prompt, thought, answer, call and result of many sessions.
import { defineAgent } from '../decode/agent.js';
import { emptyMessage } from '../decode/chat/message.js';
import { TextOutcomes } from '../decode/chat/outcome.js';
import type { Conversation } from '../decode/conversation.js';
import { metadataOf } from '../decode/labels.js';
import type { Log } from '../decode/log.js';
import { totalTokens, usageOf } from '../decode/usage.js';
import { count, detailsOf, num, str, toolInput } from '../decode/values.js';
import type { JsonObject } from '../read/json.js';

interface Turn {
  row: JsonObject;
  line: number;
}

/** Rows wait until their session seems to be over, since they may come in any order. This bounds their text. */
const MAX_WAITING_CHARS = 64e6;
const CHARS_PER_ROW = 500;

export const sweChat = defineAgent({
  agent: 'swe-chat',
  label: 'SWE-chat',
  // The dataset also holds the agents' own transcripts, which are kept instead.
  origin: 'conversion',
  copiesAreFaithful: false,
  detect: (row) => 'session_id' in row && 'turn_number' in row && typeof row.turn_type === 'string',
  open(log) {
    // The session that had a row last comes last.
    const waiting = new Map<unknown, Turn[]>();
    let chars = 0;
    const sizeOf = ({ row }: Turn) =>
      CHARS_PER_ROW + (str(row.content)?.length ?? 0) + (str(row.tool_input_json)?.length ?? 0);
    const keepAtMost = (limit: number, nSessions: number) => {
      for (const [id, turns] of waiting) {
        if (chars <= limit || waiting.size <= nSessions) return;
        waiting.delete(id);
        for (const turn of turns) chars -= sizeOf(turn);
        addSession(turns, log);
      }
    };
    log.onEnd = () => keepAtMost(0, 0);
    return (row) => {
      const turn = { row, line: log.file.line };
      const turns = waiting.get(row.session_id) ?? [];
      turns.push(turn);
      waiting.delete(row.session_id);
      waiting.set(row.session_id, turns);
      chars += sizeOf(turn);
      keepAtMost(MAX_WAITING_CHARS, 1);
    };
  },
});

function addSession(turns: Turn[], log: Log): void {
  turns.sort((a, b) => (num(a.row.turn_number) ?? 0) - (num(b.row.turn_number) ?? 0));
  const { row: first, line } = turns[0] as Turn;
  const { session_id, agent, repo_id, user_id, checkpoint_pk, strategy } = first;
  const header = {
    id: session_id,
    program: agent,
    gitRepo: repo_id,
    metadata: metadataOf({ repo_id, user_id, checkpoint_pk, strategy }),
  };
  const outcomes = new TextOutcomes(false);
  const decode = (chat: Conversation) => {
    let isAnswering = false;
    for (const { row, line } of turns) {
      chat.at({ timestamp: row.timestamp, id: row.turn_id, line });
      log.file.attempt(line, () => {
        const kind = kindOf(row);
        if (kind === 'thinking' || kind === 'response' || kind === 'call') addPart(row, kind, chat, isAnswering);
        else addOther(row, kind, chat, outcomes);
        if (kind !== 'bookkeeping') isAnswering = kind === 'thinking' || kind === 'response' || kind === 'call';
      });
    }
  };
  log.whole(header, decode, { line });
}

const KINDS = [
  ['thinking', /thinking|reasoning/],
  ['result', /tool_result|tool_output/],
  ['call', /tool_use|tool_call/],
  ['response', /^(?:assistant|response)/],
  ['prompt', /^(?:user|prompt)/],
  ['injected', /injected/],
  ['bookkeeping', /progress|snapshot|system|summary|queue|metadata/],
] as const;

type Kind = (typeof KINDS)[number][0] | undefined;

const kindOf = (row: JsonObject): Kind => KINDS.find(([, pattern]) => pattern.test(str(row.turn_type) ?? ''))?.[0];

const DECODED =
  /^(?:session_id|agent|repo_id|user_id|checkpoint_pk|strategy|role|content|timestamp|model|turn_\w+|tool_\w+|\w+_tokens)$/;

/** What the dataset's authors say of a turn, such as a prompt's intent. */
const labelsOf = (row: JsonObject) =>
  detailsOf(
    metadataOf(
      row,
      Object.keys(row).filter((key) => DECODED.test(key)),
    ),
  );

/** The model's rows in a row are one response. Each may repeat that response's counts, so the largest are taken. */
function addPart(row: JsonObject, kind: Kind, chat: Conversation, goesOn: boolean): void {
  const usage = usageOf({
    input: count(row, 'input_tokens'),
    cacheRead: count(row, 'cache_read_input_tokens') ?? count(row, 'cache_read_tokens'),
    cacheWrite: count(row, 'cache_creation_input_tokens') ?? count(row, 'cache_creation_tokens'),
    output: count(row, 'output_tokens'),
  });
  const isFuller = totalTokens(usage) > totalTokens(goesOn ? chat.lastResponse : null);
  const call = {
    subtype: str(row.turn_type),
    tool_call_id: str(row.tool_call_id),
    tool_name: str(row.tool_name),
    details: labelsOf(row),
  };
  const message = {
    ...emptyMessage('assistant'),
    content_text: kind === 'response' ? str(row.content) : null,
    thinking: kind === 'thinking' ? str(row.content) : null,
    calls: kind === 'call' ? [{ ...call, tool_input: toolInput(row.tool_input_json) }] : [],
    response: { model: str(row.model), ...(isFuller && usage) },
  };
  chat.messages.addResponse(message, goesOn);
  chat.model = str(row.model) ?? chat.model;
}

function addOther(row: JsonObject, kind: Kind, chat: Conversation, outcomes: TextOutcomes): void {
  const said = { subtype: str(row.turn_type), content_text: str(row.content), details: labelsOf(row) };
  if (kind === 'result') {
    const result = { ...said, tool_call_id: str(row.tool_call_id), tool_name: str(row.tool_name) };
    const call = chat.messages.callAnsweredBy(result);
    chat.messages.addResult({ ...result, ...outcomes.of(said.content_text ?? '', call) }, call);
  } else if (kind === 'injected' || (kind === 'prompt' && row.is_continuation === true)) chat.context({}, said);
  else if (kind === 'prompt') chat.messages.addPrompt(said);
  else if (kind === undefined) chat.unknown(row, said.subtype);
  else if (row.turn_type !== 'progress') chat.session.add('meta', said);
}
