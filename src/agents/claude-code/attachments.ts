import { hasMedia } from '../../decode/media.js';
import type { Session } from '../../decode/session.js';
import { contentOf, detailsOf, obj, objects, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { classifyUserText } from './user-text.js';

/** Hook reports that are shown to the person and not to the model. */
const UNSEEN =
  /^hook_(?:success|non_blocking_error|cancelled|error_during_execution|system_message|permission_decision)$/;
const TYPE = new Set(['type']);

export function isQueuedPrompt(attachment: JsonObject): boolean {
  const origin = obj(attachment.origin).kind ?? 'human';
  return (
    attachment.type === 'queued_command' &&
    attachment.commandMode === 'prompt' &&
    origin === 'human' &&
    !attachment.isMeta &&
    !isOnlyInjected(attachment)
  );
}

/** Other agents' messages wait in the same queue as a person's, and older versions do not say whose each is. */
function isOnlyInjected(attachment: JsonObject): boolean {
  const { content_text, ...media } = contentOf(attachment.prompt);
  if (!content_text || hasMedia(media)) return false;
  return classifyUserText(content_text, attachment).every(({ kind }) => kind === 'context');
}

/** Adds what the harness attached to the conversation, as the model saw it where the log has that. */
export function addAttachment(session: Session, record: JsonObject, attachment: JsonObject): void {
  const subtype = str(attachment.type);
  if (subtype === 'prompt_snapshot') {
    session.setSystemPrompt(contentOf(attachment.systemPrompt).content_text);
    session.setTools(
      objects(attachment.tools).map(({ name, description, schema }) => ({
        name: str(name),
        description: str(description),
        parameters: obj(schema).input_schema ?? null,
      })),
    );
    return;
  }
  const rendered = objects(record.rendered).map(({ content }) => content);
  if (!rendered.length && UNSEEN.test(subtype ?? '')) {
    session.add('meta', { subtype, details: detailsOf(attachment, TYPE) });
    return;
  }
  const content = contentOf(rendered.length ? rendered.flat() : ownContent(attachment));
  session.add('context', {
    subtype: (subtype === 'queued_command' && str(attachment.commandMode)) || subtype,
    role: record.renderedRole === 'system' ? 'system' : 'user',
    details: content.content_text === null && !hasMedia(content) ? detailsOf(attachment, TYPE) : null,
    ...content,
  });
}

/** A file that a prompt names is attached in the form that the Read tool gives it. */
function ownContent({ prompt, text, content }: JsonObject): unknown {
  const { type, file } = obj(content);
  if (type === 'image' || type === 'pdf') return [{ type: type === 'pdf' ? 'document' : type }];
  return prompt ?? text ?? obj(file).content ?? content;
}
