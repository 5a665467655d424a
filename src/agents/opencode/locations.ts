import { resolve } from 'node:path';
import type { Machine } from '../../decode/agent.js';

export function locationsOf(program: 'opencode' | 'kilo', { setting }: Machine): string[] {
  const chosen = setting(`${program.toUpperCase()}_DB`);
  // Each release channel has a store of its own.
  const stores = chosen ? [chosen] : [`${program}.db`, `${program}-*.db`];
  const folders = ['storage/session', 'storage/message', 'storage/part'];
  return [...stores, ...folders].map((path) => resolve(setting('XDG_DATA_HOME'), program, path));
}
