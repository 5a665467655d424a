// Harbor's first converter for Claude Code gave each call a step of its own, after that of its response. This joins them again.
import { eachObject, list, obj, objects, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';

function isCallStep(step: JsonObject): boolean {
  const [call, ...more] = objects(step.tool_calls);
  if (step.source !== 'agent' || !call || more.length) return false;
  return hasStockText(step) || obj(step.extra).tool_use_name === call.function_name;
}

/** The converter's words, and not the model's. */
function hasStockText({ message, tool_calls }: JsonObject): boolean {
  const [call] = objects(tool_calls);
  return str(message)?.trim() === `Executed ${str(call?.function_name)} ${str(call?.tool_call_id) ?? ''}`.trim();
}

/** A call that got no result is put at the very end, and only its time tells whose it is. */
const isDisplaced = (step: JsonObject) =>
  isCallStep(step) && !isObject(step.metrics) && !step.observation && time(step.timestamp) !== null;

const timeOf = (step: JsonObject) => time(step.timestamp) ?? 0;

function* inOrderOfTime(steps: unknown): Generator<JsonObject> {
  const displaced: JsonObject[] = [];
  for (const step of eachObject(steps)) if (isDisplaced(step)) displaced.push(step);
  displaced.sort((a, b) => timeOf(a) - timeOf(b)).reverse();
  for (const step of eachObject(steps)) {
    if (isDisplaced(step)) continue;
    while (displaced.length && timeOf(displaced.at(-1) as JsonObject) < timeOf(step))
      yield displaced.pop() as JsonObject;
    yield step;
  }
  yield* displaced.reverse();
}

/** The converter gives a response's usage to its first step alone. Where there is none, a later call may be a new response. */
function belongsTo(response: JsonObject, step: JsonObject): boolean {
  if (isObject(step.metrics) || obj(step.extra).is_sidechain !== obj(response.extra).is_sidechain) return false;
  return isObject(response.metrics) || !list(response.tool_calls).length || response.timestamp === step.timestamp;
}

/** The steps with each call, and its result, in the step of the response that made it. */
export function* withCallsJoined(steps: unknown): Generator<JsonObject> {
  let response: (JsonObject & { tool_calls: unknown[]; observation: { results: unknown[] } }) | null = null;
  for (const step of inOrderOfTime(steps)) {
    const isCall = isCallStep(step);
    if (!(response && isCall && belongsTo(response, step))) {
      if (response) yield response;
      response = null;
      if (step.source !== 'agent') {
        yield step;
        continue;
      }
      const message = isCall && hasStockText(step) ? null : step.message;
      response = { ...step, message, tool_calls: [], observation: { results: [] } };
    }
    const { tool_result_is_error } = obj(step.extra);
    for (const call of list(step.tool_calls)) response.tool_calls.push(call);
    for (const result of objects(obj(step.observation).results)) {
      const isFlagged = isCall && typeof tool_result_is_error === 'boolean';
      response.observation.results.push(
        isFlagged ? { ...result, extra: { tool_result_is_error, ...obj(result.extra) } } : result,
      );
    }
  }
  if (response) yield response;
}
