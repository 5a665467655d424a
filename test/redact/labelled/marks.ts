// The labelled texts are model-labelled. A secret is written between « and », or as the name of a kind of fake.
// An empty pair breaks up what a scanner would take for a real one.
import { noise } from '../fakes';

const HEX = '0123456789abcdef';
const FAKES = {
  key: (seed) => noise(32, seed),
  short: (seed) => `${noise(18, seed)}4x`,
  hex: (seed) => noise(32, seed, HEX),
  hex40: (seed) => noise(40, seed, HEX),
  base64: (seed) => `${noise(14, seed)}+${noise(12, `${seed}b`)}/${noise(15, `${seed}c`)}=`,
  uuid: (seed) => [8, 4, 4, 4, 12].map((length, n) => noise(length, `${seed}${n}`, HEX)).join('-'),
  word: (seed) => `${['Maple', 'Harbor', 'winter', 'Falcon'][seed % 4]}${noise(4, seed, '0123456789')}`,
  signs: (seed) => `${['Tr4in', 'b1Rd', 'Oak'][seed % 3]}${'#!@*%&'[seed % 6]}${noise(5, seed)}7!`,
};

/** The text with its fakes filled in, and those values. */
export function filled(template, seed) {
  const values = [];
  const text = template.replace(/«(.*?)»/gs, (_, name) => {
    values.push(Object.hasOwn(FAKES, name) ? FAKES[name](seed + values.length * 1000) : name);
    return values.at(-1);
  });
  return { text, values: values.filter(Boolean) };
}

/** The secrets that are not hidden whole, and the ordinary texts that change. */
export function mistakes(redactor, { secrets, ordinary }) {
  const missed = secrets.filter((template, seed) => {
    const { text, values } = filled(template, seed);
    const found = redactor.find(text);
    return !values.every((value) => {
      const start = text.lastIndexOf(value);
      return found.some((finding) => finding.start <= start && finding.end >= start + value.length);
    });
  });
  const changed = ordinary.filter((template, seed) => redactor.find(filled(template, seed).text).length > 0);
  return { missed, changed };
}
