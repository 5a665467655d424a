// A worker thread: answers each job with an entry for every text in which it found something.
import { workerData } from 'node:worker_threads';
import type { Answers, Cell, Job } from './cells.js';
import { KEY_VARIABLE } from './key.js';
import { redactorsFrom } from './known-file.js';
import { createRedactor } from './redactor.js';

const plain = await createRedactor(workerData);
const redactorAt = redactorsFrom(workerData.knownFile, plain);

const TASKS: { [Task in keyof Answers]: (text: string, cell: Cell) => Answers[Task] | undefined } = {
  learn: (text, [, isJson]) => plain.learn(text, isJson),
  redact(text, [, isJson, knownAt = null, isMarked = true]) {
    const redactor = redactorAt(knownAt);
    if (!isMarked && !redactor.mayHoldKnown(text, isJson)) return undefined;
    const redacted = isJson ? redactor.json(text) : redactor.text(text);
    return redacted === text ? undefined : redacted;
  },
  scan(text, [, isJson]) {
    const kinds = isJson ? plain.kindsInJson(text) : plain.find(text).map(({ kind }) => kind);
    return kinds.length ? kinds : undefined;
  },
};

export default function answer({ task, key, texts, isJson, knownAt, isMarked }: Job): Map<number, unknown> {
  if (key) process.env[KEY_VARIABLE] = key;
  const answers = new Map<number, unknown>();
  for (const [index, text] of texts.entries()) {
    if (!text) continue;
    const place = knownAt[index] as number;
    const found = TASKS[task](text, [text, isJson[index] === 1, place < 0 ? null : place, isMarked[index] === 1]);
    if (found !== undefined) answers.set(index, found);
  }
  return answers;
}
