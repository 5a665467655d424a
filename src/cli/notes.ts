// Wrapped text on standard error. It is kept out of terminal.ts, so that `--help` need not load the wrapping.
import { invocation } from './invocation.js';
import { errorColors, screenWidth, tell } from './terminal.js';
import { hanging, wrap } from './wrap.js';

/** Sentences for the person, broken between words on a terminal. */
export function explain(text: string): void {
  tell(wrap(text, screenWidth(invocation.stderr)).join('\n'));
}

/** `text` after a label such as `note:`, which may be indented. */
export function tellLabelled(label: string, text: string, color = errorColors.dim): void {
  tell(`${color(label)} ${hanging(text, label.length + 1, screenWidth(invocation.stderr))}`);
}
