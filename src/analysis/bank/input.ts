// The exports of a Hindsight memory bank. Messages say where a fault is, and never quote what a bank holds.
import { readFile } from 'node:fs/promises';
import { readFailure, TracetabError, throwIfAborted } from '../../errors.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { parseJsonFile } from '../../read/json-file.js';
import { decodeText } from '../../read/text.js';

/** The path of a JSON file, or what such a file holds. */
export type BankExport = string | object;

/** A string, with its quotes, or a number. */
const LITERAL = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** A JSON value, and where it came from. */
export class Place<T = unknown> {
  constructor(
    readonly value: T,
    private readonly source: string,
    private readonly path = '',
  ) {}

  static async of(input: BankExport, name: string, signal: AbortSignal | undefined): Promise<Place> {
    throwIfAborted(signal);
    if (typeof input !== 'string') return new Place(input, `The ${name}`);
    const bytes = await readFile(input, { signal }).catch((error) => {
      throwIfAborted(signal);
      throw readFailure(input, error);
    });
    return new Place(parse(decodeText(bytes), input), input);
  }

  at(key: string): Place {
    if (!isObject(this.value)) throw this.fault('must be an object');
    return new Place((this.value as JsonObject)[key], this.source, this.path ? `${this.path}.${key}` : key);
  }

  items(expected = 'a list'): Place[] {
    if (!Array.isArray(this.value)) throw this.fault(`must be ${expected}`);
    return this.value.map((item, index) => new Place(item, this.source, `${this.path}[${index}]`));
  }

  /** The items of a list, or of the list that an object has under `key`. */
  entries(key: string): Place[] {
    return isObject(this.value) ? this.at(key).items() : this.items(`a list, or an object with "${key}"`);
  }

  /** The id 7 and the id "7" are the same. */
  id(): string {
    const { value } = this;
    if ((typeof value === 'string' && value) || typeof value === 'bigint' || Number.isSafeInteger(value))
      return `${value}`;
    throw this.fault('must be an integer, or a string that is not empty');
  }

  fault(problem: string): TracetabError {
    return new TracetabError('BAD_INPUT', `${this.source}: ${this.path || 'the top level'} ${problem}.`);
  }
}

function parse(text: string, file: string): unknown {
  parseJsonFile(text, file, 'Export it again, as one JSON document.');
  // As doubles, two 64-bit ids could become one.
  return JSON.parse(text.replace(LITERAL, (literal) => (/^-?\d{16,}$/.test(literal) ? `"${literal}"` : literal)));
}
