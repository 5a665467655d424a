// That all shards merge into the rows of a single run is shown in update-merge.test.ts.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shareOf } from '../../dist/convert/shard.js';
import { convert } from '../../dist/index.js';
import { tracetab } from '../support/cli';
import { logFolder, SAMPLES, tempFolder } from '../support/files';
import { expectSameRows, rowsIn } from '../support/same-rows';
import { SLOW } from '../support/slow';
import { agentStep, trajectory, userStep } from '../support/writers/atif';

test.each([
  [{ shard: '8/8' }, 'from 0/8 to 7/8'],
  [{ shard: '0/0' }, 'expected i/n'],
  [{ shard: '-1/8' }, 'expected i/n'],
  [{ shard: '/8' }, 'expected i/n'],
  [{ shard: '0/8', since: '7d' }, 'cannot go with --since'],
  [{ shard: '0/8', redact: true }, 'cannot go with --redact'],
])('%o is refused', async (options, words) => {
  await expect(convert(SAMPLES, tempFolder(), options)).rejects.toThrow(words);
});

test('a flat table cannot be a shard', async () => {
  await expect(convert(SAMPLES, join(tempFolder(), 'x.parquet'), { shard: '0/2' })).rejects.toThrow('needs a folder');
});

test("a file's shard does not depend on the other inputs", () => {
  const files = Array.from({ length: 400 }, (_, n) => ({ dataset: null, name: `logs/${n}.jsonl` }));
  const some = files.filter((_, n) => n % 3);
  const share = shareOf(files, '1/4').files;
  expect(share.length).toBeGreaterThan(70);
  expect(shareOf(some, '1/4').files).toEqual(share.filter((file) => some.includes(file)));
});

test('empty shards merge, a sidecar may be in another shard, and a missing shard is reported', SLOW, async () => {
  const logs = logFolder({
    'agent/run.json': trajectory([userStep('Mend it'), agentStep('Done', 900, 20)]),
    'result.json': { task_name: 'repair', trial_name: 'one', verifier_result: { rewards: { reward: 1 } } },
  });
  // Named one by one, their names no longer tell that one lies above the other.
  const inputs = ['agent/run.json', 'result.json'].map((name) => join(logs, name));
  const shards = [0, 1, 2].map(() => tempFolder());
  const runs = shards.map((folder, index) => tracetab(['convert', ...inputs, '--shard', `${index}/3`, '-o', folder]));
  expect(await Promise.all(runs)).toMatchObject([{ code: 0 }, { code: 0 }, { code: 0 }]);
  const sizes = await Promise.all(shards.map(async (folder) => (await rowsIn(folder)).files.length));
  expect(sizes.toSorted()).toEqual([0, 1, 1]);

  const [merged, single] = [tempFolder(), tempFolder()];
  expect(await tracetab(['merge', ...shards, '-o', merged])).toMatchObject({ code: 0 });
  await convert(inputs, single);
  const { sessions, files } = await expectSameRows(merged, single);
  expect(sessions).toMatchObject([{ reward: 1 }]);
  expect(files).toMatchObject([{ status: 'sidecar' }, { status: 'converted' }]);

  const partial = await tracetab(['merge', ...shards.filter((_, index) => sizes[index]), '-o', tempFolder()]);
  expect(partial).toMatchObject({ code: 3, stderr: expect.stringContaining(`shard ${sizes.indexOf(0)}/3: not among`) });
});
