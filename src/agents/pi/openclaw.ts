// OpenClaw keeps Pi's entries in SQLite. Its earlier JSONL files are read by log.ts.
import { join } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import { INCIDENTS } from '../../decode/header.js';
import type { Log } from '../../decode/log.js';
import type { Usage } from '../../decode/usage.js';
import { BadRecord, obj, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Entries } from './entries.js';
import { headerOf } from './log.js';
import { piUsage } from './messages.js';
import { isDelivery, OpenClawMessages } from './openclaw-messages.js';
import { store } from './openclaw-store.js';

export const openclaw = defineAgent({
  agent: 'openclaw',
  label: 'OpenClaw',
  tools: { agent: 'sessions_spawn sessions_send subagents' },
  locations({ setting, home }) {
    const root = setting('OPENCLAW_STATE_DIR') ?? join(setting('OPENCLAW_HOME') ?? home, '.openclaw');
    return [join(root, 'agents/*/agent/openclaw-agent.sqlite'), join(root, 'agents/*/sessions')];
  },
  sqlite: store,
  format: 'openclaw-sqlite',
  records: INCIDENTS,
  detect: (record) => 'openclawSession' in record || 'openclawEntry' in record || 'openclawAttempt' in record,
  open(log) {
    let transcript: Transcript | undefined;
    return (record) => {
      if ('openclawSession' in record) transcript = new Transcript(log, obj(record.openclawSession));
      else if (!transcript) throw new BadRecord('an entry without a session');
      else if ('openclawAttempt' in record) transcript.endAttempt(obj(record.openclawAttempt));
      else transcript.push(obj(record.openclawEntry));
    };
  },
});

/** A session's entries, and what only the record of an attempt tells: a response that broke off, and a stop by Esc. */
class Transcript {
  private readonly entries: Entries;
  /** What this attempt has spent according to the entries, and the ways in which they say that a request ended. */
  private spent: Usage[] = [];
  private readonly stops = new Set<unknown>();

  constructor(log: Log, header: JsonObject) {
    const spawner = str(header.spawner);
    const chat = log.begin({
      ...headerOf(header, '', 'openclaw'),
      version: header.release,
      ...(spawner && { parentId: spawner, relation: 'subagent' }),
    });
    this.entries = new Entries(new OpenClawMessages(chat), time(header.timestamp));
  }

  push(entry: JsonObject): void {
    this.entries.push(entry);
    const message = obj(entry.message);
    if (!this.entries.messages.chat.session.stamp.is_inherited && !isDelivery(message))
      this.note(isObject(entry.message) ? message : entry);
  }

  endAttempt(attempt: JsonObject): void {
    if (attempt.aborted === true || attempt.stopReason === 'error') this.addCut(attempt);
    this.spent = [];
    this.stops.clear();
  }

  private addCut({ ts, cut, aborted, externalAbort, timedOut, usage }: JsonObject): void {
    const { messages } = this.entries;
    const { chat } = messages;
    const { session } = chat.at({ timestamp: ts });
    const isByPerson = externalAbort === true && timedOut !== true;
    const stop = aborted === true ? 'aborted' : 'error';
    if (!this.stops.has('aborted') && !this.stops.has(stop)) {
      const first = session.length;
      if (isObject(cut) && cut.stopReason === stop && (stop === 'error' || isByPerson)) {
        messages.push(cut);
        this.note(cut);
        const replaces = session.conversation().filter((seq) => seq >= first);
        if (replaces.length) session.add('meta', { subtype: 'discarded', replaces });
      } else if (stop === 'error')
        session.add('api_error', { subtype: stop, model: chat.model, provider: chat.provider });
      else if (isByPerson) chat.interruption();
      else session.add('meta', { subtype: stop });
    }
    const total = piUsage(usage);
    chat.total(total && { ...total, cost: null }, this.spent);
    this.entries.extendLatest();
  }

  private note({ usage, stopReason }: JsonObject): void {
    const own = piUsage(usage);
    if (own) this.spent.push(own);
    this.stops.add(stopReason);
  }
}
