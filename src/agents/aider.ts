// Aider's chat history: Markdown, to which every run is appended. `#### ` starts what was typed, `> ` what Aider printed,
// and the rest is the model's. Aider ends its own lines with two spaces, which tells them from a model's headings and quotes.
import { join } from 'node:path';
import { defineAgent } from '../decode/agent.js';
import { emptyMessage } from '../decode/chat/message.js';
import { Stop } from '../decode/chat/stop.js';
import type { Conversation } from '../decode/conversation.js';
import type { Event } from '../decode/event.js';
import { type Usage, usageOf } from '../decode/usage.js';
import { int } from '../decode/values.js';

const START = /^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\s*$/;
const MODEL = /^(?:Main model|Models?): (\S+)/;
const SPEND = /^(?:Tokens: [\d.,]+[kM]? sent|\d+ prompt tokens)/;
const API_ERROR = /^(?:litellm\.\w+|\w+Error: litellm\b|Unexpected error: litellm\b)/;
/** These commands send the rest of their line to the model. */
const ASKS = /^\/(?:ask|code|architect|context|help)\s+(\S[\s\S]*)/;
const THINKING = /^<(thinking-content-\w+|think)>/;

export const aider = defineAgent({
  agent: 'aider',
  label: 'Aider',
  // Otherwise it writes into each project's own folder.
  locations: ({ setting, home }) => [setting('AIDER_CHAT_HISTORY_FILE') ?? join(home, '.aider.chat.history.md')],
  logPaths: /(?:aider.*|chat\.history)\.md$/i,
  format: 'aider-history',
  records: ['api_error', 'interruption'],
  textStart: /^\s*# aider chat started at \d{4}-/,
  detect: () => false,
  open(log) {
    let passages: Passages | undefined;
    return (record) => {
      const text = String(record.text);
      const createdAt = START.exec(text)?.[1];
      if (!createdAt) return passages?.push(text, log.file.line);
      const chat = log.begin({ createdAt });
      const run = new Run(chat);
      const own = new Passages((passage) => run.add(passage));
      chat.onClose = () => {
        own.end();
        run.end();
      };
      passages = own;
    };
  },
});

interface Passage {
  speaker: 'person' | 'aider' | 'model';
  lines: string[];
  line: number;
}

/** Sorts one run's lines by who wrote them. */
class Passages {
  private passage: Passage | null = null;
  /** False where an editor has trimmed the lines. Then only a code fence protects the model's text. */
  private hasSpaces = false;
  private isInFence = false;
  /** Aider marks only the first line of some long messages, and ends only the last with spaces. */
  private isInMessage = false;

  constructor(private readonly onPassage: (passage: Passage) => void) {}

  push(text: string, line: number): void {
    const [mark] = /^(?:####|>)(?: |$)/.exec(text) ?? [];
    const isEnded = text.endsWith('  ');
    const own = text.slice(mark?.length).trimEnd();
    const speaker = this.passage?.speaker;
    // A blank line comes before the model's text.
    const followsOwn = !this.isInMessage && (speaker === 'aider' || speaker === 'person');
    const isSure = isEnded || (this.hasSpaces ? followsOwn || SPEND.test(own) : !this.isInFence);
    if (mark && isSure) {
      const isAider = mark.startsWith('>');
      this.hasSpaces ||= isEnded;
      this.isInMessage = isAider && !isEnded && (this.hasSpaces || SPEND.test(own));
      this.add(isAider ? 'aider' : 'person', own, line);
    } else if (this.isInMessage && (this.hasSpaces || text)) {
      this.isInMessage = !/\S {2}$/.test(text.slice(-3));
      this.add('aider', text.trimEnd(), line);
    } else if (text.trim() || speaker === 'model') {
      if (text.startsWith('```')) this.isInFence = !this.isInFence;
      this.add(speaker === 'aider' ? speaker : 'model', text, line);
    } else this.end();
  }

  end(): void {
    if (this.passage) this.onPassage(this.passage);
    this.passage = null;
    this.isInMessage = this.isInFence = false;
  }

  private add(speaker: Passage['speaker'], text: string, line: number): void {
    if (this.passage && this.passage.speaker !== speaker) {
      this.onPassage(this.passage);
      this.isInFence = false;
    }
    if (this.passage?.speaker === speaker) this.passage.lines.push(text);
    else this.passage = { speaker, lines: [text], line };
  }
}

/** Turns one run's passages into events. */
class Run {
  private readonly stop: Stop;
  /** The latest response, until its spend is known. */
  private response: Event | null = null;
  private isWaiting = false;
  private wasStopped = false;
  /** Aider writes down as typed what it passes on: the question of `/ask`, or an architect's answer to the editor. */
  private echo: { text: string; isForEditor: boolean } | null = null;
  private editorModel: string | null = null;
  private isEditing = false;

  constructor(private readonly chat: Conversation) {
    this.stop = new Stop(chat);
  }

  add({ speaker, lines, line }: Passage): void {
    this.chat.at({ line });
    if (speaker === 'aider') this.addOutput(lines, line);
    else if (speaker === 'model') this.addResponse(lines.join('\n').trim());
    else this.addInput(lines.join('\n').trim());
  }

  end(): void {
    this.stop.settle();
  }

  private addInput(text: string): void {
    const { chat, echo } = this;
    if (!text || text === '<blank>') return;
    this.stop.settle();
    this.echo = this.response = null;
    this.wasStopped = false;
    const isEcho = echo !== null && isSameWords(text, echo.text);
    const question = ASKS.exec(text)?.[1];
    this.isEditing = isEcho && echo.isForEditor;
    this.isWaiting = isEcho || question !== undefined || !/^[/!]/.test(text);
    if (isEcho) return;
    if (this.isWaiting) chat.messages.addPrompt({ subtype: 'user', content_text: text });
    else chat.session.add('command', { subtype: text.startsWith('!') ? 'shell' : 'slash', content_text: text });
    if (question) this.echo = { text: question, isForEditor: false };
  }

  private addResponse(written: string): void {
    const [opening = '', tag] = THINKING.exec(written) ?? [];
    const [thinking, ...rest] = tag ? written.slice(opening.length).split(`</${tag}>`) : ['', written];
    const text = rest.join(`</${tag}>`).trim();
    this.response = this.chat.messages.addResponse({
      ...emptyMessage('assistant'),
      content_text: text || null,
      thinking: thinking?.trim() || null,
      response: { model: this.isEditing ? this.editorModel : null, stop_reason: this.wasStopped ? 'aborted' : 'end' },
    });
    // A person may well repeat a short answer.
    this.echo = text.length > 40 ? { text, isForEditor: true } : null;
    this.isWaiting = false;
  }

  /** What has no row of its own is kept as `meta`. The model does not see it. */
  private addOutput(lines: readonly string[], firstLine: number): void {
    const { chat } = this;
    let kept: string[] = [];
    let start = firstLine;
    const keep = () => {
      const content_text = kept.join('\n').trim();
      if (content_text) chat.session.add('meta', { subtype: 'output', content_text, source_line: start });
      kept = [];
    };
    for (const [n, text] of lines.entries()) {
      if (!kept.length) start = firstLine + n;
      chat.at({ line: firstLine + n });
      if (SPEND.test(text)) this.addSpend(spendIn(`${text} ${/^Cost: .*/.exec(lines[n + 1] ?? '')?.[0] ?? ''}`));
      else if (API_ERROR.test(text)) {
        keep();
        if (this.response) this.response.stop_reason = 'error';
        this.response = null;
        this.isWaiting = false;
        chat.session.add('api_error', { content_text: text, model: chat.model });
      } else if (text.startsWith('^C')) {
        // It is written before the words that had arrived.
        this.wasStopped ||= this.isWaiting;
        if (this.isWaiting) this.stop.note();
      } else if (!text.startsWith('Cost: $')) {
        this.noteSettings(text);
        kept.push(text);
      }
    }
    keep();
  }

  private noteSettings(text: string): void {
    const { chat } = this;
    chat.session.info.agent_version ??= /^Aider v(\S+)/.exec(text)?.[1] ?? null;
    chat.model = MODEL.exec(text)?.[1] ?? chat.model;
    this.editorModel = /^Editor model: (\S+)/.exec(text)?.[1] ?? this.editorModel;
    this.isWaiting ||= text.startsWith('Retrying in ');
  }

  private addSpend(usage: Usage | null): void {
    if (this.response) Object.assign(this.response, usage);
    else if (usage) this.chat.session.add('usage', { subtype: 'tokens', model: this.chat.model, ...usage });
    this.response = null;
    this.isWaiting = false;
  }
}

const isSameWords = (a: string, b: string) => a.replace(/\s+/g, '') === b.replace(/\s+/g, '');

/** Reads `Tokens: 12k sent, 2.6k cache hit, 427 received. Cost: $0.02 message, $0.31 session.` Thousands are rounded. */
function spendIn(report: string): Usage | null {
  const figure = (label: string) => {
    const [, digits, unit] = new RegExp(`(\\d[\\d,.]{0,11})([kM]?) (?:${label})`).exec(report) ?? [];
    const value = Number(digits?.replaceAll(',', '')) * (unit === 'M' ? 1e6 : unit === 'k' ? 1e3 : 1);
    return value < 1e12 ? value : null;
  };
  const tokens = (label: string) => int(figure(label));
  return usageOf({
    prompt: tokens('sent|prompt tokens'),
    cacheRead: tokens('cache hit'),
    cacheWrite: tokens('cache write'),
    output: tokens('received|completion tokens'),
    cost: figure('message|request|cost'),
  });
}
