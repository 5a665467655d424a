import type { Outcome } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { int, obj, objects, str, unreadContent, unreadDetails, without } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { read, type Text, type Unread } from '../../read/unread.js';
import { isRefusal, isTypedRefusal } from './refusals.js';
import type { RowWatcher } from './responses.js';

// `toolUseResult` repeats the output and the call's arguments, and for an edit holds the whole file as it was.
const NOT_KEPT = [
  ...['content', 'result', 'stderr', 'base64', 'output', 'filenames', 'results'],
  ...['oldString', 'newString', 'edits', 'prompt', 'plan', 'oldTodos', 'newTodos'],
  ...['originalFile', 'originalFileContents'],
];
const WITH_STDOUT = new Set(NOT_KEPT);
const WITHOUT_STDOUT = new Set([...NOT_KEPT, 'stdout']);

const CANCELLED =
  /^(?:\[Request interrupted by user|Interrupted by user|<tool_use_error>(?:Sibling tool call errored|Cancelled: parallel tool call))/;
const FEEDBACK = /(?:the user said|reason for the rejection):\s*([\s\S]+)/;

/** Adds the result in one `tool_result` block, and the words that a person typed while refusing the call. */
export function addResult(
  session: Session,
  block: JsonObject,
  record: JsonObject,
  extras: unknown,
  watcher: RowWatcher,
): void {
  const tool_call_id = str(block.tool_use_id);
  const { content_text: logged, n_images, n_attachments } = unreadContent(block.content);
  const content_text = logged ?? toolReferences(block.content);
  // Only the words of a failure tell anything.
  const text = block.is_error === true ? (read(content_text) ?? '') : '';
  const facts = obj(extras);
  const call = session.pendingCall(tool_call_id);
  const version = str(record.version) ?? session.info.agent_version;
  let outcome = outcomeOf(block, text, record, facts);
  if (outcome === 'error' && isRefusal(text, call, version)) outcome = 'declined';
  const isTyped = outcome === 'error' && isTypedRefusal(text, call, version, session.stamp.timestamp ?? null);
  if (isTyped) outcome = 'declined';
  const isShell = call?.tool_name === 'Bash';
  const failedWith = outcome === 'error' ? /^(?:Error: )?Exit code (-?\d{1,10})\b/.exec(text)?.[1] : undefined;
  // Claude Code passes a non-zero exit such as grep's "no match" as a success, with a note.
  const exitedCleanly = isShell && outcome === 'ok' && !facts.returnCodeInterpretation;

  const result = session.holdResult<Unread>({
    subtype: 'tool_result',
    tool_call_id,
    outcome,
    exit_code: failedWith ? Number(failedWith) : exitedCleanly ? 0 : null,
    duration_ms: int(facts.durationMs) ?? int(facts.totalDurationMs),
    details: extrasOf(extras, content_text),
    content_text,
    n_images,
    n_attachments,
  });
  if (outcome === 'error') watcher.release(result);
  else session.release(result);

  const child = str(facts.agentId);
  const parent = str(record.sessionId);
  if (child && parent) {
    session.info.children.push({ id: `${parent}/${child}`, relation: 'subagent', seq: result.cause_seq });
  }
  const feedback = isTyped ? text : outcome === 'declined' ? FEEDBACK.exec(text)?.[1] : null;
  if (feedback)
    session.add('user_message', { subtype: 'feedback', role: null, author: 'human', content_text: feedback });
}

function outcomeOf(block: JsonObject, text: string, record: JsonObject, facts: JsonObject): Outcome | null {
  if (block.is_error !== true) return facts.interrupted === true ? 'cancelled' : facts.backgroundTaskId ? null : 'ok';
  if (record.toolCallEnded === 'stopped_during_run' || CANCELLED.test(text)) return 'cancelled';
  return record.toolDenialKind ? 'declined' : 'error';
}

function toolReferences(content: unknown): string | null {
  return str(
    objects(content)
      .flatMap((block) => str(block.tool_name) ?? [])
      .join('\n'),
  );
}

function extrasOf(extras: unknown, text: Text | null): Text | null {
  if (!isObject(extras)) return null;
  // When the model got only a preview, `stdout` is the fuller record and no second copy.
  const kept = without(extras, text?.startsWith('<persisted-output>') ? WITH_STDOUT : WITHOUT_STDOUT);
  for (const key of ['file', 'task']) if (isObject(kept[key])) kept[key] = without(kept[key], WITHOUT_STDOUT);
  return unreadDetails(kept);
}
