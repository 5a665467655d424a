// A conversation as one page. It has no script and may fetch nothing: the browser itself folds the calls.
import { type HtmlContent, html, Markup } from '../../report/html.js';
import { pageHead } from '../../report/page.js';
import { VERSION } from '../../version.js';
import { printable } from '../terminal.js';
import {
  argumentsOf,
  borderBefore,
  type Conversation,
  childrenBySeq,
  factsOf,
  gist,
  isSpeech,
  isToolEvent,
  mainArgument,
  notesOf,
  omissionsOf,
  type Session,
  type ShownEvent,
  speakerOf,
  textOf,
} from './conversation.js';
import { countLines, diffsOf, type FileDiff, pathsOf } from './edits.js';
import { STYLE } from './html-style.js';
import { passagesOf } from './passages.js';

/** Longer text that is no message is folded. */
const SHORT_TEXT = 200;
/** A longer message, such as a pasted file, scrolls in a box of its own. */
const LONG_PROMPT = 3000;
const DIFF_STYLES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

export function* htmlTranscript(conversation: Conversation): Generator<string> {
  const { session, title, events, at } = conversation;
  const prompts = events.filter(({ type, is_replay }) => type === 'user_message' && !is_replay);
  const links = prompts.map(
    ({ seq, content_text }) => html`<li><a href="#e${seq}">${gist(content_text) || '(no text)'}</a></li>\n`,
  );
  yield html`${pageHead(title, STYLE)}
<body>
<header><h1>${title}</h1>${[...factsOf(session), session.session_id].map((line) => html`<p>${line}</p>`)}</header>
${links.length > 2 && html`<nav aria-label="Prompts"><ol>\n${links}</ol></nav>`}
<main>
`.source;

  const children = childrenBySeq(conversation);
  const answers = answersByCall(events);
  const folded = new Set([...answers.values()].flat());
  for (const [index, event] of events.entries()) {
    if (folded.has(event)) continue;
    const border = borderBefore(event, events[index - 1]);
    const own = answers.get(event.seq) ?? [];
    const started = [event, ...own].flatMap(({ seq }) => children.get(seq) ?? []);
    const body = isToolEvent(event) ? call(event, own, conversation) : message(event, at);
    yield html`${border && html`<p class="border">${border}</p>`}${body}${started.map(child)}\n`.source;
  }
  yield html`${children.get(null)?.map(child)}</main>
<footer>${omissionsOf(conversation).map((note) => html`<p>${note}</p>`)}<p>Made by tracetab ${VERSION}. Times are in UTC.</p></footer>
</body>
</html>
`.source;
}

/** The results and nested calls of each call that is shown. */
function answersByCall(events: ShownEvent[]): Map<number | null, ShownEvent[]> {
  const answers = new Map<number | null, ShownEvent[]>();
  for (const event of events) {
    if (event.type === 'tool_call') answers.set(event.seq, []);
    else if (isToolEvent(event)) answers.get(event.cause_seq)?.push(event);
  }
  return answers;
}

/** A browser scrolls to what has the focus, so the page opens at the event that was asked for. */
function anchor({ seq }: ShownEvent, at: number | null): Markup {
  return html`id="e${seq}"${seq === at && html` data-target tabindex="-1" autofocus`}`;
}

function message(event: ShownEvent, at: number | null): Markup {
  const text = textOf(event);
  const style = [event.type, !event.is_active && 'abandoned'].filter(Boolean).join(' ');
  const isTarget = event.seq === at;
  const hasText = Boolean(text?.trim());
  const fold = (label: string, whole: string) =>
    html`<details class="aside"${isTarget && html` open`}><summary><b>${label}</b><span class="gist">${gist(whole)}</span></summary><div class="prose">${verbatim(whole.trim())}</div></details>`;
  const isLong = event.type === 'user_message' && (text?.length ?? 0) > LONG_PROMPT;
  // A response that only calls tools needs no heading of its own.
  const isQuiet = event.type === 'assistant_message' && !hasText && !isTarget;
  return html`<section class="${style}" ${anchor(event, at)}>${[
    !isQuiet &&
      html`<h2>${speakerOf(event)} <small>${notesOf(event).join(' · ')}</small> <a href="#e${event.seq}">#${event.seq}</a></h2>`,
    event.thinking?.trim() && fold('Thinking', event.thinking),
    text &&
      hasText &&
      (isSpeech(event) || text.length <= SHORT_TEXT
        ? html`<div class="prose ${isLong && 'long'}">${speech(text)}</div>`
        : fold('Text', text)),
  ]}</section>`;
}

/** A call with its answers inside, or a result whose call is not shown. */
function call(event: ShownEvent, answers: ShownEvent[], conversation: Conversation): Markup {
  const { at, session } = conversation;
  const result = answers.find(({ type }) => type === 'tool_result') ?? event;
  const diffs = diffsOf(event);
  const problem = result.outcome !== 'ok' && result.outcome;
  const isOpen = [event, ...answers].some(({ seq }) => seq === at);
  const [added, removed] = [countLines(diffs, '+'), countLines(diffs, '-')];
  const about = pathsOf(diffs) || mainArgument(event.tool_input ?? '');
  // Without the working folder, there is room for a file's name.
  const shortly = session.cwd && event.tool_kind !== 'shell' ? about.replaceAll(`${session.cwd}/`, '') : about;
  const summary = [
    html`<b>${event.tool_name ?? 'tool'}</b>`,
    html`<code class="gist">${gist(shortly)}</code>`,
    added > 0 && html`<span class="plus">+${added}</span>`,
    removed > 0 && html`<span class="minus">−${removed}</span>`,
    problem && html`<span class="badge">${problem}</span>`,
    html`<small>${notesOf(result)
      .filter((note) => note !== result.outcome)
      .join(' · ')}</small>`,
  ];
  const fields = argumentsOf(event).map(
    ([name, value]) => html`<dt>${name}</dt><dd><pre>${verbatim(value)}</pre></dd>`,
  );
  const body = [
    diffs.length ? diffs.map(diff) : fields.length > 0 && html`<dl>${fields}</dl>`,
    event.content_text !== null && output(event, null),
    answers.map((answer) =>
      answer.type === 'tool_result'
        ? html`<div ${anchor(answer, at)}>${output(answer, '(no output)')}</div>`
        : call(answer, [], conversation),
    ),
  ];
  const style = ['call', problem, !event.is_active && 'abandoned'].filter(Boolean).join(' ');
  return html`<details class="${style}" ${anchor(event, at)}${isOpen && html` open`}><summary>${summary}</summary>${body}</details>`;
}

function output({ content_text }: ShownEvent, ifEmpty: string | null): Markup {
  return html`<pre class="output">${content_text?.trim() ? verbatim(content_text.trimEnd()) : html`<i>${ifEmpty}</i>`}</pre>`;
}

function diff({ path, lines }: FileDiff): Markup {
  const rows = lines.map((line) => html`<span class="${DIFF_STYLES[line.charAt(0)]}">${verbatim(`${line}\n`)}</span>`);
  return html`${path && html`<p class="path">${path}</p>`}<pre class="diff">${rows}</pre>`;
}

function child({ relation, session_id, title }: Session): Markup {
  return html`<p class="child"><b>${relation}</b> ${title} <code>${session_id}</code></p>`;
}

/** Models write Markdown. It is set the way an editor would: with weight and type, and every character still there. */
function speech(text: string): HtmlContent {
  return passagesOf(printable(text.trim())).map((passage) => {
    if (passage.code) return html`<pre class="code">${marked(passage.text, /^( *`{3,}.*)$/m, mark)}</pre>`;
    return html`<div>${marked(passage.text, /(^#{1,6} .*|`[^`\n]+`|\*\*[^*\n]+\*\*)/m, emphasized)}</div>`;
  });
}

/** `pattern` has one group, around all of it. */
function marked(text: string, pattern: RegExp, style: (match: string) => Markup): Markup[] {
  return text.split(pattern).map((part, index) => (index % 2 ? style(part) : verbatim(part)));
}

function emphasized(match: string): Markup {
  const [, open = '', words = '', close = ''] = /^(#+ |`|\*\*)(.*?)(\1?)$/s.exec(match) ?? [];
  const inner = html`${mark(open)}${verbatim(words)}${close && mark(close)}`;
  return open === '`' ? html`<code>${inner}</code>` : html`<strong>${inner}</strong>`;
}

function mark(text: string): Markup {
  return html`<span class="mark">${text}</span>`;
}

/** Text with its tabs and newlines, which `html` would turn into spaces. */
function verbatim(text: string): Markup {
  return new Markup(printable(text).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`));
}
