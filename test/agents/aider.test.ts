import { expect, test } from 'vitest';
import { cannotBeLog } from '../../dist/inputs/hub/selection.js';
import { decode, ofType } from '../support/decode';

const START = '\n# aider chat started at 2026-08-04 09:00:00\n\n> Model: gpt-4o with diff edit format  \n\n';
const said = ({ events }) => events.filter(({ role }) => role).map(({ type, content_text }) => [type, content_text]);
const CHAT = `${START}#### Größe?  \n\nFünf 🌊\n\n> Tokens: 782 sent, 4 received.  \n`;

test.each(['# Notes\n\n#### Install  \n\n> Tokens: 5 sent  \n', `# Aider\n\nIts history looks like this:\n${CHAT}`])(
  'other Markdown is skipped',
  async (text) => expect((await decode(text, { name: '.aider.chat.history.md' })).report.status).toBe('skipped'),
);

test('a download takes the history, and no other Markdown', () => {
  const paths = ['a/.aider.chat.history.md', 'aider/run-1.md', 'README.md', 'aider/logo.png'];
  expect(paths.map(cannotBeLog)).toEqual([false, false, true, true]);
});

test.each([
  ['CRLF', [Buffer.from(CHAT.replaceAll('\n', '\r\n'))]],
  ['a byte order mark', [Buffer.from(`\ufeff${CHAT}`)]],
  ['UTF-16', [Buffer.from(`\ufeff${CHAT}`, 'utf16le')]],
  ['trimmed lines and no final newline', [Buffer.from(CHAT.replace(/ +$/gm, '').trimEnd())]],
  ['one byte at a time', [...Buffer.from(CHAT)].map((byte) => Buffer.of(byte))],
])('the rows are the same with %s', async (_, chunks) => {
  const { events, report } = await decode(chunks);
  expect(events).toEqual((await decode(CHAT)).events);
  expect(events.at(-1)).toMatchObject({ content_text: 'Fünf 🌊', input_tokens: 782, output_tokens: 4 });
  expect(report).toMatchObject({ status: 'converted', lines: 10, badLines: 0 });
});

test("an architect's answer that is passed to the editor is no prompt", async () => {
  const plan = 'Add one hour to each time in June, and then round it.';
  const found = await decode(
    `${START}> Editor model: gpt-4o-mini with editor-diff edit format  \n\n#### Mend it  \n\n${plan}\n\n` +
      `> Edit the files? (Y)es/(N)o [Yes]: y  \n\n#### ${plan}  \n\nDone.\n`,
  );
  expect(ofType(found.events, 'user_message')).toHaveLength(1);
  expect(ofType(found.events, 'assistant_message').map(({ model }) => model)).toEqual(['gpt-4o', 'gpt-4o-mini']);
});

test("Aider's messages of several lines are not the model's, and its report may take two", async () => {
  const found = await decode(
    `${START}#### /run make  \n> make: stopped\n    \n#### Errors\n\nin tides.c  \n\n#### Why?  \n\n<think>Hm.</think>\nA typo.\n\n` +
      '> Tokens: 12k sent, 2.0k cache write, 9.0k cache hit, 1,040 received.\nCost: $0.02 message, $0.31 session.  \n',
  );
  expect(said(found)).toEqual([
    ['user_message', 'Why?'],
    ['assistant_message', 'A typo.'],
  ]);
  expect(found.events.at(-1)).toMatchObject({ thinking: 'Hm.', input_tokens: 1000, output_tokens: 1040, cost: 0.02 });
});

test('Ctrl-C at the prompt interrupts nothing', async () => {
  const { events } = await decode(`${CHAT}>  \n> ^C again to exit  \n>  \n> ^C KeyboardInterrupt  \n`);
  expect(events.map(({ type }) => type)).toEqual(['meta', 'user_message', 'assistant_message']);
});
