// `convert --dry-run`: what would be read, with nothing downloaded or written.
import { tmpdir } from 'node:os';
import { gather, type SourceOptions } from '../../inputs/gather.js';
import type { InputFile } from '../../inputs/input.js';
import { counted, size } from '../../numbers.js';
import { jsonOf } from '../json.js';
import { deliver } from '../results.js';
import { reportProblems } from '../summary.js';
import { oneLine, print, tell } from '../terminal.js';

export async function dryRun(inputs: string[], options: SourceOptions & { json?: boolean }): Promise<void> {
  const { files: all, failures = [] } = await gather(inputs, {
    ...options,
    earlier: [],
    scratch: tmpdir(),
    isDryRun: true,
  });
  const files = all.filter(({ rejection }) => !rejection);
  const problems = all.flatMap(({ dataset, name, rejection }) =>
    rejection?.status === 'failed'
      ? { file: dataset ? `${dataset}/${name}` : name, line: null, message: rejection.reason }
      : [],
  );
  const bytesOf = (some: InputFile[]) => some.reduce((sum, { bytes }) => sum + (bytes ?? 0), 0);
  const describe = (some: InputFile[]) => `${counted(some.length, 'file')}, ${size(bytesOf(some))}`;

  if (options.json) {
    const listed = files.map(({ dataset, revision, name, bytes }) => ({ dataset, revision, file: name, bytes }));
    await print(`${jsonOf({ files: listed, bytes: bytesOf(files), problems, failedRepositories: failures })}\n`);
  } else {
    const rows = files.map(({ dataset, name, bytes }) => [dataset ?? 'local', name, bytes]);
    if (rows.length) await deliver([{ names: ['source', 'file', 'bytes'], rows }], {});
    const groups = new Map<string, InputFile[]>();
    for (const file of files) {
      const source = file.dataset ? `${file.dataset} at ${file.revision?.slice(0, 7)}` : 'local';
      groups
        .set(source, groups.get(source) ?? [])
        .get(source)
        ?.push(file);
    }
    const passedOver = all.length - files.length;
    tell(`Would read ${describe(files)}${passedOver ? `, and pass over ${counted(passedOver, 'file')}` : ''}`);
    for (const [source, some] of groups) tell(`  ${oneLine(source)}: ${describe(some)}`);
  }
  reportProblems({ problems, failedRepositories: failures });
}
