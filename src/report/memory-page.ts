import {
  MEMORY_STATUSES,
  type MemoryMeter,
  type MemoryStatus,
  type MemoryTurn,
  turnsBySession,
} from '../analysis/memory.js';
import { counted } from '../numbers.js';
import { card, html, tile } from './html.js';
import { day, percent, ratio, whole } from './numbers.js';
import { page } from './page.js';

/** Each has a mark as well as a colour, for terminals and for colour-blind readers. */
export const STATUS_LOOKS: Record<MemoryStatus, { name: string; mark: string; color: string }> = {
  confirmed: { name: 'Confirmed', mark: '●', color: 'green' },
  empty: { name: 'Empty', mark: '○', color: 'orange' },
  unknown_wrapper: { name: 'Unknown wrapper', mark: '?', color: 'purple' },
  none: { name: 'None', mark: '·', color: 'grey' },
};

export function memoryPage(meter: MemoryMeter): string {
  const sessions = turnsBySession(meter);
  const tiles = MEMORY_STATUSES.map((status) =>
    tile(STATUS_LOOKS[status].name, whole(meter[status]), `${percent(ratio(meter[status], meter.turns))} of turns`),
  );
  const legend = Object.values(STATUS_LOOKS).map(
    ({ name, mark, color }) => html`<span class="mark" style="--tint: var(--${color})">${mark}&nbsp;${name}</span> `,
  );
  const strips = sessions.map(
    ([
      id,
      turns,
    ]) => html`<div class="session"><h3><code>${id}</code> <span class="faint">${day(turns[0]?.timestamp ?? null)}</span></h3>
<ol class="turns">${turns.map(turnMark)}</ol></div>\n`,
  );
  return page('Hindsight memory by turn', `${counted(meter.turns, 'turn')} in ${counted(sessions.length, 'session')}`, [
    html`<dl class="tiles">${tiles}</dl>`,
    card('Timeline', legend, strips, 'wide'),
  ]);
}

function turnMark({ turn, status }: MemoryTurn) {
  const { name, mark, color } = STATUS_LOOKS[status];
  return html`<li style="--tint: var(--${color})" title="Turn ${turn}: ${name}">${mark} ${turn}</li>`;
}
