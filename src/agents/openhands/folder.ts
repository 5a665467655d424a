// A conversation kept as a folder with a file for each event. The first file reads the rest as its sidecars.
import { posix } from 'node:path';
import { metadataOfRun } from '../../decode/chat/harness.js';
import type { Log } from '../../decode/log.js';
import type { LogFile } from '../../decode/log-file.js';
import { obj, str } from '../../decode/values.js';
import { plainName } from '../../read/compressed-names.js';
import type { JsonObject } from '../../read/json.js';
import { eventsInto } from './events.js';
import { metricsIn, Spend } from './spend.js';

/** The SDK's `event-00012-<id>.json`, and the `12.json` of 0.x. */
export const SDK_FILE = /^event-(\d+)-([\w-]+)\.json$/;
const NUMBERED_FILE = /^(\d+)\.json$/;
/** A folder may lack its first few files. Later ones do not look, or each of thousands would list the folder. */
const MAX_FIRST = 9;

/** Reads the folder if `event`, the file's first record, is one of its events. Returns whether it is. */
export function readFolder(event: JsonObject, log: Log): boolean {
  const { file } = log;
  const path = plainName(file.name);
  const name = posix.basename(path);
  const pattern = 'kind' in event ? SDK_FILE : NUMBERED_FILE;
  const numberOf = (other: string) => Number(pattern.exec(other)?.[1]);
  if (isCachePage(path, event, file)) {
    file.explainSkip('a copy of the OpenHands events in ../events');
    return true;
  }
  if (!pattern.test(name) || (pattern === NUMBERED_FILE && numberOf(name) !== event.id)) return false;

  const names = numberOf(name) > MAX_FIRST ? [] : file.beside.list('.').filter((other) => pattern.test(other));
  names.sort((a, b) => numberOf(a) - numberOf(b));
  if (numberOf(name) > MAX_FIRST || (names[0] ?? name) !== name) {
    file.explainSkip('one event of an OpenHands conversation, which is read from its first. Convert the whole folder');
    return true;
  }
  // Whole runs can be numbered too.
  if (pattern === NUMBERED_FILE && file.beside.sidecar(name).length !== 1) return false;

  const [state = {}] = pattern === SDK_FILE ? file.beside.sidecar('../base_state.json') : [];
  const header = {
    id: str(state.id) ?? idInPath(path),
    title: state.title,
    cwd: obj(state.workspace).working_dir,
    model: obj(obj(state.agent).llm).model,
    metadata: metadataOfRun(state, ['id', 'stats']),
  };
  const chat = log.session(header, { format: pattern === SDK_FILE ? 'openhands-sdk-folder' : 'openhands-folder' });
  const add = eventsInto(chat, new Spend(metricsIn(state.stats)));
  file.attempt(file.line, () => add(event, file.line));
  for (const other of names.slice(1)) {
    for (const record of file.beside.sidecar(other)) file.attempt(file.line, () => add(record, null));
  }
  chat.close();
  return true;
}

/** Beside `events`, 0.x keeps the same events in pages. */
const isCachePage = (path: string, event: JsonObject, { beside }: LogFile) =>
  /(?:^|\/)event_cache\/\d+-\d+\.json$/.test(path) && beside.sizeOf(`../events/${Number(event.id)}.json`) > 0;

/** The folder above `events` is named after the conversation, often as a UUID without its hyphens. */
function idInPath(path: string): string | undefined {
  const id = /([^/]+)\/events\/[^/]+$/.exec(path)?.[1];
  return id?.replace(/^([\da-f]{8})([\da-f]{4})([\da-f]{4})([\da-f]{4})([\da-f]{12})$/, '$1-$2-$3-$4-$5');
}
