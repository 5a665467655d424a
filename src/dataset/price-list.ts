import { readFile } from 'node:fs/promises';
import { badOption, describeSystemError } from '../errors.js';
import { isObject } from '../read/json.js';
import { decodeText } from '../read/text.js';

/** US dollars per million tokens. A cache price that is left out is the input price. */
export interface ModelPrices {
  input: number;
  output: number;
  cache_read?: number;
  cache_write?: number;
  /** Defaults to `cache_write`. */
  cache_write_1h?: number;
}

/** By the name in the `model` column, or by `provider/model`. Add `@fast` or the like to price one service tier. */
export type PriceList = Record<string, ModelPrices>;

const REQUIRED = ['input', 'output'];
const KEYS = [...REQUIRED, 'cache_read', 'cache_write', 'cache_write_1h'];
const EXAMPLE = '{"my-model": {"input": 3, "output": 15, "cache_read": 0.3}}';

export async function loadPrices(source: PriceList | string): Promise<PriceList> {
  const refuse = (problem: string) =>
    badOption(
      `${typeof source === 'string' ? source : 'prices'}: ${problem}. Give dollars per million tokens, as in ${EXAMPLE}.`,
    );
  let list: unknown = source;
  try {
    if (typeof source === 'string') list = JSON.parse(decodeText(await readFile(source)));
  } catch (error) {
    throw refuse(describeSystemError(error));
  }
  if (!isObject(list)) throw refuse('not a JSON object');
  for (const [model, prices] of Object.entries(list)) {
    if (!isObject(prices)) throw refuse(`"${model}" is not an object`);
    const missing = REQUIRED.find((key) => !(key in prices));
    for (const [key, price] of Object.entries(prices)) {
      if (!KEYS.includes(key)) throw refuse(`"${model}" has "${key}", which is none of ${KEYS.join(', ')}`);
      if (!Number.isFinite(price) || (price as number) < 0) throw refuse(`"${key}" of "${model}" is not a price`);
    }
    if (missing) throw refuse(`"${model}" has no "${missing}" price`);
  }
  return list as PriceList;
}
