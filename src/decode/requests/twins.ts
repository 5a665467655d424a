// A framework and the client beneath it may each record one call, as a span of its own.
import type { EventFields } from '../event.js';
import { promptTokens, type Usage } from '../usage.js';
import { markOf } from './marks.js';
import { isBlank, type Request, type Step, type ToolRun } from './request.js';

/** How many earlier spans of a trace each is held against. */
const REACH = 64;

/** `steps` are in order of time. Of two records of one call the fuller stays, and takes what only the other knows. */
export function withoutTwins(steps: readonly Step[]): Step[] {
  const dropped = new Set<Step>();
  const traces = new Map<string | null, Step[]>();
  for (const step of steps) {
    if (step.recorder === undefined) continue;
    const recent = traces.get(step.trace) ?? [];
    for (const other of recent) {
      if (step.kind === 'tool' && other.kind === 'tool' && isSameRun(step, other)) dropped.add(step);
      if (step.kind !== 'request' || other.kind !== 'request') continue;
      if (!dropped.has(other) && !dropped.has(step) && isSameCall(step, other)) dropped.add(merge(step, other));
      // A span around several calls, or around a retry, repeats their sum.
      else if (wraps(other, step)) dropped.add(other);
      else if (wraps(step, other)) dropped.add(step);
    }
    traces.set(step.trace, [...recent.slice(-REACH), step]);
  }
  return steps.filter((step) => !dropped.has(step));
}

const isChild = (a: Step, b: Step) => Boolean(a.parentId) && a.parentId === b.spanId;
const isNested = (a: Step, b: Step) => isChild(a, b) || isChild(b, a);
const wraps = (outer: Request, inner: Request) =>
  isChild(inner, outer) && Boolean(inner.answer?.response.output_tokens) && !isSameCall(inner, outer);
const isRepeat = (a: Step, b: Step) => Boolean(a.spanId) && a.spanId === b.spanId && a.start === b.start;
const overlap = (a: Step, b: Step) => (a.start ?? 0) < (b.end ?? 0) && (b.start ?? 0) < (a.end ?? 0);

function isSameRun(a: ToolRun, b: ToolRun): boolean {
  if (a.name !== b.name) return false;
  if (isRepeat(a, b) || isNested(a, b)) return true;
  return a.recorder !== b.recorder && overlap(a, b) && (a.callId && b.callId ? a.callId === b.callId : true);
}

function isSameCall(a: Request, b: Request): boolean {
  if (isRepeat(a, b)) return true;
  if (!isNested(a, b) && !(a.recorder !== b.recorder && overlap(a, b))) return false;
  if (!a.answer || !b.answer) return !a.answer && !b.answer;
  const [x, y] = [a.answer.response, b.answer.response];
  if (x.response_id && x.response_id === y.response_id) return true;
  if (!isNested(a, b) && !haveOneModel(x, y)) return false;
  const spend = (usage: EventFields) => `${promptTokens(usage as Usage)} ${usage.output_tokens}`;
  if (x.output_tokens && y.output_tokens) return spend(x) === spend(y);
  return isNested(a, b) || (!isBlank(a.answer) && markOf(a.answer) === markOf(b.answer));
}

/** One library may give the name that was asked for, and the other that of the snapshot which answered. */
function haveOneModel(a: EventFields, b: EventFields): boolean {
  const plain = ({ model }: EventFields) => model?.replace(/^.*\/|-latest$|[-@][\d-]{4,}$/g, '');
  return !a.model || !b.model || plain(a) === plain(b) || Boolean(a.response_id) !== Boolean(b.response_id);
}

/** Returns the one that is no longer needed. The span that began later is the nearer to the provider. */
function merge(later: Request, earlier: Request): Request {
  const fullness = ({ answer }: Request) =>
    (answer?.response.output_tokens ? 2 : 0) + (answer?.response.response_id ? 1 : 0);
  const [kept, other] = fullness(later) >= fullness(earlier) ? [later, earlier] : [earlier, later];
  if (!kept.history.length) kept.history = other.history;
  if (!kept.tools.length) kept.tools = other.tools;
  kept.run ??= other.run ?? null;
  if (kept.answer && other.answer) {
    const known = Object.entries(kept.answer.response).filter(([, value]) => value !== null);
    const response = { ...other.answer.response, ...Object.fromEntries(known) };
    kept.answer = { ...(isBlank(kept.answer) ? other.answer : kept.answer), response };
  }
  return other;
}
