import { basename } from 'node:path';
import { obj } from '../../decode/values.js';
import { describeSystemError, systemCode, TracetabError, throwIfAborted } from '../../errors.js';
import { tryParse } from '../../read/json.js';
import type { SessionEvent } from '../load/event.js';
import { itemsIn } from './benchmark-items.js';
import { GramIndex } from './gram-index.js';
import { gramsOf, stringsIn, wordsOf } from './words.js';

const GRAM = 12;
/** A text shorter than one n-gram must be quoted whole. With fewer words than this it would match by chance. */
const SHORTEST = 8;
const SECOND_BASE = 0x297a2d39;
const ID_KEYS = ['id', 'instance_id', 'task_id', 'task', 'name'];

/** Numbers are skipped, because tools put one before each line of a file. */
const wordsIn = (text: string) => wordsOf(text, { numbers: false });

/** The runs of words in a benchmark's items. */
export class Benchmark {
  private readonly index = new GramIndex();
  private readonly sizes = new Set<number>();
  private readonly items: string[] = [];

  static async load(paths: readonly string[], signal?: AbortSignal): Promise<Benchmark> {
    const benchmark = new Benchmark();
    for (const path of paths) {
      await benchmark.read(path, signal).catch((error) => {
        if (error instanceof TracetabError || !systemCode(error)) throw error;
        throw new TracetabError('INPUT_NOT_FOUND', `${path}: ${describeSystemError(error)}.`, { cause: error });
      });
    }
    return benchmark;
  }

  /** The first event that quotes from an item, and that item. */
  overlap(events: readonly SessionEvent[]): { match: string; seq: number } | null {
    for (const { seq, content_text, thinking, tool_input, details } of events) {
      for (const text of stringsIn([
        content_text,
        thinking,
        tryParse(tool_input ?? 'null'),
        tryParse(details ?? 'null'),
      ])) {
        const match = this.find(wordsIn(text));
        if (match) return { match, seq };
      }
    }
    return null;
  }

  private find(words: Int32Array): string | undefined {
    for (const size of this.sizes) {
      const item = this.index.find(gramsOf(words, size), gramsOf(words, size, SECOND_BASE));
      if (item >= 0) return this.items[item];
    }
    return undefined;
  }

  private async read(path: string, signal?: AbortSignal): Promise<void> {
    const before = this.items.length;
    for await (const [number, item] of itemsIn(path)) {
      throwIfAborted(signal);
      this.add(item, `${basename(path)}:${number}`);
    }
    if (this.items.length === before)
      throw new TracetabError(
        'BAD_INPUT',
        `${path} has no text of ${SHORTEST} words or more, so nothing could match it.`,
      );
  }

  private add(item: unknown, place: string): void {
    const texts = stringsIn(item)
      .map(wordsIn)
      .filter((words) => words.length >= SHORTEST);
    if (!texts.length) return;
    for (const words of texts) {
      const size = Math.min(GRAM, words.length);
      this.sizes.add(size);
      this.index.add(gramsOf(words, size), gramsOf(words, size, SECOND_BASE), this.items.length);
    }
    const id = ID_KEYS.map((key) => obj(item)[key]).find(
      (value) => typeof value === 'string' || typeof value === 'number',
    );
    this.items.push(id === undefined ? place : `${place} (${id})`);
  }
}
