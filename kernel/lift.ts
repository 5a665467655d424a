// AssemblyScript, which scripts/build-kernel.mjs compiles to WebAssembly. src/read/lifted.ts is its only caller, and owns
// the memory. Any function may touch 64 bytes on either side of what it is given.

const QUOTE: u32 = 0x22;
const BACKSLASH: u32 = 0x5c;
const KEY_BYTES: usize = 32;
const STUB_BYTES: usize = 14;
const ODD_BITS: u64 = (u64(0xaaaaaaaa) << 32) | u64(0xaaaaaaaa);

// What a string holds.
const PLAIN = 0;
/** An escape that `JSON.stringify` would not write, such as `\u00e9` or `\/`. */
const UNUSUAL = 1;
/** A fault or a lone surrogate. Such a string stays in the line, so `JSON.parse` remains the only judge of it. */
const UNFIT = 2;

/** For the letter after a backslash, the byte that it stands for, if `JSON.stringify` writes that byte so. */
const ESCAPES = memory.data(256);
store<u8>(ESCAPES + QUOTE, QUOTE);
store<u8>(ESCAPES + BACKSLASH, BACKSLASH);
store<u8>(ESCAPES + 0x62, 8);
store<u8>(ESCAPES + 0x74, 9);
store<u8>(ESCAPES + 0x6e, 10);
store<u8>(ESCAPES + 0x66, 12);
store<u8>(ESCAPES + 0x72, 13);

function equals(bytes: v128, byte: u32): v128 {
  return i8x16.eq(bytes, i8x16.splat(i8(byte)));
}

function isControl(bytes: v128): v128 {
  return i8x16.lt_u(bytes, i8x16.splat(0x20));
}

/** Whether it is `n`, `r` or `t`. */
function isUsualLetter(bytes: v128): v128 {
  return v128.or(equals(bytes, 0x6e), v128.or(equals(bytes, 0x72), equals(bytes, 0x74)));
}

/** A bit for each of 64 bytes that passed a test. */
function maskOf(a: v128, b: v128, c: v128, d: v128): u64 {
  const low = u32(i8x16.bitmask(a) | (i8x16.bitmask(b) << 16));
  const high = u32(i8x16.bitmask(c) | (i8x16.bitmask(d) << 16));
  return u64(low) | (u64(high) << 32);
}

/** The UTF-16 unit of the `\uXXXX` at `at`, or -1. */
function unitAt(at: usize): i32 {
  if (load<u16>(at) !== 0x755c) return -1;
  let unit: u32 = 0;
  for (let i: usize = 2; i < 6; i++) {
    const byte = u32(load<u8>(at + i));
    if (byte - 0x30 < 10) unit = unit * 16 + byte - 0x30;
    else if ((byte | 0x20) - 0x61 < 6) unit = unit * 16 + (byte | 0x20) - 0x57;
    else return -1;
  }
  return unit;
}

/** Whether `JSON.stringify` would write the `\uXXXX` at `at`: only for a control character that has no letter. */
function isUsualUnit(unit: i32, at: usize): bool {
  const isCapital = u32(load<u8>(at + 5)) - 0x41 < 6;
  return unit < 0x20 && !((0x3700 >> unit) & 1) && !isCapital;
}

/** What a string holds. */
function judge(at: usize, end: usize): i32 {
  let holds = PLAIN;
  while (at < end) {
    const bytes = v128.load(at);
    const found = i8x16.bitmask(v128.or(isControl(bytes), equals(bytes, BACKSLASH)));
    at += usize(ctz(found | 0x10000));
    if (!found || at >= end) continue;
    if (u32(load<u8>(at)) !== BACKSLASH) return UNFIT;
    const letter = load<u8>(at + 1);
    if (letter === 0x2f) holds = UNUSUAL;
    if (letter === 0x2f || load<u8>(ESCAPES + letter)) {
      at += 2;
      continue;
    }
    const unit = unitAt(at);
    const isPair = unit >> 10 === 0x36 && unitAt(at + 6) >> 10 === 0x37;
    if (unit < 0 || (unit >> 11 === 0x1b && !isPair)) return UNFIT;
    if (!isUsualUnit(unit, at)) holds = UNUSUAL;
    at += isPair ? 12 : 6;
  }
  return holds;
}

/**
 * Whether the string that opens at `quote` is the value of one of the keys in a list of slots, each a length and then
 * the bytes. An empty list holds every key.
 */
function isListed(quote: usize, slots: usize): bool {
  const keyEnd = quote - (load<u8>(quote - 1) === 0x20 ? 3 : 2);
  if (load<u16>(keyEnd) !== 0x3a22) return false;
  if (!load<u8>(slots)) return true;
  for (; load<u8>(slots); slots += KEY_BYTES) {
    const length = usize(load<u8>(slots));
    const key = keyEnd - length;
    const opens = u32(load<u8>(key - 1)) === QUOTE && u32(load<u8>(key - 2)) !== BACKSLASH;
    if (opens && !memory.compare(slots + 1, key, length)) return true;
  }
  return false;
}

function copy(from: usize, end: usize, to: usize): usize {
  for (let i: usize = 0; from + i < end; i += 16) v128.store(to + i, v128.load(from + i));
  return to + end - from;
}

/** How many strings the last `lift` took out. */
export function lifted(): i32 {
  return count;
}
let count = 0;
const SAVED = memory.data(64);

/**
 * Copies a line of JSON to `to`, and returns where the copy ends. Each string of `least` (64 or more) bytes under one of `keys`
 * gives way to a stub: the 8 bytes at `mark`, and a number in six base-32 digits that counts on from `firstId`. For each,
 * `table` gets three words: where it starts, where it ends, and whether it is `UNUSUAL`.
 */
export function lift(
  from: usize,
  end: usize,
  to: usize,
  table: usize,
  keys: usize,
  least: usize,
  mark: usize,
  firstId: i32,
): usize {
  let copied = from;
  /** The latest quote, and whether it opened a string. */
  let quote = from;
  let isOpen = false;
  /** Where the latest block ends that had a control character or a rare escape. */
  let doubtEnd: usize = 0;
  /** 1 if the block before ended with a backslash that escapes this one's first byte. */
  let carry: u64 = 0;
  count = 0;
  // What follows the line is blanked while it is scanned.
  memory.copy(SAVED, end, 64);
  memory.fill(end, 0x20, 64);
  for (let block = from; block < end; block += 64) {
    const a = v128.load(block);
    const b = v128.load(block + 16);
    const c = v128.load(block + 32);
    const d = v128.load(block + 48);
    const backslashes = inline.always(
      maskOf(equals(a, BACKSLASH), equals(b, BACKSLASH), equals(c, BACKSLASH), equals(d, BACKSLASH)),
    );
    // In a run of backslashes every other one escapes. The borrow of a subtraction runs along each, as in simdjson.
    const starts = backslashes & ~carry;
    const runs = (((starts << 1) | ODD_BITS) - starts) ^ ODD_BITS;
    const escaped = runs ^ (backslashes | carry);
    carry = (runs & backslashes) >> 63;

    const anyQuotes = inline.always(maskOf(equals(a, QUOTE), equals(b, QUOTE), equals(c, QUOTE), equals(d, QUOTE)));
    const letters = inline.always(maskOf(isUsualLetter(a), isUsualLetter(b), isUsualLetter(c), isUsualLetter(d)));
    const lowest = i8x16.min_u(i8x16.min_u(a, b), i8x16.min_u(c, d));
    if (escaped & ~(letters | anyQuotes | backslashes) || v128.any_true(isControl(lowest))) doubtEnd = block + 64;

    const quotes = anyQuotes & ~escaped;
    if (!quotes) continue;
    // A long string began in an earlier block, so only the first quote can end one.
    const start = quote + 1;
    const close = block + usize(ctz(quotes));
    if (isOpen && close - start >= least && isListed(quote, keys)) {
      const holds = doubtEnd > start ? judge(start, close) : PLAIN;
      if (holds !== UNFIT) {
        to = putStub(copy(copied, start, to), mark, firstId + count);
        copied = close;
        const entry = table + usize(count++) * 12;
        store<u32>(entry, start);
        store<u32>(entry + 4, close);
        store<u32>(entry + 8, holds);
      }
    }
    quote = block + 63 - usize(clz(quotes));
    isOpen = isOpen !== bool(popcnt(quotes) & 1);
  }
  memory.copy(end, SAVED, 64);
  return copy(copied, end, to);
}

function putStub(to: usize, mark: usize, id: i32): usize {
  store<u64>(to, load<u64>(mark));
  for (let i = 0; i < 6; i++) store<u8>(to + 8 + i, 0x30 + ((id >> (i * 5)) & 31));
  return to + STUB_BYTES;
}

function putUtf8(code: i32, to: usize): usize {
  const more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  store<u8>(to, more ? (0xff80 >> more) | (code >> (more * 6)) : code);
  for (let i = 1; i <= more; i++) store<u8>(to + i, 0x80 | ((code >> ((more - i) * 6)) & 0x3f));
  return to + more + 1;
}

/** Copies a lifted string without its escapes, and returns where the copy ends. */
export function withoutEscapes(from: usize, end: usize, to: usize): usize {
  const backslashes = i8x16.splat(i8(BACKSLASH));
  while (from < end) {
    const low = v128.load(from);
    const high = v128.load(from + 16);
    v128.store(to, low);
    v128.store(to + 16, high);
    const found = i8x16.bitmask(i8x16.eq(low, backslashes)) | (i8x16.bitmask(i8x16.eq(high, backslashes)) << 16);
    const plain = usize(ctz(found));
    from += plain;
    to += plain;
    if (!found || from >= end) continue;
    const letter = load<u8>(from + 1);
    if (letter !== 0x75) {
      store<u8>(to++, load<u8>(ESCAPES + letter) || letter);
      from += 2;
      continue;
    }
    let code = unitAt(from);
    from += 6;
    if (code >> 10 === 0x36) {
      code = 0x10000 + ((code & 0x3ff) << 10) + (unitAt(from) & 0x3ff);
      from += 6;
    }
    to = putUtf8(code, to);
  }
  return to - (from - end);
}

/** The bits of those of the 16 bytes at `at` that lie before `end`. */
function within(at: usize, end: usize): i32 {
  return (1 << i32(min(end - at, 16))) - 1;
}

export function isAscii(from: usize, end: usize): bool {
  let seen = i8x16.splat(0);
  for (; from + 16 <= end; from += 16) seen = v128.or(seen, v128.load(from));
  return !(i8x16.bitmask(seen) | (i8x16.bitmask(v128.load(from)) & within(from, end)));
}

/** How many bytes lie in the range from `low` to `high`. */
export function countBytes(from: usize, end: usize, low: u8, high: u8): i32 {
  const lows = i8x16.splat(i8(low));
  const span = i8x16.splat(i8(high - low));
  let found = 0;
  for (; from + 16 <= end; from += 16) {
    found += popcnt(i8x16.bitmask(i8x16.le_u(i8x16.sub(v128.load(from), lows), span)));
  }
  return found + popcnt(i8x16.bitmask(i8x16.le_u(i8x16.sub(v128.load(from), lows), span)) & within(from, end));
}
