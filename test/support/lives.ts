// Logs that are appended to, cut, emptied, deleted, moved, renamed and reused, with a record of every state that they had.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { jsonl } from './files';

const iso = (ms) => new Date(ms).toISOString();
const uuidOf = (n) => `019cadc5-0000-7000-8000-${`${n}`.padStart(12, '0')}`;

/** How each kind of log spells a session. Only with token counts can two sessions be known to share a response. */
const KINDS = [
  {
    hasTokens: true,
    write: ({ n, start, messages }) =>
      jsonl([
        { type: 'session', version: 3, id: uuidOf(n), timestamp: iso(start), cwd: '/work' },
        ...messages.map(({ role, text, at, tokens }, index) => ({
          type: 'message',
          id: `e${at}`,
          parentId: index ? `e${messages[index - 1].at}` : null,
          timestamp: iso(at),
          message: {
            role,
            content: [{ type: 'text', text }],
            ...(tokens && { model: 'gpt-4o', stopReason: 'stop', usage: { input: 10, output: tokens } }),
          },
        })),
      ]),
  },
  // One document, written anew each time, whose id every run has.
  {
    hasTokens: true,
    write: ({ messages }) =>
      JSON.stringify({
        schema_version: 'ATIF-v1.6',
        session_id: 'run',
        agent: { name: 'runner', version: '1', model_name: 'gpt-4o' },
        steps: messages.map(({ text, at, tokens }, index) => ({
          step_id: index + 1,
          timestamp: iso(at),
          source: tokens ? 'agent' : 'user',
          message: text,
          ...(tokens && { metrics: { prompt_tokens: 10, completion_tokens: tokens } }),
        })),
      }),
  },
  {
    write: ({ messages }) =>
      jsonl([
        { type: 'session', harness: 'runner', id: 'run' },
        ...messages.map(({ role, text, at }) => ({ type: 'message', message: { role, content: text, timestamp: at } })),
      ]),
  },
  // No id and no time. Texts are all of one length, so that nothing but the text tells two sessions apart.
  { write: ({ messages }) => jsonl([{ messages: messages.map(({ role, text }) => ({ role, content: text })) }]) },
];

export const CHANGES = ['append', 'cut', 'cut and append', 'empty', 'delete', 'move', 'rename', 'reuse', 'none'];

let serial = 0;
const nextTime = () => Date.UTC(2026, 2, 1) + ++serial * 1000 + 123;

function message(role) {
  const at = nextTime();
  return { role, at, text: `${role} ${`${serial}`.padStart(6, '0')}`, tokens: role === 'assistant' ? serial : null };
}

export class Machine {
  /** Every session, with the `states` that an update could see. */
  sessions = [];
  changes = new Set();

  constructor(folder, random, nFiles) {
    Object.assign(this, { folder, random });
    this.files = Array.from({ length: nFiles }, (_, n) => ({ path: `${n}/log.json`, kind: KINDS[n % KINDS.length] }));
    for (const file of this.files) this.change(file, 'reuse');
  }

  playRound() {
    for (const file of this.files) this.change(file, file.session ? this.random.pick(CHANGES) : 'reuse');
  }

  change(file, change) {
    const { random } = this;
    this.changes.add(change);
    if (change === 'none') return;
    if (['delete', 'move', 'rename'].includes(change)) rmSync(join(this.folder, file.path));
    if (change === 'move') file.path = `done/${file.path}`;
    if (change === 'rename') file.path += '.old';
    if (change === 'empty') this.write(file, random.oneIn(2) ? '' : Buffer.alloc(300));
    if (change === 'empty' || change === 'delete') {
      file.session = null;
      return;
    }
    if (change === 'reuse') {
      file.session = { n: serial, start: nextTime(), kind: file.kind, messages: [], states: [] };
      this.sessions.push(file.session);
    }
    const { messages, states } = file.session;
    if (change.startsWith('cut')) messages.length = 2 + random.below(messages.length - 1);
    const isMoved = change === 'move' || change === 'rename';
    if (isMoved ? random.oneIn(2) : change !== 'cut') {
      for (let turns = 1 + random.below(2); turns--; ) messages.push(message('user'), message('assistant'));
      if (random.oneIn(3)) messages.push(message('user'));
    }
    states.push([...messages]);
    this.write(file, file.kind.write(file.session));
  }

  write({ path }, content) {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), content);
  }
}

/** The states that are not the beginning of another. Each is a session of the archive. */
export function fullestStates({ states }) {
  const spelt = states.map((messages) => messages.map(({ text }) => text).join());
  const isOutdone = (text, n) => spelt.some((other, m) => other.startsWith(text) && (other !== text || m < n));
  return states.filter((_, n) => !isOutdone(spelt[n], n));
}
