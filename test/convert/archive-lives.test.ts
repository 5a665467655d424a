/** @module-tag slow */
// An archive only grows, whatever happens to its logs. SEED=2 npx vitest run archive-lives tries other histories.
import { expect, test } from 'vitest';
import { convert, merge, TraceDataset } from '../../dist/index.js';
import { expectNoBreach } from '../support/datasets';
import { logFolder, tempFolder } from '../support/files';
import { seeded } from '../support/histories';
import { CHANGES, fullestStates, Machine } from '../support/lives';
import { expectSameRows } from '../support/same-rows';

const random = seeded(Number(process.env.SEED ?? 1));
/** Their files have the same names. */
const [desk, laptop] = [new Machine(logFolder({}), random, 160), new Machine(logFolder({}), random, 60)];
const [archive, laptopArchive] = [tempFolder(), tempFolder()];

async function expectEveryState(folder, machines) {
  const sessions = machines.flatMap((machine) => machine.sessions);
  const counted = sessions.flatMap((session) => {
    const messages = fullestStates(session).flat();
    return session.kind.hasTokens ? [...new Set(messages)] : messages;
  });
  const answers = counted.filter(({ role }) => role === 'assistant');
  const dataset = await TraceDataset.open(folder);
  const conversations = await dataset.rows(`
    SELECT string_agg(content_text ORDER BY seq) AS texts FROM events JOIN content USING (session_id, seq) GROUP BY session_id`);
  expect(conversations.map(({ texts }) => texts).sort()).toEqual(
    sessions
      .flatMap(fullestStates)
      .map((messages) => messages.map(({ text }) => text).join())
      .sort(),
  );
  const own = await dataset.rows('SELECT content_text AS text FROM assistant_messages ORDER BY 1');
  expect(own.map(({ text }) => text)).toEqual(answers.map(({ text }) => text).sort());
  const paid = sessions.filter(({ kind }) => kind.hasTokens).flatMap(({ states }) => [...new Set(states.flat())]);
  expect((await dataset.summary()).output_tokens).toBe(paid.reduce((sum, { tokens }) => sum + tokens, 0));
  await expectNoBreach(dataset);
  await dataset.close();
}

test.each([0, 1, 2, 3])(
  'after update %i it holds the fullest states of every session, each response once',
  async (round) => {
    if (round) desk.playRound();
    await convert(desk.folder, archive, { update: true });
    await expectEveryState(archive, [desk]);
  },
);

test("and after a merge with another machine's archive, and with its own earlier self", async () => {
  const earlier = tempFolder();
  await convert(laptop.folder, earlier);
  await merge([earlier], laptopArchive);
  laptop.playRound();
  await convert(laptop.folder, laptopArchive, { update: true });
  await merge([earlier, archive, laptopArchive], archive, { overwrite: true });
  await expectEveryState(archive, [desk, laptop]);
});

test('and after updates of the merged one from either machine', async () => {
  for (const machine of [desk, laptop]) {
    machine.playRound();
    await convert(machine.folder, archive, { update: true });
    await expectEveryState(archive, [desk, laptop]);
  }
  expect([...desk.changes].sort()).toEqual(CHANGES.toSorted());
  expect(await convert(laptop.folder, archive, { update: true })).toMatchObject({ written: false });
});

test('--prune leaves the rows of converting what the logs hold now', async () => {
  const now = tempFolder();
  await convert(desk.folder, now);
  const { pruned } = await convert(desk.folder, archive, { update: true, prune: true });
  await expectSameRows(archive, now);
  const isHeld = (session, state) =>
    desk.files.some((file) => file.session === session) && state.every((each, n) => each === session.messages[n]);
  const lost = [desk, laptop].flatMap(({ sessions }) =>
    sessions.flatMap((session) => fullestStates(session).filter((state) => !isHeld(session, state))),
  );
  expect(pruned).toBe(lost.length);
});
