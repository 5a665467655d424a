// The Agent Data Protocol's standard form: a row with a list of actions and observations.
import { defineAgent } from '../decode/agent.js';
import { idOf, isListWith, objectOf, requiredList } from '../decode/chat/cells.js';
import { emptyMessage } from '../decode/chat/message.js';
import { TextOutcomes } from '../decode/chat/outcome.js';
import { eachRow } from '../decode/chat/row.js';
import type { Conversation } from '../decode/conversation.js';
import type { EventFields } from '../decode/event.js';
import { labelsOf, metadataOf } from '../decode/labels.js';
import type { Log } from '../decode/log.js';
import { detailsOf, joinText, str, toolInput } from '../decode/values.js';
import type { JsonObject } from '../read/json.js';

export const adp = defineAgent({
  agent: 'adp',
  origin: 'conversion',
  copiesAreFaithful: false,
  ...eachRow('Agent Data Protocol', (row) => 'id' in row && isListWith(row.content, 'class_'), addRow),
});

function addRow(row: JsonObject, log: Log): void {
  const items = requiredList(row, 'content');
  const labels = labelsOf(objectOf(row.details), []);
  // The id names the task, which many runs share.
  const id = idOf(row.id);
  const header = {
    ...labels,
    id,
    uniqueId: `adp-${id}`,
    program: null,
    metadata: { ...labels.metadata, ...metadataOf(row, ['content', 'details']) },
  };
  const outcomes = new TextOutcomes(false);
  log.whole(header, (chat) => chat.messages.addAll(items, (item) => addItem(item, chat, outcomes)));
}

const SHOWN = new Set(['class_', 'axtree', 'content', 'source', 'name', 'image_observation']);

function addItem(item: JsonObject, chat: Conversation, outcomes: TextOutcomes): void {
  const { messages } = chat;
  const subtype = str(item.class_);
  if (subtype?.endsWith('_action')) {
    const call = callOf(item);
    const content_text = call ? str(item.description) : joinText(str(item.description), str(item.content));
    const thinking = str(item.reasoning_content);
    messages.addResponse({
      ...emptyMessage('assistant'),
      content_text,
      thinking,
      calls: call ? [call] : [],
      response: { subtype },
    });
  } else if (subtype?.endsWith('_observation')) {
    const isPicture = subtype === 'image_observation';
    const content_text = isPicture ? null : (str(item.content) ?? str(item.axtree) ?? str(item.html));
    const seen = {
      subtype,
      content_text,
      n_images: isPicture || item.image_observation ? 1 : null,
      details: detailsOf(metadataOf(item), content_text === item.html ? new Set([...SHOWN, 'html']) : SHOWN),
    };
    // `source` cannot be trusted after an action: some datasets mark every observation as the user's.
    const [call] = messages.openCalls;
    if (call) messages.addResult({ ...seen, ...outcomes.of(content_text ?? '', call) });
    else if (subtype === 'text_observation' && item.source === 'user') messages.addPrompt(seen);
    else chat.context({}, seen);
  } else chat.unknown(item, subtype);
}

function callOf({ class_, function: name, kwargs, language, content }: JsonObject): EventFields | null {
  if (class_ === 'api_action') return { subtype: class_, tool_name: str(name), tool_input: toolInput(kwargs) };
  if (class_ !== 'code_action') return null;
  const tool_input = toolInput(language === 'bash' ? { command: content } : { code: content });
  return { subtype: class_, tool_name: str(language), tool_kind: 'shell', tool_input };
}
