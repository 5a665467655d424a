import { expect, test } from 'vitest';
import { TOKEN_FIELDS } from '../../dist/schema/tokens.js';
import { decode, ofType } from '../support/decode';
import { TEXT_SAMPLES } from '../support/inputs';
import { piLog } from '../support/pi-log';

const COUNT = /token|^input|^output$|cache|^read$|^write$|^reasoning$|^thoughts$/i;

const withCounts = (records, change) =>
  JSON.parse(JSON.stringify(records), (key, value) =>
    COUNT.test(key) && Number.isInteger(value) ? change(value) : value,
  );

const samples = TEXT_SAMPLES.filter(({ records }) => /token|usage/i.test(JSON.stringify(records)));

test.each(samples)('counts as text or as fractions are read in $name', async ({ name, records }) => {
  const tokensOf = async (change) => {
    const { events } = await decode(withCounts(records, change), { name });
    return events.map((event) => [event.type, ...TOKEN_FIELDS.map((field) => event[field])]);
  };
  const wanted = await tokensOf((value) => value);
  expect(await tokensOf(String)).toEqual(wanted);
  expect(await tokensOf((value) => value + 0.25)).toEqual(wanted);
});

test.each(samples)('a count that makes no sense costs no text, call or result in $name', async ({ name, records }) => {
  const conversationOf = async (change) => {
    const { events, badLines } = await decode(withCounts(records, change), { name });
    const said = events.filter((event) => event.type !== 'usage' && (event.content_text || event.tool_input));
    return { badLines, said: said.map((event) => [event.type, event.content_text, event.tool_name, event.outcome]) };
  };
  const wanted = await conversationOf((value) => value);
  for (const odd of [-7, 1e300, 'many', {}]) expect(await conversationOf(() => odd)).toEqual(wanted);
});

test.each([-6400, 1e300, 'many', true])('an input of %s leaves the other counts, as a lower bound', async (input) => {
  const { events } = await decode(piLog([{ usage: { input, output: 400, cacheRead: 6900, cost: { total: -0.01 } } }]));
  expect(ofType(events, 'assistant_message')).toMatchObject([
    { input_tokens: 0, cache_read_tokens: 6900, output_tokens: 400, cost: null, usage_is_partial: true },
  ]);
});
