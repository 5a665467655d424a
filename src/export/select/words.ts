const IS_PART = 1;
const IS_ALONE = 2;
const IS_DIGIT = 4;
const IS_KNOWN = 8;

/** For each UTF-16 unit, filled in as it is met. */
const classes = new Uint8Array(0x10000);
const folded = new Uint16Array(0x10000);

function classify(unit: number): number {
  const character = String.fromCharCode(unit);
  folded[unit] = character.toLowerCase().charCodeAt(0);
  // Scripts that are written without spaces have a word for each character.
  if (/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(character)) classes[unit] = IS_KNOWN | IS_ALONE;
  else if (/\p{N}/u.test(character)) classes[unit] = IS_KNOWN | IS_PART | IS_DIGIT;
  else classes[unit] = /[\p{L}\p{M}]/u.test(character) ? IS_KNOWN | IS_PART : IS_KNOWN;
  return classes[unit] as number;
}

export function mix(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/** A hash of each word, whatever its case and whatever stands between the words. */
export function wordsOf(text: string, { numbers }: { numbers: boolean }): Int32Array {
  const words = new Int32Array(text.length);
  const skipped = numbers ? 0 : IS_DIGIT;
  let count = 0;
  let hash = 0;
  let isWanted = false;
  for (let at = 0; at <= text.length; at++) {
    const unit = at < text.length ? text.charCodeAt(at) : 0x20;
    const kind = classes[unit] || classify(unit);
    if (kind & IS_PART) {
      hash = Math.imul(hash ^ (folded[unit] as number), 0x01000193) + 1;
      if (!(kind & skipped)) isWanted = true;
      continue;
    }
    if (isWanted) words[count++] = mix(hash);
    hash = 0;
    isWanted = false;
    if (kind & IS_ALONE) words[count++] = mix(~unit);
    // Tools often return JSON, where `\n` would join an n to the next word.
    else if (unit === 0x5c && at + 1 < text.length && 'nrt'.includes(text.charAt(at + 1))) at++;
  }
  return words.subarray(0, count);
}

/** A hash of each run of `size` words. Different odd `base`s give independent hashes. */
export function gramsOf(words: Int32Array, size: number, base = 0x2c1b3c6d): Int32Array {
  const grams = new Int32Array(Math.max(0, words.length - size + 1));
  let power = 1;
  for (let n = 0; n < size; n++) power = Math.imul(power, base);
  let hash = 0;
  for (let at = 0; at < words.length; at++) {
    hash = (Math.imul(hash, base) + (words[at] as number)) | 0;
    if (at >= size) hash = (hash - Math.imul(words[at - size] as number, power)) | 0;
    if (at >= size - 1) grams[at - size + 1] = mix(hash);
  }
  return grams;
}

/** Every string inside a JSON value. */
export function stringsIn(value: unknown): string[] {
  const strings: string[] = [];
  for (const pending = [value]; pending.length; ) {
    const item = pending.pop();
    if (typeof item === 'string') strings.push(item);
    else if (typeof item === 'object' && item !== null) for (const inner of Object.values(item)) pending.push(inner);
  }
  return strings;
}
