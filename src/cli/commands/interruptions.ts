import { InterruptionLedger, type InterruptionOptions } from '../../analysis/interruptions/ledger.js';
import { dayOf, stoppedIn } from '../../analysis/interruptions/markdown.js';
import { describeRate } from '../../analysis/interruptions/rates.js';
import { excerpt } from '../../analysis/interruptions/terms.js';
import { counted } from '../../numbers.js';
import { readSecretsFile } from '../../redact/own-secrets.js';
import { withAnalysisData } from '../analysis-data.js';
import type { ReadFlags } from '../flags.js';
import { jsonOf } from '../json.js';
import { tellLabelled } from '../notes.js';
import { writeOutput } from '../results.js';
import { colors, errorColors, oneLine, print, screenWidth, tell } from '../terminal.js';
import { hanging } from '../wrap.js';

interface Flags extends ReadFlags {
  minSize?: number;
  rules?: string;
  llm?: boolean;
  secretsFile?: string;
  output?: string;
  json?: boolean;
}

type Options = Flags & InterruptionOptions;

const NO_CLUSTERS = 'No correction recurs. With --min-size 1, single ones count too.';
const printJson = (value: unknown) => print(`${jsonOf(value)}\n`);
const field = (name: string, text: string) => `  ${colors.dim(name.padEnd(8))}${hanging(text, 10, screenWidth())}\n`;
const warn = (warning: string | null) => warning && tellLabelled('warning:', oneLine(warning), errorColors.yellow);

const ACTIONS = {
  async list(ledger: InterruptionLedger, options: Options) {
    const rows = await ledger.list(options);
    if (options.json) return printJson(rows);
    if (!rows.length) return tell('No interruption was found.');
    for (const row of rows) {
      const time = row.timestamp?.toISOString().slice(0, 16).replace('T', ' ') ?? 'no time';
      const lines = { asked: row.prompt, stopped: stoppedIn(row), next: row.next_prompt };
      const shown = Object.entries(lines).flatMap(([name, text]) =>
        text ? field(name, oneLine(excerpt(text, 160))) : [],
      );
      await print(
        `${colors.bold(time)}  ${oneLine(`${row.agent}  ${row.session_id} #${row.seq}`)}\n${shown.join('')}\n`,
      );
    }
  },

  async cluster(ledger: InterruptionLedger, options: Options) {
    const clusters = await ledger.cluster(options);
    if (options.json) return printJson(clusters);
    if (!clusters.length) return tell(NO_CLUSTERS);
    for (const { id, label, size, n_sessions, first_at, last_at, examples } of clusters) {
      const days = [...new Set([dayOf(first_at), dayOf(last_at)])].join(' to ');
      const facts = [`${counted(size, 'time')} in ${counted(n_sessions, 'session')}`, days].filter(Boolean).join(', ');
      const others = examples
        .filter((example) => example !== label)
        .map((example) => `   - ${hanging(oneLine(example), 5, screenWidth())}\n`);
      await print(`${colors.bold(`${id}. ${oneLine(label)}`)}\n   ${colors.dim(facts)}\n${others.join('')}\n`);
    }
  },

  async recurrence(ledger: InterruptionLedger, options: Options) {
    const recurrence = await ledger.recurrence({ ...options, rules: options.rules as string });
    if (options.json) return printJson(recurrence);
    for (const { file, date, label, before, after, verdict } of recurrence.rules) {
      await print(`${colors.bold(oneLine(file))} (${date}): ${colors.bold(verdict)}\n`);
      const lines = { matches: oneLine(label), before: describeRate(before), after: describeRate(after) };
      for (const [name, text] of Object.entries(lines)) await print(field(name, text));
      await print('\n');
    }
    if (recurrence.undated.length) await print(`No date found: ${oneLine(recurrence.undated.join(', '))}\n`);
    if (recurrence.unmatched.length) await print(`No cluster matched: ${oneLine(recurrence.unmatched.join(', '))}\n`);
    if (recurrence.rules.length) tell('Rates are corrections per 100 prompts, with 95% intervals.');
  },

  async rules(ledger: InterruptionLedger, options: Options) {
    const drafts = await ledger.rules(options);
    warn(drafts.warning);
    if (options.json) return printJson(drafts);
    if (!drafts.rules.length) return tell(NO_CLUSTERS);
    for (const { rule, size } of drafts.rules)
      await print(`- ${hanging(`${oneLine(rule)} (${counted(size, 'correction')})`, 2, screenWidth())}\n`);
  },

  async report(ledger: InterruptionLedger, options: Options) {
    const { markdown, ...parts } = await ledger.report(options);
    warn(parts.drafts.warning);
    const text = options.json ? `${jsonOf(parts)}\n` : markdown;
    if (!options.output) return print(text);
    await writeOutput(options.output, [text]);
    tell(`Wrote ${oneLine(options.output)}`);
  },
};

export type Action = keyof typeof ACTIONS;

export async function run(action: Action, paths: string[], flags: Flags): Promise<void> {
  const secrets = await readSecretsFile(flags.secretsFile);
  await withAnalysisData(paths, flags, async ({ database, manifest }, options) => {
    if (!manifest.options.content) warn('This dataset was converted without content, so it has no prompts to show.');
    await ACTIONS[action](new InterruptionLedger(database), { ...flags, ...options, secrets });
  });
}
