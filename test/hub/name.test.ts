import { expect, test, vi } from 'vitest';
import { hubUri, parseHubName } from '../../dist/hub/name.js';
import { filterOf } from '../../dist/inputs/filter.js';

vi.stubEnv('HF_ENDPOINT', 'http://127.0.0.1:9/hf/');

test.each([
  ['o/r', 'main', ''],
  ['o/r/', 'main', ''],
  ['o/r@v1', 'v1', ''],
  ['o/r@v1/a/b', 'v1', 'a/b'],
  ['hf://datasets/o/r', 'main', ''],
  ['hf://datasets/o/r/a@b/c d#.jsonl', 'main', 'a@b/c d#.jsonl'],
  ['hf://datasets/o/r@refs/pr/10/data/', 'refs/pr/10', 'data'],
  ['hf://datasets/o/r@refs/convert/parquet/x.parquet', 'refs/convert/parquet', 'x.parquet'],
  ['hf://datasets/o/r@feature%2Fx/a', 'feature/x', 'a'],
  ['https://huggingface.co/datasets/o/r', 'main', ''],
  ['https://hf.co/datasets/o/r/viewer/default/train?row=3', 'main', ''],
  ['https://huggingface.co/datasets/o/r/tree/refs%2Fpr%2F1/a%20b', 'refs/pr/1', 'a b'],
  ['https://huggingface.co/datasets/o/r/resolve/dev/a/%C3%A9.jsonl?download=true', 'dev', 'a/é.jsonl'],
  ['http://127.0.0.1:9/hf/datasets/o/r/blob/main/a.jsonl', 'main', 'a.jsonl'],
])('%s names a dataset', (input, revision, path) => {
  const name = { id: 'o/r', revision, path };
  expect(parseHubName(input)).toEqual(name);
  expect(parseHubName(hubUri(input))).toEqual(name);
});

test.each(['logs', './logs', '../logs', '/o/r', '~/logs', 'a/b/c', 'a/*.jsonl', 'a--b/c', 'o/r.git', 'o/r@..', 'o/r@'])(
  '%s is left to be a path',
  (input) => expect(parseHubName(input)).toBeNull(),
);

test.each([
  ['hf://o/r', 'only datasets'],
  ['hf://buckets/o/r', 'only datasets'],
  ['https://huggingface.co/o/r', 'only datasets'],
  ['https://huggingface.co/datasets/o', 'names no dataset'],
  ['hf://datasets/o/r/../x', 'names no dataset'],
  ['hf://datasets/o/r@..%2F..%2Fx', 'names no dataset'],
  ['https://elsewhere.example/datasets/o/r', 'not on the Hugging Face Hub'],
])('%s is refused', (input, message) => expect(() => parseHubName(input)).toThrow(message));

test.each([
  ['*.jsonl', ['a.jsonl', 'runs/b.jsonl', 'runs/old/c.jsonl']],
  ['runs/*.jsonl', ['runs/b.jsonl']],
  ['runs/*', ['runs/b.jsonl', 'runs/old/c.jsonl', 'runs/.d.json']],
  ['old/', ['runs/old/c.jsonl']],
  ['/a.jsonl', ['a.jsonl']],
  ['{a,c}.*', ['a.jsonl', 'runs/old/c.jsonl']],
])('the glob %s', async (include, expected) => {
  const { isIncluded } = await filterOf({ include });
  expect(['a.jsonl', 'runs/b.jsonl', 'runs/old/c.jsonl', 'runs/.d.json'].filter(isIncluded)).toEqual(expected);
});
