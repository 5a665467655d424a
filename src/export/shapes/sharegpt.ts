// LLaMA-Factory's dialect. It skips any row whose turns do not alternate, so neighbours on one side are merged.
import { type AssistantTurn, isTurn } from '../examples/training-chat.js';
import { tally } from '../report.js';
import { RawJson, stringify } from './json.js';
import type { RowFormat } from './row-format.js';

/** LLaMA-Factory looks for these before it parses a call. */
const TAGS = /<(?=\/?(?:think|tool_call)>)/g;

export const sharegpt: RowFormat = {
  shape: { conversations: 'STRUCT("from" VARCHAR, value VARCHAR)[]', system: 'VARCHAR', tools: 'VARCHAR' },
  canMask: false,
  holdsProvenance: false,
  row({ history, last, targets, tools }, _, report) {
    const conversations: { from: string; value: string }[] = [];
    let waiting: AssistantTurn[] = [];
    const answer = () => {
      if (waiting.length) conversations.push(modelTurn(waiting));
      const hasCalls = waiting.some(({ calls }) => calls.length);
      const lost = waiting.filter((turn) => hasCalls && targets.has(turn) && turn.content.trim());
      tally(report.dropped.parts, 'text_beside_calls', lost.length);
      waiting = [];
    };
    const tell = (from: string, value: string) => {
      answer();
      const open = conversations.length % 2 ? conversations.at(-1) : undefined;
      if (open) open.value += `\n\n${value}`;
      else conversations.push({ from, value });
    };
    for (const message of history) {
      if (message.role === 'user') tell('human', message.content);
      if (!isTurn(message)) continue;
      waiting.push(message);
      for (const { result } of message.calls) tell('observation', result ?? '');
    }
    waiting.push(last);
    answer();
    const system = history[0]?.role === 'system' ? history[0].content : '';
    return { conversations, system, tools: tools.list.length ? JSON.stringify(tools.list) : '' };
  },
};

/** Of responses in a row, only the last can have calls. */
function modelTurn(turns: readonly AssistantTurn[]): { from: string; value: string } {
  const joined = (texts: (string | null)[]) => texts.filter(Boolean).join('\n\n');
  const thinking = joined(turns.map((turn) => turn.thinking)).replace(TAGS, '< ');
  const thought = thinking && `<think>\n${thinking}\n</think>\n\n`;
  const calls = turns
    .flatMap((turn) => turn.calls)
    .map((call) => ({ name: call.name, arguments: new RawJson(call.arguments) }));
  if (!calls.length) return { from: 'gpt', value: thought + joined(turns.map((turn) => turn.content)) };
  return {
    from: 'function_call',
    value: thought + stringify(calls.length > 1 ? calls : calls[0]).replace(TAGS, '\\u003c'),
  };
}

/** A file's entry in `dataset_info.json`. */
export function datasetInfo(file_name: string): object {
  return {
    file_name,
    formatting: 'sharegpt',
    columns: { messages: 'conversations', system: 'system', tools: 'tools' },
  };
}
