import { convert, isFlatOutput } from '../../convert/convert.js';
import type { ConvertOptions } from '../../convert/options.js';
import { badOption, TracetabError } from '../../errors.js';
import { hubUri } from '../../hub/name.js';
import { type SearchOptions, searchHub } from '../../hub/search.js';
import { readInputList } from '../../inputs/input-list.js';
import { readSecretsFile } from '../../redact/own-secrets.js';
import { invocation } from '../invocation.js';
import { jsonOf } from '../json.js';
import { notify, withProgress } from '../progress.js';
import { reportProblems, summarize } from '../summary.js';
import { errorColors, print, shellWord, tell } from '../terminal.js';
import { convertEach } from './convert-each.js';

interface Flags extends ConvertOptions, SearchOptions {
  output?: string;
  outputDir?: string;
  fromFile?: string;
  hubSearch?: boolean;
  secretsFile?: string;
  dryRun?: boolean;
  json?: boolean;
}

export async function run(named: string[], flags: Flags): Promise<void> {
  const { output, outputDir, secretsFile } = flags;
  if (!output && !outputDir && !flags.dryRun)
    throw badOption('Name an output with -o <path>, or with --output-dir <folder>.');
  if ((flags.tag ?? flags.limit) && !flags.hubSearch) throw badOption('--tag and --limit need --hub-search.');
  const secrets = await readSecretsFile(secretsFile);
  const options = { ...flags, secrets, onNotice: notify, signal: invocation.signal };
  const inputs = [
    ...named,
    ...(flags.fromFile === undefined ? [] : await readInputList(flags.fromFile, options.signal)),
    ...(flags.hubSearch ? await search(options) : []),
  ];
  if (flags.dryRun) return (await import('./dry-run.js')).dryRun(inputs, options);
  if (output) return convertAll(inputs, output, options);
  if (!inputs.length)
    throw badOption('No input was given. Name Hub datasets or folders, or use --from-file or --hub-search.');
  return convertEach(inputs, outputDir as string, options);
}

async function convertAll(inputs: string[], output: string, flags: Flags): Promise<void> {
  const started = performance.now();
  const report = await withProgress((onProgress) => convert(inputs, output, { ...flags, onProgress }));
  const elapsedMs = performance.now() - started;
  reportProblems(report);
  if (flags.json) return print(`${jsonOf({ output, seconds: Math.round(elapsedMs) / 1000, ...report })}\n`);

  summarize(report, output, elapsedMs);
  if (isFlatOutput(output)) return;
  if (report.failedRepositories.length && !flags.update)
    tell('To add what failed later, run this again with --update.');
  const suggest = (command: string) => tell(`  ${errorColors.cyan(`tracetab ${command}`)}`);
  tell('Try:');
  suggest(`inspect ${shellWord(output)}`);
  suggest(`sql ${shellWord(output)} "SELECT model, n_responses, output_tokens, cost FROM token_stats"`);
}

async function search(options: SearchOptions): Promise<string[]> {
  const found = await searchHub(options);
  if (!found.length) throw new TracetabError('INPUT_NOT_FOUND', 'No dataset on the Hub has that tag.');
  return found.map(({ id }) => hubUri(id));
}
