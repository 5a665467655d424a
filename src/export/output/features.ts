// JSONL cannot declare its types, and `datasets` guesses them from the start of the first split. So an export declares
// them beside its rows, as that library's "features".
import type { Shape } from './lines.js';

export type Feature = { _type: 'Value'; dtype: string } | { _type: 'List'; feature: Feature } | { _type: 'Json' };

/** By column, as `datasets.Features.from_dict` takes them. */
export type Features = Record<string, Feature>;

const DTYPES: [RegExp, string][] = [
  [/^BOOLEAN$/, 'bool'],
  [/^(?:U?(?:TINYINT|SMALLINT|INTEGER)|BIGINT|HUGEINT)$/, 'int64'],
  [/^(?:FLOAT|DOUBLE|DECIMAL|UBIGINT|UHUGEINT)/, 'float64'],
];

export function featuresOf(shape: Shape): Features {
  return Object.fromEntries(Object.entries(shape).map(([name, type]) => [name, featureOf(type)]));
}

function featureOf(type: string): Feature {
  const item = /^(.*)\[\d*\]$/s.exec(type)?.[1];
  if (item) return { _type: 'List', feature: featureOf(item) };
  if (/^(?:JSON|STRUCT|MAP|UNION|VARIANT)/.test(type)) return { _type: 'Json' };
  return { _type: 'Value', dtype: DTYPES.find(([pattern]) => pattern.test(type))?.[1] ?? 'string' };
}

/** As the YAML of a dataset card spells them. */
export function cardFeatures(features: Features): object[] {
  const spelt = (feature: Feature): object =>
    feature._type === 'List'
      ? { list: spelt(feature.feature) }
      : { dtype: feature._type === 'Json' ? 'json' : feature.dtype };
  return Object.entries(features).map(([name, feature]) => ({ name, ...spelt(feature) }));
}

/** `datasets` takes only letters, digits and `_` in a split's name, and keeps `all` for every split together. */
export function splitNames(exported: readonly unknown[]): (split: string) => string {
  const taken = new Set([...exported, 'all']);
  return (split) => {
    if (/^\w+$/.test(split) && split !== 'all') return split;
    let name = split.replace(/\W/g, '_');
    while (taken.has(name)) name += '_';
    taken.add(name);
    return name;
  };
}
