import { list, obj, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import type { Script } from './script.js';

/** What the log tells of a call that some script made. */
export interface NestedCall {
  item: JsonObject;
  tool: string;
  /** The same for two calls that do the same. */
  signature: string;
  process: string | null;
  turn: unknown;
  startedAt: number | null;
}

/** A line is stamped when it is written, which can be just after its script has started. */
const STAMP_LAG_MS = 1000;
const MAX_WORDS = 50;

/** A nested call does not name its script. Each clue, the surest first, leaves the scripts that fit it best. */
export function scriptOf(nested: NestedCall, scripts: Script[]): Script | undefined {
  const { item, process, startedAt } = nested;
  const command = str(item.command) ?? str(list(item.command).at(-1));
  const ranAtStart = ({ call, endedAt }: Script, lag: number) =>
    startedAt === null || (startedAt >= (call.timestamp ?? 0) - lag && startedAt <= (endedAt ?? Infinity));
  const isNew = (script: Script) => !script.made.has(nested.signature);

  const clues: ((script: Script) => boolean | number)[] = [
    (script) => script.turn === nested.turn || script.cell !== null,
    (script) => ranAtStart(script, STAMP_LAG_MS),
    (script) => process !== null && script.started(process),
    (script) => script.isOpen || !script.isOver,
    (script) => script.names(nested.tool),
    (script) => command !== null && quotes(script.source, command) && isNew(script),
    (script) => ranAtStart(script, 0),
    (script) => script.isOpen,
    (script) => wordsOf(item, command).filter((word) => script.source.includes(word)).length,
    (script) => script.hasCallsLeft,
  ];
  let left = scripts;
  for (const clue of clues) {
    if (left.length < 2) break;
    const scores = left.map((script) => Number(clue(script)));
    const best = Math.max(...scores);
    left = left.filter((_, index) => scores[index] === best);
  }
  // Scripts start in order, so of equals the first is the first to make its call.
  return left[0]?.isOpen && left[0].hasCallsLeft ? left[0] : left.at(-1);
}

/** Without spaces and escapes, text reads the same in any kind of string literal. */
const unescaped = (text: string) => text.replace(/\\[nrt]|[\\\s]/g, '');

function quotes(source: string, text: string): boolean {
  const [code, literal] = [unescaped(source), unescaped(text)];
  return ['"', "'", '`'].some((quote) => code.includes(quote + literal + quote));
}

/** Words of the call's input, which a script that builds that input from parts is still likely to hold. */
function wordsOf(item: JsonObject, command: string | null): string[] {
  const input = obj(item.arguments ?? obj(item.invocation).arguments);
  const texts = [command, item.cwd, item.query, item.path, ...Object.keys(obj(item.changes)), ...Object.values(input)];
  return texts.flatMap((text) => str(text)?.split(/[^\p{L}\p{N}_.-]+/u, MAX_WORDS) ?? []);
}
