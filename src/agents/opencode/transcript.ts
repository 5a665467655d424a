import type { Conversation } from '../../decode/conversation.js';
import type { Log } from '../../decode/log.js';
import type { Session } from '../../decode/session.js';
import { BadRecord, contentOf, int, joinText, num, obj, objects, required, str, toJson } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { isKiloSession } from './kilo.js';
import { linkChild, Replies, responderOf } from './replies.js';
import { likelyIncludesReasoning, type Step, stepsOf } from './steps.js';
import { Timeline } from './timeline.js';
import { mediaAmong, resultOf } from './tools.js';
import { asFirstGeneration } from './version-2.js';

const SHELL_NOTICE = 'The following tool was executed by the user';
const SWITCHES = new Set<unknown>(['agent-switched', 'model-switched', 'location-switched']);

const isTyped = (part: JsonObject) => part.type === 'text' && !part.synthetic && !part.ignored;

/** Decodes one session's messages, which look the same in the store, the JSON tree and an export. */
export class Transcript {
  readonly chat: Conversation;
  readonly replies: Replies;
  private readonly timeline: Timeline;
  private readonly session: Session;
  /** The part by which the last user message asked the harness, not the model, to act. */
  private request: JsonObject | null = null;

  /** Begins a session. `header` is an export's `info`. */
  constructor(
    log: Log,
    private readonly header: JsonObject,
  ) {
    const parent = str(header.parentID);
    const origin = str(obj(header.fork).sessionID);
    this.chat = log.begin(
      {
        id: header.id,
        version: header.version,
        title: header.title,
        cwd: str(header.directory) ?? obj(header.location).directory,
        createdAt: obj(header.time).created,
        parentId: parent ?? origin,
        relation: parent ? 'subagent' : origin ? 'fork' : null,
      },
      isKiloSession(header, log.name) ? { agent: 'kilo' } : undefined,
    );
    this.session = this.chat.session;
    this.timeline = new Timeline(this.session, header);
    this.replies = new Replies(this.chat, this.timeline);
    this.chat.onClose = () => this.timeline.finish();
  }

  /** Takes `{info, parts}` from 1.x, or a 2.x message, which has a `type`. */
  push(message: unknown, line: number | null): void {
    if (!isObject(message)) throw new BadRecord('a message should be an object');
    if (str(message.type)) {
      this.timeline.enter(message, line);
      this.addSecondGeneration(message);
      return;
    }
    const info = required(message, 'info');
    const parts = objects(message.parts);
    this.timeline.enter(info, line);
    this.session.setSystemPrompt(contentOf(info.system).content_text);
    if (info.role === 'user') this.addUser(parts);
    else if (info.role === 'assistant') this.addAssistant(info, parts, true);
    else this.session.addUnknown(message, str(info.role));
  }

  private addUser(parts: readonly JsonObject[]): void {
    const { session } = this;
    this.request = null;
    const typed = parts.filter(isTyped);
    const files = parts.filter((part) => part.type === 'file');
    const subtask = parts.find((part) => part.type === 'subtask');
    const prompt = typed[0] ?? subtask ?? files[0];
    for (const part of parts) {
      const content_text = str(part.text);
      if (part === prompt) this.addPrompt(contentOf(typed).content_text ?? str(subtask?.prompt), files);
      if (isTyped(part)) continue;
      if (part.type === 'compaction' || part.type === 'subtask' || content_text === SHELL_NOTICE) this.request = part;
      else if (part.type !== 'text') this.replies.addOther(part);
      else if (part.ignored) session.add('meta', { subtype: 'ignored', content_text });
      else session.add('context', { subtype: 'synthetic', content_text });
    }
  }

  private addPrompt(content_text: string | null, files: readonly JsonObject[]): void {
    const names = files.map((file) => str(file.filename) ?? str(file.name)).filter(Boolean);
    const details = names.length ? toJson({ files: names }) : null;
    this.replies.startTurn();
    this.chat.prompt({ text: content_text }, { subtype: 'user', ...mediaAmong(files), details });
  }

  private addAssistant(info: JsonObject, parts: readonly JsonObject[], isFirstGeneration: boolean): void {
    const { request } = this;
    // Kilo numbers its releases in its own way, which leaves the date to go by.
    const release = this.session.traits.agent === 'kilo' ? null : this.session.info.agent_version;
    const isEarly = likelyIncludesReasoning(release, this.timeline.now, str(info.providerID));
    const steps = stepsOf(info, parts, isFirstGeneration && isEarly);
    const [first] = steps as [Step];
    const isHarness = request && first.tools.length && !first.hasStarted && !first.usage;
    if (info.summary === true) this.addSummary(info, steps, request?.type === 'compaction' ? request : {});
    else if (isHarness) for (const part of first.tools) this.addHarnessTool(part);
    else this.replies.add(info, steps);
  }

  /** A shell line or a sub-task command is written as a call, although no model made it. */
  private addHarnessTool(part: JsonObject): void {
    const { session } = this;
    const result = resultOf(part);
    if (part.tool === 'task') {
      const { seq } = session.add('context', { subtype: 'subtask', content_text: result?.content_text ?? null });
      linkChild(session, part, seq);
    } else this.addShellLine(obj(obj(part.state).input).command, result?.exit_code, result?.content_text);
  }

  private addShellLine(command: unknown, exit: unknown, output: unknown): void {
    this.session.add('command', { subtype: 'shell', role: 'user', content_text: str(command), exit_code: int(exit) });
    if (str(output)) this.session.add('context', { subtype: 'shell', content_text: str(output) });
  }

  private addSummary(info: JsonObject, steps: readonly Step[], request: JsonObject): void {
    this.replies.startTurn();
    for (const { usage } of steps) {
      if (usage) this.session.add('usage', { subtype: 'compaction', ...responderOf(info), ...usage });
    }
    const last = steps.at(-1) as Step;
    if (info.error) this.replies.addFailure(info);
    else if (info.finish || last.hasFinished) {
      this.timeline.compact(request.auto ? 'auto' : 'manual', last.text, request.tail_start_id);
    }
  }

  private addSecondGeneration(message: JsonObject): void {
    const { session } = this;
    const { type } = message;
    if (type === 'user') this.addPrompt(str(message.text), objects(message.files));
    else if (type === 'assistant') {
      const { info, parts } = asFirstGeneration(message);
      // An upgrade copies the older messages with their counts as they were.
      this.addAssistant(info, parts, (this.timeline.now ?? Infinity) <= (num(this.header.upgradedAfter) ?? 0));
    } else if (type === 'compaction') {
      const { info } = asFirstGeneration(message);
      const finished = { ...info, finish: message.status !== 'running' && message.status !== 'failed' };
      const steps = stepsOf(info, [{ type: 'text', text: joinText(str(message.summary), str(message.recent)) }], false);
      const request = { auto: message.reason !== 'manual', tail_start_id: obj(message.metadata).keepID };
      this.addSummary(finished, steps, request);
    } else if (type === 'synthetic' || type === 'skill' || type === 'system') {
      const role = type === 'system' ? 'system' : 'user';
      session.add('context', { subtype: type, role, content_text: str(message.text) });
    } else if (type === 'shell') {
      this.addShellLine(message.command, message.exit, obj(message.output).output ?? message.output);
    } else if (type === 'idle') {
      if (message.outcome === 'interrupted') this.replies.interrupt();
      else if (message.outcome === 'failed') session.info.ending = 'error';
    } else if (SWITCHES.has(type)) {
      const { agent, model, location } = message;
      session.add('meta', { subtype: str(type), details: toJson({ agent, model, location }) });
    } else session.addUnknown(message);
  }
}
