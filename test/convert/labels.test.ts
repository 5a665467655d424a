// What rows say besides their conversations, on the way through a whole conversion.
import { expect, test } from 'vitest';
import { convert, merge } from '../../dist/index.js';
import { logFolder, tempFolder } from '../support/files';
import { rowsIn } from '../support/same-rows';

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

test('--map places them, an update remembers it, and a merge keeps their metadata', async () => {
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
