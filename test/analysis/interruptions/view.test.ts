import { expect, test } from 'vitest';
import { INTERRUPTIONS } from '../../../dist/schema/interruptions.js';
import { useLogs } from '../../support/datasets';
import { answer, cutOff, inject, pressEsc, refuse, say, session, slash } from './logs';

const asked = (name, ...steps) => session(name, '2026-03-01', say('Tidy up'), ...steps);
const data = useLogs({
  ...asked('call', cutOff('Read', 'Bash'), say('Not that'), answer),
  ...asked('text', answer, say('Explain'), pressEsc, say('/tmp/notes.txt has it'), answer),
  ...asked(
    'skips',
    pressEsc,
    inject('Reminder'),
    slash('review'),
    say('<side-note>x</side-note>'),
    answer,
    say('Third'),
    answer,
  ),
  ...asked('late', pressEsc, slash('a'), slash('b'), say('/c now'), answer, say('Fourth'), answer),
  ...asked('last', cutOff('Bash')),
  ...asked('refusal', refuse('Edit', 'Leave that file alone'), answer, say('Thanks'), answer),
  ...asked('calm', answer),
});

test.each([
  ['call', [[false, 'Tidy up', 'Bash', 'Not that']]],
  ['text', [[false, 'Explain', null, '/tmp/notes.txt has it']]],
  ['skips', [[false, 'Tidy up', null, 'Third']]],
  ['late', [[false, 'Tidy up', null, null]]],
  ['last', [[false, 'Tidy up', 'Bash', null]]],
  ['refusal', [[true, 'Tidy up', 'Edit', 'Leave that file alone']]],
  ['calm', []],
])('the session "%s"', async (name, expected) => {
  const query = 'SELECT is_refusal, prompt, tool_name, next_prompt FROM interruptions WHERE cwd = ?';
  expect((await data.rows(query, [`/work/${name}`])).map(Object.values)).toEqual(expected);
});

test('there is a row for each interruption that sessions count', async () => {
  expect(await data.value('SELECT count(*) FROM interruptions WHERE NOT is_refusal')).toBe(5);
  expect(await data.value('SELECT n_interruptions FROM summary')).toBe(5);
});

test('its columns are the declared ones', async () => {
  const described = await data.rows('DESCRIBE interruptions');
  expect(described.map((row) => [row.column_name, row.column_type.replace(' WITH TIME ZONE', 'TZ')])).toEqual(
    Object.entries(INTERRUPTIONS).map(([name, [type]]) => [name, type]),
  );
});
