import type { Event, EventFields } from '../../decode/event.js';
import { hasMedia } from '../../decode/media.js';
import type { Session } from '../../decode/session.js';
import { type Content, contentOf, joinText, leadingTag, list, obj, str, tagged } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { automaticSource, INJECTED, isDelegated, wrapperOf } from './submitted.js';

const IMAGE_WRAPPER = /^(?:<image\b[^>]*>|<\/image>)$/;

/**
 * Tells prompts from injected text among `user` messages. A prompt is written twice, as what the model saw and as an
 * event for the screen; where a log has such events, a message without one was injected.
 */
export class Prompts {
  private unconfirmed: Event[] = [];
  private logHasEvents = false;
  /** A prompt that has its row, whose other copy may still come. */
  private awaitedCopy: { text: string; from: 'message' | 'event' } | null = null;
  /** Injected texts that have their row, whose other copy may still come, and where each stood. */
  private readonly injected = new Map<string, { from: 'message' | 'event'; start: number | null }>();
  /** Where the conversation stood before each prompt. */
  private readonly turnStarts: (number | null)[] = [];

  constructor(private readonly session: Session) {}

  addMessage(item: JsonObject): void {
    const kinds = list(obj(item.internal_chat_message_metadata_passthrough).content_item_kinds);
    const blocks = typeof item.content === 'string' ? [{ text: item.content }] : list(item.content);
    const typed: Content = { ...contentOf(blocks), content_text: null };
    for (const [index, block] of blocks.entries()) {
      const text = str(obj(block).text);
      if (!text || IMAGE_WRAPPER.test(text)) continue;
      const source = injectedSource(text, str(kinds[index]));
      if (source === 'user_shell_command') this.addShellLine(text);
      else if (source) this.addInjected(source, text, 'message');
      else typed.content_text = joinText(typed.content_text, text);
    }
    if (typed.content_text === null && !hasMedia(typed)) return;
    if (this.takeCopy('message', typed.content_text)) return;
    const prompt = this.holdPrompt(typed);
    if (kinds.includes('user.text')) this.confirm(prompt, 'event');
    else this.unconfirmed.push(prompt);
  }

  addEvent(content: Content): void {
    this.logHasEvents = true;
    const submitted = content.content_text ?? '';
    const source = hasMedia(content) ? null : automaticSource(submitted);
    if (source) {
      // It starts a turn as a prompt does, so a rollback counts it.
      this.turnStarts.push(this.addInjected(source, submitted, 'event'));
      return;
    }
    if (this.takeCopy('event', content.content_text)) return;
    const text = typedPart(content.content_text);
    const twin = this.unconfirmed.findLast((prompt) => (prompt.content_text ?? '').includes(text));
    this.unconfirmed = this.unconfirmed.filter((prompt) => prompt !== twin);
    this.confirm(twin ?? this.holdPrompt(content), twin ? null : 'message');
  }

  /** A task from the parent agent. */
  addTask(fields: EventFields): void {
    this.confirm(this.session.hold('user_message', { author: 'agent', ...fields }), null);
  }

  /** Called when the model speaks or the turn ends, after which no copy can come. */
  settle(): void {
    this.awaitedCopy = null;
    this.injected.clear();
    for (const prompt of this.unconfirmed.splice(0)) {
      if (!this.logHasEvents) this.confirm(prompt, null);
      else {
        prompt.type = 'context';
        prompt.author = null;
        prompt.subtype = leadingTag(prompt.content_text ?? '') ?? 'user';
        this.session.release(prompt);
      }
    }
  }

  /** Moves the session's head back to before its last `turns` prompts. */
  rollBack(turns: number): void {
    const [start] = turns > 0 ? this.turnStarts.splice(-turns) : [];
    if (start !== undefined) this.session.head = start;
  }

  /** Returns where the conversation stood before it. */
  private addInjected(subtype: string, text: string, from: 'message' | 'event'): number | null {
    const key = text.trim();
    const copy = this.injected.get(key);
    if (copy && copy.from !== from) {
      this.injected.delete(key);
      return copy.start;
    }
    const start = this.session.add('context', { subtype, content_text: text }).prev_seq;
    this.injected.set(key, { from, start });
    return start;
  }

  private takeCopy(from: 'message' | 'event', text: string | null): boolean {
    const awaited = this.awaitedCopy;
    if (awaited?.from !== from) return false;
    const isCopy = from === 'event' || typedPart(text).includes(awaited.text);
    if (isCopy) this.awaitedCopy = null;
    return isCopy;
  }

  private holdPrompt({ content_text, ...media }: Content): Event {
    const editor = wrapperOf(content_text ?? '');
    if (editor) this.session.add('context', { subtype: 'editor_context', content_text: editor });
    return this.session.hold('user_message', {
      subtype: 'user',
      // A sub-agent's copied history holds what a person typed to its parent.
      author: isDelegated(content_text ?? '') ? 'agent' : this.session.stamp.is_inherited ? 'human' : null,
      content_text: editor ? str(content_text?.slice(editor.length)) : content_text,
      ...media,
    });
  }

  private confirm(prompt: Event, copyToCome: 'message' | 'event' | null): void {
    this.awaitedCopy = copyToCome && { text: typedPart(prompt.content_text), from: copyToCome };
    this.turnStarts.push(prompt.prev_seq);
    this.session.release(prompt);
  }

  private addShellLine(text: string): void {
    const subtype = 'user_shell_command';
    this.session.add('command', { subtype, content_text: tagged(text, 'command')?.trim() ?? null });
    this.session.add('context', { subtype, content_text: text });
  }
}

function typedPart(text: string | null): string {
  return (text ?? '').slice(wrapperOf(text ?? '').length).trim();
}

function injectedSource(text: string, kind: string | null): string | null {
  const automatic = automaticSource(text);
  if (automatic || kind === 'user.text') return automatic;
  if (text.startsWith('# AGENTS.md instructions')) return 'user_instructions';
  const tag = leadingTag(text);
  if (INJECTED.has(tag) || tag === 'user_shell_command') return tag;
  return kind && kind !== 'unknown' && !kind.startsWith('user.') ? (tag ?? kind) : null;
}
