// What rows say besides their conversations, on the way through a whole conversion.
import { expect, test } from 'vitest';
import { AGENT_NAMES } from '../../dist/agents/registry.js';
import { convert, merge } from '../../dist/index.js';
import { logFolder, tempFolder } from '../support/files';
import { rowsIn } from '../support/same-rows';
import { SLOW } from '../support/slow';

const turns = (n) => [
  { role: 'user', content: `Task ${n}` },
  { role: 'assistant', content: 'Done' },
];
const rows = [1, 2].map((n) => ({
  dialogue: turns(n),
  ticket: `T-${n}`,
  grade: { passed: n === 1 },
  llm: 'm',
  log: 'a\nb',
}));
const logs = logFolder({ 'rows.jsonl': rows });

test('rows that cannot be placed get an error that names their keys and --map', async () => {
  await expect(convert(logs, tempFolder())).rejects.toThrow(
    /Its keys are dialogue \{role, content\}, ticket.*--map messages=/,
  );
  await expect(convert(logs, tempFolder(), { map: 'mesages=dialogue' })).rejects.toMatchObject({
    code: 'INVALID_OPTION',
  });
});

test('--map places them, an update remembers it, and a merge keeps their metadata', SLOW, async () => {
  const [archive, merged] = [tempFolder(), tempFolder()];
  await convert(logs, archive, { map: 'messages=dialogue,task=ticket,reward=grade.passed,model=llm', content: false });
  expect(await convert(logs, archive, { update: true, content: false })).toMatchObject({ written: false });
  await merge([archive], merged);
  const { sessions } = await rowsIn(merged);
  expect(sessions.map(({ task, reward, model, metadata }) => [task, reward, model, metadata]).sort()).toEqual([
    ['T-1', 1, 'm', '{"grade":{"passed":true},"llm":"m","ticket":"T-1"}'],
    ['T-2', 0, 'm', '{"grade":{"passed":false},"llm":"m","ticket":"T-2"}'],
  ]);
});

test('metadata that is too much to hold is whole after an update, and redacted in a copy', SLOW, async () => {
  const key = ['ghp', 'R8x2LmQ7vT4nB9cK1pZ6wY3dF5hJ0sA2gE7u'].join('_');
  const output = `${'one more line of output\n'.repeat(4000)}${key}`;
  const long = Array.from({ length: 200 }, (_, n) => ({ messages: turns(n), instance_id: `t-${n}`, output }));
  const [first, second] = [logFolder({ 'a.jsonl': long }), logFolder({ 'b.jsonl': [{ messages: turns('last') }] })];
  const [archive, redacted] = [tempFolder(), tempFolder()];
  await convert(first, archive);
  await convert([second], archive, { update: true });
  await convert(first, redacted, { redact: true });
  const outputsIn = async (folder) =>
    (await rowsIn(folder)).sessions.flatMap(({ metadata }) => (metadata ? JSON.parse(metadata).output : []));
  expect((await outputsIn(archive)).filter((text) => text === output)).toHaveLength(200);
  expect((await outputsIn(redacted)).filter((text) => /output\n\[SECRET_\w+\]$/.test(text))).toHaveLength(200);
});

test('an agent that shares its formats can be chosen by name, and a runner of agents cannot', () => {
  expect(AGENT_NAMES).toEqual(expect.arrayContaining(['kilo', 'oh-my-pi', 'openclaw', 'openhands']));
  expect(AGENT_NAMES).not.toContain('harbor');
});
