import { MEMORY_STATUSES, type MemoryMeter, meterMemory, turnsBySession } from '../../analysis/memory.js';
import { grouped } from '../../numbers.js';
import { memoryPage, STATUS_LOOKS } from '../../report/memory-page.js';
import { withAnalysisData } from '../analysis-data.js';
import type { ReadFlags } from '../flags.js';
import { writeOutput } from '../results.js';
import { andMore, facts, heading, printResult } from '../sections.js';
import { colors, oneLine, tell } from '../terminal.js';

const SHOWN_SESSIONS = 10;

export function run(paths: string[], flags: ReadFlags & { json?: boolean; html?: string }): Promise<void> {
  return withAnalysisData(paths, flags, async ({ database }, options) => {
    const meter = await meterMemory(database, options);
    if (flags.html) await writeOutput(flags.html, [memoryPage(meter)]);
    await printResult(meter, flags, asText);
    if (flags.html) tell(`Wrote the timeline to ${oneLine(flags.html)}`);
  });
}

function asText(meter: MemoryMeter): string {
  const counts = MEMORY_STATUSES.map((status) => [STATUS_LOOKS[status].name, grouped(meter[status])]);
  const totals = facts({ Turns: grouped(meter.turns), ...Object.fromEntries(counts) });
  if (meter.none === meter.turns) return `${totals}\nNo turn has a message from Hindsight.\n`;

  const sessions = turnsBySession(meter);
  const strips = sessions
    .slice(0, SHOWN_SESSIONS)
    .map(([id, turns]) => `${oneLine(id)}\n  ${turns.map(({ status }) => STATUS_LOOKS[status].mark).join('')}\n`);
  const legend = Object.values(STATUS_LOOKS).map(({ mark, name }) => `${mark} ${name.toLowerCase()}`);
  return `${totals}${heading('Turn by turn')}${colors.dim(legend.join('   '))}\n${strips.join('')}${andMore(sessions.length - strips.length)}`;
}
