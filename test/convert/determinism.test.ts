import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TraceDataset } from '../../dist/index.js';
import { allRows, using } from '../support/datasets';
import { SAMPLES, tempFolder } from '../support/files';
import { SLOW } from '../support/slow';

const rowsOf = (inputs, threads) => using(TraceDataset.fromFiles(inputs, { threads }), allRows);

test('any order of inputs and any number of threads give the same rows', SLOW, async () => {
  // Two copies of everything make duplicates to choose between. Blank lines make the files worth a thread each.
  const root = tempFolder();
  for (const copy of ['a', 'b']) cpSync(SAMPLES, join(root, copy), { recursive: true });
  for (const [n, name] of readdirSync(root, { recursive: true }).sort().entries()) {
    if (name.endsWith('.jsonl'))
      writeFileSync(join(root, name), readFileSync(join(root, name)) + ' '.repeat((n % 7) * 50_000));
  }
  const inputs = ['a', 'b'].flatMap((copy) => readdirSync(SAMPLES).map((agent) => join(root, copy, agent)));
  const expected = await rowsOf(inputs, 1);
  expect(expected.files.filter(({ status }) => status === 'duplicate').length).toBeGreaterThan(20);

  const orders = fc.shuffledSubarray(inputs, { minLength: inputs.length });
  for (const [order, threads] of fc.sample(fc.tuple(orders, fc.integer({ min: 2, max: 5 })), {
    seed: 11,
    numRuns: 2,
  })) {
    expect(await rowsOf(order, threads)).toEqual(expected);
  }
});
