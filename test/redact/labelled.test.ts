import { expect, test } from 'vitest';
import { createRedactor } from '../../dist/redact/redactor.js';
import * as first from './labelled/first';
import * as fourth from './labelled/fourth';
import { filled, mistakes } from './labelled/marks';
import * as second from './labelled/second';
import * as third from './labelled/third';

const batches = [first, second, third, fourth];
const secrets = batches.flatMap((batch) => batch.secrets);
const ordinary = batches.flatMap((batch) => batch.ordinary);
const redactor = await createRedactor();

test('the labelled set has the mistakes that the manual counts, and no others', () => {
  const results = batches.map((batch) => mistakes(redactor, batch));
  expect([secrets.length, ordinary.length]).toEqual([351, 346]);
  expect(results.flatMap(({ missed }) => missed)).toEqual([
    'A temporary password is generated for root@localhost: «signs»',
    "can you check why «key» doesn't work as my token",
  ]);
  expect(results.flatMap(({ changed }) => changed)).toEqual(['tests: pass=120345 fail=0']);
});

test('other fakes in the same places are hidden too', () => {
  const { missed } = mistakes(redactor, { secrets: [...secrets, ...secrets, ...secrets, ...secrets], ordinary: [] });
  expect(missed.length / secrets.length / 4).toBeLessThan(0.02);
});

test('a second redaction changes none of it', () => {
  for (const [seed, template] of secrets.entries()) {
    const once = redactor.text(filled(template, seed).text);
    expect(redactor.text(once)).toBe(once);
  }
});
