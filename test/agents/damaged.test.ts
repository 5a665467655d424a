// What damaging the samples has brought to light.
import { expect, test } from 'vitest';
import { decode, ofType } from '../support/decode';
import { logFolder } from '../support/files';
import { CASES, readInputs, TEXT_SAMPLES } from '../support/inputs';

test.each(['atif', 'codex-document', 'goose-export', 'hermes-export', 'opencode-export'])(
  'a cut %s document fails, and is not passed over as no log',
  async (format) => {
    const reports = await Promise.all(TEXT_SAMPLES.map(async ({ bytes }) => (await decode(bytes)).report));
    const [record] = TEXT_SAMPLES[reports.findIndex((report) => report.format === format)].records;
    const { report } = await decode(JSON.stringify(record).slice(0, -10));
    expect(report).toMatchObject({ status: 'failed', reason: expect.stringContaining('looks like a log') });
  },
);

test('a Codex response that made a call is never taken for the request of a compaction', async () => {
  const { records } = TEXT_SAMPLES.find(({ name }) => name.startsWith('codex/code-mode'));
  const call = records.find(({ payload }) => payload.type === 'custom_tool_call');
  const usage = records.findIndex(({ type }) => type === 'compacted') - 1;
  const { events } = await decode([...records.slice(0, usage), call, ...records.slice(usage)]);
  expect(new Set(ofType(events, 'tool_call').map(({ cause_seq }) => events[cause_seq].type))).toEqual(
    new Set(['assistant_message']),
  );
});

test('a sidecar that is nested without end does not fail its log', async () => {
  const { files } = CASES.find(({ name }) => name === 'codex/everyday');
  const index = `${files['session_index.jsonl']}`.replace('{', `{"a":${'['.repeat(20_000)}${']'.repeat(20_000)},`);
  const sessionsIn = async (files) =>
    Object.values(await readInputs(logFolder(files))).flatMap((file) => file.sessions);
  expect(await sessionsIn({ ...files, 'session_index.jsonl': index })).toEqual(await sessionsIn(files));
});

test('a trace that is nested without end costs its row', async () => {
  const { badLines } = await decode(`{"harness":"pi","trace":${'['.repeat(20_000)}${']'.repeat(20_000)}}`);
  expect(badLines).toEqual([{ line: 1, problem: 'its trace is nested too deeply' }]);
});
