import type { Command } from 'commander';
import { commaList, jsonFlag, secretsFlag, wholeNumber, withResultFlags } from '../flags.js';

export function withSearchFlags(command: Command): Command {
  return command
    .option('--tag <tags>', 'datasets with any of these tags (default: format:agent-traces)', commaList)
    .option('--limit <n>', 'only this many, the most downloaded', wholeNumber);
}

export function defineHubCommands(program: Command): void {
  withResultFlags(withSearchFlags(program.command('search').description('find datasets of logs on the Hub')))
    .option('--ids', 'print only the names, one per line, as --from-file takes them')
    .action(async (flags) => (await import('../commands/search.js')).run(flags));

  program
    .command('push')
    .description('publish a dataset or export on the Hub')
    .usage('[options] <folder> <owner/name>')
    .argument('<folder>', 'the output of convert, merge or export')
    .argument('<owner/name>', 'the repository, which is created if it is missing')
    .option('--public', 'let everyone read it (default: private)')
    .option('--license <id>', 'the licence to state in the card, such as cc-by-4.0')
    .addOption(secretsFlag('scan for'))
    .option('--allow-secrets', 'go on even if the scan finds secrets or personal data')
    .option('--overwrite', 'replace files that tracetab did not push')
    .option('--dry-run', 'scan, and show the files and the card, without contacting the Hub')
    .addOption(jsonFlag())
    .action(async (folder, name, flags) => (await import('../commands/push.js')).run(folder, name, flags));
}
