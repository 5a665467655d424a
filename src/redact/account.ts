import { userInfo } from 'node:os';
import type { Finding } from './finding.js';
import { homeNames } from './home-names.js';
import type { Known } from './known-values.js';

function systemName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // A container may run as an id that has no account.
    return undefined;
  }
}

/** The names of the account that runs this program. */
export function accountNames(): Known[] {
  const { USER, LOGNAME, USERNAME, SUDO_USER, HOME, USERPROFILE } = process.env;
  const homes = `${HOME}\n${USERPROFILE}`;
  const found: Finding[] = [];
  homeNames(homes, found);
  const inHomes = found.map(({ start, end }) => homes.slice(start, end));
  return [systemName(), USER, LOGNAME, USERNAME, SUDO_USER, ...inHomes].flatMap((name) =>
    name ? [['user-name', name] as const] : [],
  );
}
