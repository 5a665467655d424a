import { existsSync } from 'node:fs';
import { sessionTree } from '../../analysis/tree.js';
import type { Database } from '../../duckdb/database.js';
import { badOption, TracetabError } from '../../errors.js';
import type { RowOf } from '../../schema/types.js';
import { withAnalysisData } from '../analysis-data.js';
import { withData } from '../data.js';
import type { ReadFlags } from '../flags.js';
import { invocation } from '../invocation.js';
import { jsonOf } from '../json.js';
import { oneLine, print, tell } from '../terminal.js';
import { type ShownEvent, Transcript } from '../transcript.js';
import { drawTree } from '../tree.js';

const MAX_LISTED = 10;

const MATCHES = `
  FROM sessions WHERE starts_with(session_id, $1) OR starts_with(log_id, $1)
  ORDER BY session_id <> $1, log_id IS DISTINCT FROM $1, session_id`;

const EVENTS = `
  SELECT e.*, c.* EXCLUDE (session_id, seq)
  FROM (FROM events WHERE session_id = $1) e LEFT JOIN (FROM content WHERE session_id = $1) c USING (seq)
  ORDER BY seq`;

type ShowFlags = ReadFlags & { all?: boolean; full?: boolean; tree?: boolean; json?: boolean };

export async function run(words: string[], flags: ShowFlags): Promise<void> {
  if (flags.json && !flags.tree) throw badOption('--json needs --tree.');
  // With one word there is no id, which will do for a tree, or for data that holds one session.
  const last = words.at(-1) ?? '';
  const hasId = (words.length > 1 || flags.local) && !(flags.tree && existsSync(last));
  const [paths, prefix] = hasId ? [words.slice(0, -1), last] : [words, ''];
  await (flags.tree ? showTree : showConversation)(paths, prefix, flags);
}

function showTree(paths: string[], prefix: string, flags: ShowFlags): Promise<void> {
  return withAnalysisData(paths, flags, async ({ database }, options) => {
    const session = prefix ? ((await findSession(database, prefix)).session_id as string) : undefined;
    const roots = await sessionTree(database, { ...options, session });
    if (flags.json) return print(`${jsonOf(roots)}\n`);
    if (!roots.length) tell('No session ran in that period.');
    for (const [index, root] of roots.entries()) {
      if (index) await print('\n');
      for (const piece of drawTree(root, flags.full ?? false)) await print(piece);
    }
  });
}

function showConversation(paths: string[], prefix: string, flags: ShowFlags): Promise<void> {
  return withData(paths, flags, async ({ database }) => {
    const session = await findSession(database, prefix);
    const options = { params: [session.session_id], signal: invocation.signal };
    const children = await database.rows<RowOf<'sessions'>>(
      'FROM sessions WHERE parent_session_id = $1 ORDER BY created_at, session_id',
      options,
    );
    const transcript = new Transcript(session, children, flags);
    await print(transcript.header());
    for await (const event of database.each<ShownEvent>(EVENTS, options)) await print(transcript.event(event));
    await print(transcript.footer());
  });
}

async function findSession(database: Database, prefix: string): Promise<RowOf<'sessions'>> {
  const matches = await database.rows<RowOf<'sessions'>>(MATCHES, { params: [prefix] });
  const [first] = matches;
  if (!first) {
    const hint = 'List them with: tracetab sql <data> "SELECT session_id, title FROM sessions"';
    throw new TracetabError('INPUT_NOT_FOUND', `No session's id starts with "${prefix}". ${hint}`);
  }
  // A session's id is the start of its own sub-agents' ids.
  if (
    first.session_id === prefix ||
    matches.every(({ session_id }) => session_id?.startsWith(first.session_id as string))
  )
    return first;
  const listed = matches
    .slice(0, MAX_LISTED)
    .map((match) => `\n  ${oneLine(`${match.session_id}  ${match.title ?? match.agent}`)}`);
  if (matches.length > MAX_LISTED) listed.push(`\n  and ${matches.length - MAX_LISTED} more`);
  const problem = prefix ? `${matches.length} sessions start with "${prefix}"` : `There are ${matches.length} sessions`;
  throw new TracetabError(prefix ? 'INPUT_NOT_FOUND' : 'INVALID_OPTION', `${problem}. Name one:${listed.join('')}`);
}
