// The kernel may change how fast a log is read, and nothing else. `FUZZ_SEEDS=20` tries twenty times as much.
import { describe, expect, test } from 'vitest';
import { AGENTS } from '../../dist/agents/registry.js';
import { defineAgent } from '../../dist/decode/agent.js';
import { Catalog } from '../../dist/decode/catalog.js';
import { FileDecoder } from '../../dist/decode/file-decoder.js';
import { detailsOf, str, toJson, unread, unreadJson } from '../../dist/decode/values.js';
import { tryParse } from '../../dist/read/json.js';
import { expireStubs, keep, kernelBuffer, parseLifted } from '../../dist/read/lifted.js';
import { codePoints, Unread } from '../../dist/read/unread.js';
import { catalog as everyAgent } from '../support/decode';
import { jsonl } from '../support/files';
import { chunked, seeded, TEXT_SAMPLES } from '../support/inputs';
import { mutator } from '../support/mutate';
import { SLOW } from '../support/slow';

const SEEDS = Array.from({ length: Number(process.env.FUZZ_SEEDS ?? 1) }, (_, n) => n + 1);
const LONG = `Größe → 😀 "a"\n\\ ${'x'.repeat(130)}`;

/** The bytes that a text is written as. */
const bytesOf = (text) => Buffer.from(text instanceof Unread ? text.utf8() : text).toString('latin1');

const infoOf = ({ info }) => ({ ...info, metadata: detailsOf(info.metadata) });

/** All that a sink and a report get to see. */
async function outputOf(chunks, name, takesUnread, catalog = everyAgent) {
  const seen = [];
  let nUnread = 0;
  const note = (row) =>
    seen.push(
      JSON.stringify(row, (_, value) => {
        if (value instanceof Unread) nUnread++;
        return value instanceof Unread || typeof value === 'string' ? bytesOf(value) : value;
      }),
    );
  const sink = {
    takesUnread,
    event: (_, event) => note(event),
    session: (session) => note([session.id, session.digest(), session.inactive(), infoOf(session)]),
  };
  const decoder = new FileDecoder({ name, dataset: null, catalog }, sink, note);
  for await (const _ of decoder.decode(ReadableStream.from(chunks)));
  note(decoder.report());
  return { seen, nUnread };
}

async function compare(bytes, name, random) {
  const chunks = chunked(bytes, () => 1 + random(random(2) ? 300 : 30_000));
  const [on, off] = [await outputOf(chunks, name, true), await outputOf([bytes], name, false)];
  expect(on.seen, name).toEqual(off.seen);
  expect(off.nUnread).toBe(0);
  return on.nUnread;
}

const LISTED = new Set(everyAgent.formats.flatMap(({ longTexts }) => longTexts));

/** Lengthens the strings that any format lets the kernel lift, and some others. Equal strings stay equal. */
function lengthened(records, random) {
  const others = new Map();
  const lengthen = (key, value) => {
    if (typeof value !== 'string') return value;
    if (!others.has(value)) others.set(value, random(20) === 0);
    if (!LISTED.has(key) && !others.get(value)) return value;
    // Blanks leave a text's meaning as it was, even if it is JSON.
    return value + (value.length % 3 ? ` ${LONG}` : ' '.repeat(130));
  };
  return Buffer.from(jsonl(JSON.parse(JSON.stringify(records, lengthen))));
}

test('every sample gives the same rows with the kernel as without, and with long texts too', async () => {
  const random = seeded(1);
  const withUnread = new Set();
  for (const { name, bytes, records } of TEXT_SAMPLES) {
    await compare(bytes, name, random);
    if (await compare(lengthened(records, random), name, random)) withUnread.add(name.split('/')[0]);
  }
  expect([...withUnread]).toEqual(expect.arrayContaining(['claude-code', 'codex', 'pi']));
});

const PIECES = [
  ...['a', 'plain words ', 'x'.repeat(61), '{', '}', ':', ',', ' ', '\x7f', 'é', '→', '😀', '\u2028', '\ufeff'],
  ...String.raw`\" \\ \/ \b \f \n \r \t \\n \\\" \\ud800 \u0000 \u001b \u001B \u000a \u0022 \u005c \u007f`.split(' '),
  ...String.raw`\u00e9 \u07ff \u0800 \uffff \ud83d\ude00 \uD83D\uDE00 \udbff\udfff`.split(' '),
].map((piece) => Buffer.from(piece));
const FAULTS = [
  ...String.raw`\ud800 \udc00 \ud800\u0041 \ud83d\n \x \u12 \u12g4 \ " ":"`.split(' '),
  ...['\t', '\0', '\x80', '\xc3', '\xe2\x82', '\xf0\x9f\x98', '\xed\xa0\x80', '\xc0\xaf', '\xf8\x88\x80\x80\x80'],
].map((piece) => Buffer.from(piece, 'latin1'));

/** A line of JSON, or nearly, whose strings have every length around those that the kernel treats differently. */
function randomLine(random) {
  const pick = (list) => list[random(list.length)];
  const string = () => {
    const [palette, hasFaults] = [PIECES.slice(0, 3 + random(PIECES.length)), random(5) === 0];
    const pieces = Array.from({ length: random(40) }, () => pick(hasFaults && !random(20) ? FAULTS : palette));
    return ['"', ...pieces, '"'];
  };
  const value = (depth) => {
    const kind = depth ? random(depth < 3 ? 6 : 4) : 5;
    if (kind < 4) return kind ? string() : [pick(['1', 'null', '-2.5e3', '""'])];
    const items = Array.from({ length: random(4) + Number(!depth) }, (_, index) => {
      const key = random(8) ? [pick(['"text"', '"text"', '"texts"', '"te\\u0078t"', '"__proto__"', '""'])] : string();
      return [index ? ',' : '', ...(kind === 5 ? [...key, pick([':', ': ', ' : '])] : []), ...value(depth + 1)];
    });
    return kind === 5 ? ['{', ...items.flat(), '}'] : ['[', ...items.flat(), ']'];
  };
  return Buffer.concat(value(0).map((piece) => Buffer.from(piece)));
}

const stringsIn = (value) => (typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn));
const measures = (text) => text && [bytesOf(text), codePoints(text), text.length, `${text}`.toWellFormed()];

function compareRandomLines(seed, count) {
  const random = seeded(seed);
  let nStubs = 0;
  for (let n = 0; n < count; n++) {
    const line = randomLine(random);
    const expected = tryParse(line.toString());
    const same = (actual, wanted) => expect(JSON.stringify(actual), bytesOf(line)).toBe(JSON.stringify(wanted));
    same(parseLifted(line, []), expected);
    // Between two others, as it lies when a file is read.
    const [chunk, lines] = [kernelBuffer(), Buffer.concat([line, line, line])];
    const record = parseLifted(chunk.subarray(0, lines.copy(chunk)), ['other', 'text'], line.length, line.length);
    expect(chunk.subarray(0, lines.length).equals(lines)).toBe(true);
    if (expected) {
      const [stubs, strings] = [stringsIn(record), stringsIn(expected)];
      nStubs += stubs.filter((stub, index) => stub !== strings[index]).length;
      same(stubs.map(str), strings.map(str));
      same(stubs.map(unread).map(measures), strings.map(str).map(measures));
      same(measures(unreadJson(record)), measures(toJson(expected)));
    }
    same(record && keep(record), expected);
    expireStubs();
  }
  expect(nStubs).toBeGreaterThan(count / 20);
}

test('random JSON reads as JSON.parse reads it', () => compareRandomLines(0, 1000));

describe.each(SEEDS)('seed %i', SLOW, (seed) => {
  test('more random JSON', () => compareRandomLines(seed, 10_000));

  test('damaged samples give the same rows with the kernel as without', async () => {
    const [mutate, random] = [mutator(-seed), seeded(seed)];
    for (const { name, bytes, records } of TEXT_SAMPLES) {
      const rounds = /^(?:claude-code|codex|pi|oh-my-pi|openclaw)\//.test(name) ? 20 : 2;
      for (let round = 0; round < rounds; round++)
        await compare(mutate(round % 2 ? lengthened(records, random) : bytes), name, random);
    }
  });
});

test('a stub that outlives its line throws, and unread text does not need its line', () => {
  const record = parseLifted(Buffer.from(JSON.stringify({ text: LONG })), ['text']);
  const text = unread(record.text);
  expireStubs();
  parseLifted(Buffer.from(JSON.stringify({ text: 'y'.repeat(500) })), ['text']);
  expect(() => str(record.text)).toThrow('held without `keep`');
  expect(() => toJson(record)).toThrow('held without `keep`');
  expireStubs();
  expect(text).toBeInstanceOf(Unread);
  expect(`${text}`).toBe(LONG);
});

test('the longest line that the kernel takes, and a longer one, are read whole', SLOW, async () => {
  const header = { type: 'session_meta', payload: { id: 'a' } };
  const call = (output) => ({ type: 'response_item', payload: { type: 'function_call_output', call_id: 'c', output } });
  const room = 2 ** 24 - JSON.stringify(call('')).length;
  for (const bytes of [room, room + 1]) {
    const log = Buffer.from(jsonl([header, call(`é${'x'.repeat(bytes - 2)}`)]));
    const { seen, nUnread } = await outputOf([log], 'log.jsonl', true);
    expect([JSON.parse(seen[0]).n_chars, nUnread]).toEqual([bytes - 1, Number(bytes === room)]);
  }
});

test("a user's decoder sees plain strings, in its own records and in those that it is asked about", async () => {
  const texts = [];
  const own = defineAgent({
    agent: 'own',
    detect: (record) => record.text && texts.push(record.text) && record.type === 'own',
    open: () => (record) => texts.push(record.text),
  });
  const records = [
    { type: 'session_meta', payload: {} },
    ...['odd', 'own', 'own'].map((type) => ({ type, text: LONG })),
  ];
  await outputOf([Buffer.from(jsonl(records))], 'log.jsonl', true, new Catalog([own, ...AGENTS]));
  expect(texts).toEqual(Array(5).fill(LONG));
});
