// Compares a case's rows with the `sessions` of its expected.json. samples.test.ts explains the form.
import { isDeepStrictEqual } from 'node:util';

const ROLES = {
  user_message: 'user',
  assistant_message: 'assistant',
  tool_call: 'assistant',
  tool_result: 'tool',
  context: 'user',
  compaction: 'user',
};
const FLAGS = ['is_inherited', 'is_replay', 'is_active'];
const FROM_CAUSE = {
  tool_call: ['source_line', 'timestamp', 'event_id', 'model', 'provider', ...FLAGS],
  tool_result: ['tool_call_id', 'tool_name', 'tool_kind', 'model', 'provider', ...FLAGS],
  nested_call: ['model', 'provider', ...FLAGS],
};
const COUNTS = {
  n_turns: 'user_message',
  n_responses: 'assistant_message',
  n_tool_calls: 'tool_call',
  n_api_errors: 'api_error',
  n_interruptions: 'interruption',
  n_compactions: 'compaction',
};
const TOKENS = ['input', 'cache_read', 'cache_write', 'cache_write_1h', 'output', 'reasoning'].map(
  (name) => `${name}_tokens`,
);
/** What updates and merges resolve from. Their tests check it by its effect. */
const OPAQUE = ['logged_facts', 'logged_usage'];
const HASH = /~[0-9a-f]{12}/;

const isSet = (value) => value !== undefined && value !== null;
const pick = (row, columns) => Object.fromEntries(columns.map((column) => [column, row?.[column]]));
const hasTokens = (event) => isSet(event.input_tokens ?? event.output_tokens);
const isTurn = (event) => event.type === 'user_message' && !event.is_replay;

/** The samples name their models in no other ways. views/names.test.ts has the rest. */
const canonical = (model) => model?.replace(/^.*\/|-20\d{6}$/g, '');

/** Its remote, or the commonest among `all` the sessions in its folder, or that folder's name. */
function projectOf({ git_repo, cwd }, all) {
  const remotes = git_repo ? [git_repo] : all.flatMap((other) => (cwd && other.cwd === cwd && other.git_repo) || []);
  const names = remotes
    .map((remote) =>
      remote
        .replace(/\.git$/, '')
        .split(/[/:]/)
        .slice(-2)
        .join('/'),
    )
    .sort();
  const count = (name) => names.filter((other) => other === name).length;
  return names.toSorted((a, b) => count(b) - count(a))[0] ?? cwd?.split(/[/\\]/).at(-1);
}

function sum(rows, column) {
  const values = rows.map((row) => row[column]).filter(isSet);
  return values.length ? values.reduce((a, b) => a + b) : null;
}

/** An event with every column that it leaves to a rule. The found row lends only an estimate, and its arguments' spacing. */
function wholeEvent(stated, earlier, session, found) {
  const { type } = stated;
  const seq = earlier.length;
  const event = {
    seq,
    prev_seq: seq ? seq - 1 : null,
    session_id: session.session_id,
    agent: session.agent,
    subtype: session.subtypes?.[type],
    role: ROLES[type],
    is_inherited: false,
    follows_bad_line: false,
    is_replay: false,
    is_active: true,
    ...(type === 'user_message' && { author: 'human' }),
    ...(type === 'assistant_message' && pick(session, ['model', 'provider'])),
    ...(isSet(stated.input_tokens) && { cache_read_tokens: 0, cache_write_tokens: 0 }),
    ...(type === 'assistant_message' && { usage_is_partial: !hasTokens(stated) && !stated.is_replay }),
    ...(isSet(stated.cost) && { cost_source: 'logged' }),
    ...(type === 'tool_result' && { is_error: { ok: false, error: true }[stated.outcome] }),
    ...(isSet(stated.cause_seq) && pick(earlier[stated.cause_seq], FROM_CAUSE[type] ?? [])),
    ...stated,
  };
  if (hasTokens(event) && event.model && !('cost' in stated)) Object.assign(event, estimate(found));
  const text = found.tool_input ?? event.content_text;
  return {
    canonical_model: canonical(event.model),
    turn: [...earlier, event].filter(isTurn).length,
    n_chars: isSet(text) ? [...text].length : null,
    ...event,
  };
}

/** List prices change, and have tests of their own. */
const estimate = ({ cost }) => ({ cost_source: 'estimated', cost: cost > 0 ? cost : 'above 0' });

function wholeSession({ subtypes, ...stated }, events, all) {
  const own = events.filter((event) => !event.is_replay);
  const count = (test) => own.filter(test).length;
  const times = own.map((event) => event.timestamp).filter(isSet);
  return {
    root_session_id: stated.parent_session_id ?? stated.session_id,
    project: projectOf(stated, all),
    canonical_model: canonical(stated.model),
    started_at: times.toSorted()[0],
    ended_at: times.toSorted().at(-1),
    n_events: own.length,
    ...Object.fromEntries(Object.entries(COUNTS).map(([column, type]) => [column, count((e) => e.type === type)])),
    n_errors:
      count((e) => e.type === 'tool_result') && !count((e) => e.type === 'tool_result' && e.outcome)
        ? null
        : count((e) => e.is_error),
    ...Object.fromEntries(TOKENS.map((column) => [column, sum(own, column)])),
    cost_total: sum(own, 'cost'),
    n_unpriced: count((event) => hasTokens(event) && !isSet(event.cost)),
    n_partial_usage: count((e) => e.usage_is_partial || (e.type === 'assistant_message' && !hasTokens(e))),
    ...stated,
  };
}

/** A row of the tables as expected.json spells it. */
function spell(row, nicknames) {
  const spelt = ([column, value]) => {
    if (value instanceof Date) return value.toISOString();
    if (column.endsWith('session_id')) return nicknames.get(value) ?? value;
    return ['tool_input', 'details', 'metadata'].includes(column) ? JSON.parse(value) : value;
  };
  return Object.fromEntries(Object.entries(row).map((entry) => [entry[0], spelt(entry)]));
}

function compare(place, { known_fault, ...expected }, found) {
  const show = (value) => JSON.stringify(value ?? null);
  const columns = Object.keys({ ...expected, ...found }).filter((column) => !OPAQUE.includes(column));
  return columns.flatMap((column) => {
    const isFaulty = known_fault && column in known_fault;
    const want = (isFaulty ? known_fault : expected)[column] ?? null;
    const got = found[column];
    const isSame = column.startsWith('cost') && want && got ? want === got || Math.abs(want - got) < 1e-9 : false;
    if (isSame || isDeepStrictEqual(want, got)) return [];
    const mark = isFaulty ? 'known_fault is' : 'expected';
    return [`${place}: ${column}: ${mark} ${show(want)}, found ${column in found ? show(got) : 'no such column'}`];
  });
}

/**
 * One line for each value that differs. `found` has the case's sessions in file order, each with its `events`.
 * `all` has the expected sessions of every case.
 */
export function differences(sessions, found, all) {
  const nameOf = (session) => `${session.source_file} (${session.log_id ?? 'no log_id'})`;
  const unclaimed = [...found];
  const pairs = sessions.map((session) => {
    const index = unclaimed.findIndex((other) => nameOf(other) === nameOf(session));
    const session_id = session.known_fault?.session_id ?? session.session_id ?? session.log_id;
    return [{ ...session, session_id }, index < 0 ? undefined : unclaimed.splice(index, 1)[0]];
  });
  const nicknames = new Map(
    pairs
      .filter(([stated, row]) => stated.session_id?.startsWith('~') && HASH.test(row?.session_id))
      .map(([stated, row]) => [row.session_id, stated.session_id]),
  );

  const lines = pairs.flatMap(([{ events: stated, ...session }, match]) => {
    if (!match) return [`${nameOf(session)}: no such session`];
    const { events: rows, ...header } = match;
    const place = session.session_id;
    const [want, got] = [stated, rows].map((list) => list.map((event) => event.type));
    // After a missing or extra event every later one differs, so say only where the lists part.
    if (!isDeepStrictEqual(want, got)) {
      const seq = [...want, null].findIndex((type, i) => type !== got[i]);
      const rest = (types) => types.slice(seq, seq + 4).join(', ') || 'no more events';
      return [`${place} from seq ${seq}: expected ${rest(want)}; found ${rest(got)}`];
    }
    const events = [];
    for (const event of stated) events.push(wholeEvent(event, events, session, rows[events.length]));
    return [
      ...compare(place, wholeSession(session, events, all), spell(header, nicknames)),
      ...events.flatMap((event, seq) => compare(`${place} seq ${seq}`, event, spell(rows[seq], nicknames))),
    ];
  });
  return [...lines, ...unclaimed.map((session) => `${nameOf(session)}: a session that is not expected`)];
}
