// Tells values from the code, templates and prose that stand where values would.
import { PLACEHOLDER } from './placeholder.js';

/** Whether it has a stretch that no one would type as a name: letters and digits, or both cases, in quick turns. */
export function looksRandom(value: string, minLength = 8): boolean {
  return value.split(/[^A-Za-z0-9]+/).some((part) => {
    if (part.length < minLength) return false;
    const pieces = part.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g)?.length ?? 0;
    return (
      (pieces >= 4 && part.length / pieces < (/\d/.test(part) ? 3.5 : 2.7)) ||
      (part.length >= 16 && /\d/.test(part) && /\D/.test(part))
    );
  });
}

const TEMPLATE =
  /^(?:\$(?:[A-Z_][A-Z\d_]*|[A-Za-z_]{1,40}\d?|\d)(?:$|[/:.[-])|\$\{|\$\(|\$env:|\{[^!@#]*$|\{[\w.]+![rsa]|#\{|<.*>$|%[\w(]+[%)]|%[sv]\b|\[.*\]$|@\w+@$)|\$\{|\{\{/;
const STAND_IN =
  /^(?:your|my|some|the|an?|new|old)?[-_ ]?(?:pass(?:word|wd)?|pwd|secret|token|(?:api[-_ ]?)?key|value)$|^(?:your|insert|replace|enter)[-_ ]|[-_ ]here$|^[a-z_-]{1,12}[-_]$|redacted|placeholder|^(?:\w{1,8}[-_])*(?:x{3,}|\*{3,}|\.{3}|…)$/i;
const LANGUAGE_WORD =
  /^(?:true|false|null|none|nil|undefined|yes|string|str|bytes|bool|boolean|number|int|any|unknown|object|text|varchar|optional|required|empty|unset|missing|hidden|include|omit|same-origin|inherit|read|write|await|async|function|lambda|return|import|export|switch|delete|typeof|self|this)$/i;

/** A reference to a secret, a hint of where one goes, or a mask. */
export function isStandIn(value: string): boolean {
  if (value.search(PLACEHOLDER) >= 0) return true;
  if (value.length > 200 || (/^\$[A-Za-z]+$/.test(value) && looksRandom(value))) return false;
  return !/[\p{L}\p{N}]/u.test(value) || TEMPLATE.test(value) || STAND_IN.test(value) || LANGUAGE_WORD.test(value);
}
