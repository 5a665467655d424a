import { matchFrom } from './finding.js';

const TOKEN = /["{}[\]]|-?\d[\d.eE+-]*/g;
const COLON = /\s*:/y;

function stringEnd(json: string, start: number): number {
  for (let at = json.indexOf('"', start + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let slashes = 0;
    while (json[at - 1 - slashes] === '\\') slashes++;
    if (slashes % 2 === 0) return at + 1;
  }
  return json.length;
}

/**
 * Passes each key, string and number through `change`, decoded and with the key that it (or its array) stands under.
 * What doesn't change keeps its bytes, large numbers included. `json` must be valid.
 */
export function mapJsonValues(
  json: string,
  change: (value: string, key: string | undefined, isKey: boolean) => string,
): string {
  const outerKeys: (string | undefined)[] = [];
  let key: string | undefined;
  let result = '';
  let copied = 0;
  for (let token = matchFrom(TOKEN, json, 0), end = 0; token; token = matchFrom(TOKEN, json, end)) {
    const { index: start, 0: first } = token;
    end = first === '"' ? stringEnd(json, start) : start + first.length;
    if (first === '{' || first === '[') outerKeys.push(key);
    else if (first === '}' || first === ']') key = outerKeys.pop();
    else {
      let value = first === '"' ? json.slice(start + 1, end - 1) : first;
      if (value.includes('\\')) value = JSON.parse(json.slice(start, end));
      const isKey = first === '"' && matchFrom(COLON, json, end) !== null;
      const changed = change(value, isKey ? undefined : key, isKey);
      if (isKey) key = changed;
      if (changed === value) continue;
      result += json.slice(copied, start) + JSON.stringify(changed);
      copied = end;
    }
  }
  return copied === 0 ? json : result + json.slice(copied);
}
