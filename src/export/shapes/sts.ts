// The Session Trace Simple Format, which the Hugging Face Hub's trace viewer reads.
import { isToolList } from '../load/event.js';
import { type Step, stepsOf } from '../load/steps.js';
import { stringify } from './json.js';
import { extraOf, type SessionFormat, SHOWN } from './session-format.js';

export const sts: SessionFormat = {
  suffix: '.sts.jsonl',

  reading: { events: SHOWN, extra: '{timestamp: epoch_ms(timestamp), model: model}' },
  document({ session_id, agent, agent_name, title, events }) {
    // The format cannot mark an event as copied, so a fork's inherited history is exported only with its parent.
    const messages = stepsOf(events.filter((event) => !event.is_replay && !isToolList(event))).flatMap(messagesOf);
    if (!messages.length) return null;
    const header = { type: 'session', harness: agent_name ?? agent, id: session_id, name: title ?? undefined };
    return [header, ...messages.map((message) => ({ type: 'message', message }))].map(stringify).join('\n');
  },
};

function messagesOf({ event, calls }: Step): object[] {
  const { timestamp, model } = stampOf(event);
  const content = event.content_text ?? '';
  if (event.type === 'user_message') return [{ role: 'user', content, timestamp }];
  if (event.type === 'tool_result') return [{ role: 'tool', content, timestamp }];
  // What the harness wrote would pass for a prompt under the role `user`.
  if (event.type !== 'assistant_message') return content ? [{ role: 'system', content, timestamp }] : [];
  const toolCalls = calls.map(({ id, name, arguments: text }) => ({ id, function: { name, arguments: text } }));
  const results = calls.flatMap(({ id, result }) =>
    result
      ? [{ role: 'tool', content: result.content_text ?? '', toolCallId: id, timestamp: stampOf(result).timestamp }]
      : [],
  );
  const reasoningContent = event.thinking ?? undefined;
  return [
    { role: 'assistant', content, reasoningContent, toolCalls: calls.length ? toolCalls : undefined, timestamp, model },
    ...results,
  ];
}

function stampOf(event: Step['event']) {
  const { timestamp, model } = extraOf<{ timestamp: number | null; model: string | null }>(event);
  return { timestamp: timestamp ?? undefined, model: model ?? undefined };
}
