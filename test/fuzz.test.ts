// Damages the samples at random, the same way each time. `FUZZ_SEEDS=20 npm test -- fuzz` tries twenty times as much.
import { describe, expect, test } from 'vitest';
import { BREACHES, useLogs } from './support/datasets';
import { decode } from './support/decode';
import { jsonl } from './support/files';
import { CASES, recordsIn, seeded, TEXT_SAMPLES } from './support/inputs';
import { SLOW } from './support/slow';

const SEEDS = Array.from({ length: Number(process.env.FUZZ_SEEDS ?? 1) }, (_, n) => n + 1);
const CONVERTED_ROUNDS = 4;
const DECODED_ROUNDS = 40;

const DEEP = 'a list nested 20,000 deep';
const ODD_VALUES = [
  ...[
    null,
    true,
    false,
    0,
    -1,
    1.5,
    2 ** 31,
    1e13,
    1e300,
    '',
    '7',
    'x',
    '\ud800',
    '\0',
    '__proto__',
    'constructor',
    '{',
  ],
  ...[[], [null], [[]], ['x', 1], [{}], {}, { type: {} }, { toString: null, length: 1e9 }, DEEP],
];

/** Each field and list item below `value`, as its holder and its key. */
function placesIn(value) {
  if (typeof value !== 'object' || !value) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}

function mutator(seed) {
  const random = seeded(seed);
  const pick = (list) => list[random(list.length)];
  const ofBytes = [
    (bytes) => bytes.subarray(0, random(bytes.length)),
    (bytes) => bytes.subarray(random(bytes.length)),
    (bytes) => {
      const [at, { bytes: other }] = [random(bytes.length), pick(TEXT_SAMPLES)];
      return Buffer.concat([bytes.subarray(0, at), other.subarray(random(other.length)), bytes.subarray(at)]);
    },
    (bytes) => Buffer.from(bytes).fill(random(256), ...[random(bytes.length)].flatMap((at) => [at, at + 1])),
  ];
  const swapType = ([holder, key]) => Reflect.set(holder, key, structuredClone(pick(ODD_VALUES)));
  const ofPlaces = [
    swapType,
    swapType,
    ([holder, key]) => (Array.isArray(holder) ? holder.splice(key, 1) : delete holder[key]),
    // Another record's value for the same field makes repeated ids, loops, and times that run backwards.
    ([holder, key], places) => {
      const [other] = pick(places.filter((place) => place[1] === key));
      holder[key] = structuredClone(other[key]);
    },
    (_, places) => {
      const [list, key] = pick(places.filter(([holder]) => Array.isArray(holder)));
      list.splice(random(list.length), 0, structuredClone(list[key] ?? null));
    },
  ];
  return (bytes) => {
    const records = recordsIn(bytes);
    if (!records || random(5) === 0) return pick(ofBytes)(bytes);
    const places = placesIn(records);
    for (let n = 1 + random(1 + (places.length >> 4)); n > 0; n--) pick(ofPlaces)(pick(places), places);
    return Buffer.from(jsonl(records).replaceAll(`"${DEEP}"`, '['.repeat(20_000) + ']'.repeat(20_000)));
  };
}

const linesIn = (bytes) => bytes.toString('latin1').replace(/\n$/, '').split('\n').length;

describe.each(SEEDS)('seed %i', SLOW, (seed) => {
  const mutate = mutator(seed);
  const files = {};
  for (let round = 0; round < CONVERTED_ROUNDS; round++) {
    for (const sample of CASES)
      for (const [path, bytes] of Object.entries(sample.files))
        files[`${round}/${sample.name}/${path}`] = mutate(bytes);
  }
  const logs = useLogs(files);

  test('no decoder throws', async () => {
    const mutate = mutator(-seed);
    const thrown = new Map();
    for (const { name, bytes } of TEXT_SAMPLES) {
      for (let round = 0; round < DECODED_ROUNDS; round++)
        await decode(mutate(bytes), { name }).catch(({ stack }) => thrown.set(stack.split('\n', 4).join('\n'), name));
    }
    expect([...thrown]).toEqual([]);
  });

  test('every file has a row, and none fails for a fault in its decoder', async () => {
    expect((await logs.column('SELECT source_file[6:] FROM files')).sort()).toEqual(Object.keys(files).sort());
    expect(await logs.rows("SELECT source_file, reason FROM files WHERE reason LIKE '%the decoder failed%'")).toEqual(
      [],
    );
    expect(await logs.value("SELECT avg((status = 'converted')::INT) FROM files")).toBeGreaterThan(0.2);
  });

  test('line counts add up', async () => {
    const rows = await logs.rows(`
      SELECT source_file, n_lines, n_bad_lines, coalesce(first_bad_line, 0) AS first_bad_line,
        (SELECT coalesce(max(source_line), 0) FROM flat WHERE flat.source_file = files.source_file) AS last_used
      FROM files WHERE n_lines IS NOT NULL AND regexp_matches(source_file, 'jsonl?$')`);
    const wrong = rows.filter(({ source_file, n_lines, n_bad_lines, first_bad_line, last_used }) => {
      const fits = first_bad_line + n_bad_lines - 1 <= n_lines && last_used <= n_lines;
      return n_lines !== linesIn(files[source_file.slice(5)]) || !fits || !n_bad_lines !== !first_bad_line;
    });
    expect(rows.length).toBeGreaterThan(CASES.length);
    expect(wrong).toEqual([]);
  });

  test.each(Object.entries(BREACHES))('there are no %s', async (_, query) => {
    expect(await logs.value(query)).toBe(0);
  });
});
