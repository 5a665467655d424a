// Strings that are secret because of where they stand in a JSON document.
import { type Finding, matchFrom } from './finding.js';
import { secretName, TELLING } from './secret-names.js';
import { isSecret, SCHEME } from './secret-values.js';
import { endsWithKeyHeader } from './shapes.js';

const KEY_DATA_LINE = /^[+ -]?[A-Za-z0-9+/=]+\s*$/;
const KEY_FIELD_LINE = /^[+ -]?(?:[\w-]+: .*)?\s*$/;
const TELLS = new RegExp(TELLING, 'i');
const NAME_KEY = /^(?:parameter|field)?_?(?:name|key)$|^(?:label|selector|element)$/i;
const VALUE_KEY = /^(?:parameter)?_?value$|^text$/i;
const MAX_NAME = 60;

const nameOf = (key: string) => (TELLS.test(key) ? secretName(key.replace(/[^\p{L}\d_.-]+/gu, ' ')) : undefined);

/** For one document. Give it each value in order, with its key. */
export function jsonContext(): (value: string, key: string | undefined, isKey: boolean) => Finding[] {
  // A patch is a list of lines, so that a private key's data comes apart from its header.
  let isInPrivateKey = false;
  // As in `{"name": "DB_PASSWORD", "value": "..."}`, and in a command that is a list: `["--password", "..."]`.
  let [pairName, flag] = ['', ''];
  return (value, key, isKey) => {
    const end = value.length;
    if (isInPrivateKey && !isKey && KEY_DATA_LINE.test(value)) return [{ kind: 'private-key', start: 0, end }];
    isInPrivateKey = endsWithKeyHeader(value) || (isInPrivateKey && KEY_FIELD_LINE.test(value));
    const lastFlag = flag;
    flag = !isKey && end <= MAX_NAME && /^--[\w-]+$/.test(value) ? value : '';
    if (isKey || flag) return [];
    const own = key?.slice(-MAX_NAME) ?? '';
    const isPaired = VALUE_KEY.test(own);
    const name = nameOf(lastFlag || (isPaired ? pairName : own));
    if (NAME_KEY.test(own) || isPaired) pairName = !isPaired && end <= MAX_NAME ? value : '';
    if (!name) return [];
    const start = matchFrom(SCHEME, value, 0)?.[0].length ?? 0;
    return isSecret(name, value.slice(start)) ? [{ kind: name.kind, start, end }] : [];
  };
}
