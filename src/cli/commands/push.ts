import { counted, size } from '../../numbers.js';
import type { PushOptions } from '../../publish/options.js';
import { pushToHub } from '../../publish/push.js';
import { readSecretsFile } from '../../redact/own-secrets.js';
import { invocation } from '../invocation.js';
import { jsonOf } from '../json.js';
import { notify } from '../progress.js';
import { oneLine, print, printable, tell } from '../terminal.js';

const MAX_LISTED = 20;

export async function run(folder: string, id: string, flags: PushOptions & { secretsFile?: string; json?: boolean }) {
  const secrets = await readSecretsFile(flags.secretsFile);
  const report = await pushToHub(folder, id, { ...flags, secrets, onNotice: notify, signal: invocation.signal });
  if (flags.json) return print(`${jsonOf(report)}\n`);

  const { url, uploaded, deleted } = report;
  const files = `${counted(uploaded.length, 'file')} (${size(uploaded.reduce((sum, { bytes }) => sum + bytes, 0))})`;
  const visibility = report.private ? 'private' : 'public';
  if (flags.dryRun) {
    await print(printable(report.card));
    tell(`\nWould push ${files} to ${url} (${visibility}):`);
    for (const { path, bytes } of uploaded.slice(0, MAX_LISTED)) tell(`  ${size(bytes).padStart(7)}  ${oneLine(path)}`);
    if (uploaded.length > MAX_LISTED) tell('  and more: --json lists them all');
    return;
  }
  const removed = deleted.length ? `, and removed ${counted(deleted.length, 'stale file')}` : '';
  tell(
    `${uploaded.length || removed ? `Pushed ${files}${removed}` : 'Nothing has changed'}. The dataset is ${visibility}.`,
  );
  if (flags.public && report.private) tell('--public does not open a repository that exists. Do that in its settings.');
  await print(`${url}\n`);
}
