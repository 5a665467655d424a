import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JOB_BYTES, Jobs } from '../../dist/convert/process/jobs.js';

/** The keys of the files that each worker gets, if they ask in this order, round and round. */
function shared(sizes, turns) {
  const threads = Math.max(...turns) + 1;
  const jobs = new Jobs(
    sizes.map((bytes, key) => ({ key, file: { bytes } })),
    threads,
  );
  const taken = Array.from({ length: threads }, () => []);
  for (let turn = 0; !jobs.isEmpty; turn++) {
    const worker = turns[turn % turns.length];
    taken[worker].push(...jobs.takeFor(worker).files.map(({ key }) => key));
  }
  return taken;
}

test('every file is given out once', () => {
  const sizes = fc.array(fc.option(fc.nat(3 * JOB_BYTES)), { maxLength: 200, size: 'max' });
  const property = fc.property(sizes, fc.array(fc.nat(7), { minLength: 1 }), (each, turns) => {
    const keys = shared(each, turns).flat();
    expect(keys.sort((a, b) => a - b)).toEqual([...each.keys()]);
  });
  fc.assert(property, { seed: 1 });
});

test('each worker keeps to neighbouring files', () => {
  const [first, second] = shared(Array(41).fill(JOB_BYTES), [0, 1]);
  expect([first.slice(0, 4), second.slice(0, 4)]).toEqual([
    [0, 1, 2, 3],
    [21, 22, 23, 24],
  ]);
});

test('a file that would keep one worker busy alone goes first', () => {
  const [[first]] = shared([...Array(20).fill(JOB_BYTES), 10 * JOB_BYTES], [0, 1]);
  expect(first).toBe(20);
});
