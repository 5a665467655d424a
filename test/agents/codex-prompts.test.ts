import { expect, test } from 'vitest';
import { decode, ofType } from '../support/decode';
import { textsSeen } from '../support/model-view';
import { CodexLog } from '../support/writers/codex';

const HEARTBEAT = '<heartbeat>\n  <instructions>Look at the queue.</instructions>\n</heartbeat>\n';
const BROWSER = '<in-app-browser-context source="ambient-ui-state">\nA tab\n</in-app-browser-context>\n';

/** The prompts and context rows that one submitted text gives, which are the same in each era. */
async function rowsOf(text) {
  const marked = new CodexLog({ paginated: true }).turn(text, 'Done');
  const { payload } = marked.records.find((record) => record.payload.role === 'user');
  payload.internal_chat_message_metadata_passthrough = { content_item_kinds: ['user.text'] };
  const plain = new CodexLog().turn(text, 'Done').records;
  const without = (type) => plain.filter((record) => record.payload.type !== type);
  const eras = [];
  for (const records of [marked.records, plain, without('user_message'), without('message')]) {
    const { events } = await decode(records);
    eras.push(events.filter(({ role }) => role === 'user').map((row) => [row.author ?? row.subtype, row.content_text]));
  }
  expect(eras).toEqual(eras.map(() => eras[0]));
  return eras[0];
}

test.each([
  ['heartbeat', HEARTBEAT],
  ['automation', 'Automation: Nightly\nAutomation ID: nightly\n\nLook at the queue.'],
  ['subagent_notification', '<subagent_notification>{}</subagent_notification>'],
  ['in-app-browser-context', BROWSER],
])('a submitted %s is context, once', async (subtype, text) => {
  expect(await rowsOf(text)).toEqual([[subtype, text]]);
});

test.each([
  '# Context from my IDE setup:\n\n## Active file: a.js\n\n## My request for Codex:\n',
  '\n# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n\n## My request:\n',
  '# In app browser:\r\n- One tab\r\n\r\n## My request:\r\n',
  '# A section of tomorrow:\n\n## My request for Codex:\n',
  `${BROWSER}\n## My request:\n`,
  BROWSER,
])('the wrapper %j is no part of the prompt', async (wrapper) => {
  expect(await rowsOf(`${wrapper}Fix it`)).toEqual([
    ['editor_context', wrapper],
    ['human', 'Fix it'],
  ]);
});

test.each([
  `${HEARTBEAT}Why do I get this?`,
  '<div>Centre this</div>',
  '# Background:\nIt is slow.\n\n## My request:\nFix it',
  '## My request:\nFix it',
  '# Diff comments:\n\n## Comment 1\nRename this\n\n## My request:\n',
])('%j is typed', async (text) => {
  expect(await rowsOf(text)).toEqual([['human', text]]);
});

test("a task from another thread is an agent's prompt", async () => {
  const text = '<codex_delegation><input>Fix it</input></codex_delegation>';
  expect(await rowsOf(text)).toEqual([['agent', text]]);
});

test('a rollback counts the turn of a heartbeat', async () => {
  const log = new CodexLog().turn('One', 'First').turn(HEARTBEAT, 'Nothing new');
  log.event('thread_rolled_back', { num_turns: 1 });
  const { events } = await decode(log.records);
  expect(textsSeen(events)).toEqual(['One', 'First']);
  expect(ofType(events, 'assistant_message')).toHaveLength(2);
});
