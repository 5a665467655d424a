import type { EventFields, Outcome } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';

const EXIT_CODE = /Command failed with exit code: (-?\d{1,10})\./g;
const CANCELLED = /(?:^|\n)Interrupted by user\s*$|^Tool "[^"]*" was (?:aborted|not run because .* was cancelled)/;
const DECLINED = /^(?:The tool call is rejected by the user|Tool "[^"]*" was (?:denied|not run because the user rej))/;
const FEEDBACK = /(?:User feedback|approval request\. Reason): ([\s\S]+?)(?: Try a different approach —[\s\S]*)?$/;
const IN_BACKGROUND = /^task_id: .*\n(?:.*\n){0,8}?status: (?:running|starting)\b/;
const END_CHARS = 2000;

/** Both programs flag a refusal and a cancel as errors. Only the `reason` that they give the model tells them apart. */
export function addResult(session: Session, fields: EventFields, isError: boolean | null, reason: string): void {
  const call = session.pendingCall(fields.tool_call_id ?? null);
  const kind = call?.tool_kind ?? session.catalog.toolKind(fields.tool_name ?? null);
  const ending = reason.slice(-END_CHARS);
  const mayHaveExited = isError !== false && (kind === 'shell' || kind === null);
  const code = mayHaveExited ? [...ending.matchAll(EXIT_CODE)].at(-1)?.[1] : undefined;

  let outcome: Outcome | null = null;
  if (isError === false) outcome = IN_BACKGROUND.test(fields.content_text?.slice(0, END_CHARS) ?? '') ? null : 'ok';
  else if (DECLINED.test(reason)) outcome = 'declined';
  else if (CANCELLED.test(ending)) outcome = 'cancelled';
  else if (isError || code) outcome = 'error';

  const exit_code = code ? Number(code) : outcome === 'ok' && kind === 'shell' ? 0 : null;
  session.addResult({ ...fields, outcome, exit_code });
  const feedback = outcome === 'declined' && FEEDBACK.exec(reason)?.[1];
  if (feedback) {
    session.add('user_message', { subtype: 'feedback', role: null, author: 'human', content_text: feedback });
  }
}
