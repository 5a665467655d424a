// A session as text for a terminal.

import { counted, duration } from '../numbers.js';
import { isObject, tryParse } from '../read/json.js';
import type { RowOf } from '../schema/types.js';
import { usageText } from './lower-bounds.js';
import { cut } from './table.js';
import { colors, oneLine, printable, screenWidth } from './terminal.js';
import { hanging, wrap } from './wrap.js';

export type ShownEvent = RowOf<'events'> & RowOf<'content'>;

const { bold, dim, cyan, green, red, yellow, magenta } = colors;
const SHORT_LINES = 6;
const BACKGROUND = new Set<unknown>(['context', 'meta', 'usage', 'unknown']);
/** The argument that says most about a call. */
const MAIN_ARGUMENTS = [
  'command',
  'cmd',
  'file_path',
  'path',
  'pattern',
  'query',
  'url',
  'description',
  'input',
  'prompt',
  'task',
  'message',
];

export class Transcript {
  private readonly width = screenWidth() ?? 160;
  private hidden = 0;
  private wasReplay = false;

  constructor(
    private readonly session: RowOf<'sessions'>,
    private readonly children: RowOf<'sessions'>[],
    private readonly options: { all?: boolean; full?: boolean },
  ) {}

  header(): string {
    const s = this.session;
    const lines = [
      [s.agent_name ?? s.agent, s.agent_version, s.model, s.cwd, s.git_branch],
      [
        s.started_at && `${s.started_at.toISOString().slice(0, 16).replace('T', ' ')} UTC`,
        counted(s.n_turns ?? 0, 'prompt'),
        counted(s.n_tool_calls ?? 0, 'tool call'),
        ...usageText(s.output_tokens, s.cost_total, s),
        s.ending,
      ],
      [s.parent_session_id && `${s.relation} of ${s.parent_session_id}`],
    ].flatMap((parts) => wrap(oneLine(parts.filter(Boolean).join(' · ')), screenWidth()));
    const title = bold(oneLine([s.session_id, s.title].filter(Boolean).join('  ')));
    return `${[title, ...lines.filter(Boolean).map(dim)].join('\n')}\n`;
  }

  event(event: ShownEvent): string {
    const children = this.children
      .filter((child) => child.parent_seq === event.seq)
      .map(childLine)
      .join('');
    if (!this.options.all && (!event.is_active || BACKGROUND.has(event.type))) {
      this.hidden++;
      return children;
    }
    const border = event.is_replay ? 'copied from another session, not counted' : 'own events';
    const change = event.is_replay === this.wasReplay ? '' : `\n${magenta(`── ${border} ──`)}\n`;
    this.wasReplay = event.is_replay === true;
    return change + this.body(event) + children;
  }

  footer(): string {
    const unplaced = this.children
      .filter((child) => child.parent_seq === null)
      .map(childLine)
      .join('');
    const hidden = `${counted(this.hidden, 'event')} hidden: context, bookkeeping or abandoned branches. Add --all to see them.`;
    return `${unplaced && `\n${unplaced}`}${this.hidden ? `\n${dim(hanging(hidden, 0, screenWidth()))}\n` : ''}`;
  }

  private body(event: ShownEvent): string {
    const text = event.content_text;
    const notes = (...parts: unknown[]) => {
      const all = [...parts, event.n_images && counted(event.n_images, 'image'), !event.is_active && 'abandoned'];
      return dim(
        oneLine(
          all
            .filter(Boolean)
            .map((part) => `  ${part}`)
            .join(''),
        ),
      );
    };
    const heading = (label: string, ...parts: unknown[]) =>
      `\n${label}${notes(event.timestamp?.toISOString().slice(11, 19), ...parts)}\n`;
    const tool = oneLine(event.tool_name ?? 'tool');

    switch (event.type) {
      case 'user_message':
        return heading(bold(cyan(event.author === 'agent' ? 'Parent agent' : 'User'))) + indented(text, '  ');
      case 'assistant_message':
        return (
          heading(bold(green('Assistant')), event.model) +
          dim(indented(this.short(event.thinking), '  ┊ ')) +
          indented(text, '  ')
        );
      case 'tool_call':
        return `  ${yellow(`→ ${tool}`)} ${this.input(event)}${notes()}\n`;
      case 'nested_call':
        return `    ${yellow(`↳ ${tool}`)} ${this.input(event)}${notes(event.outcome)}\n`;
      case 'tool_result': {
        const label = `← ${tool}${event.outcome && event.outcome !== 'ok' ? ` ${event.outcome}` : ''}`;
        const facts = notes(
          event.exit_code && `exit ${event.exit_code}`,
          event.duration_ms && duration(event.duration_ms),
        );
        return `  ${(event.is_error ? red : dim)(label)}${facts}\n${dim(indented(this.short(text), '    '))}`;
      }
      case 'command':
        return heading(cyan('Command')) + indented(text, '  ');
      case 'interruption':
        return heading(red('Interrupted'));
      case 'api_error':
        return heading(red('API error')) + indented(this.short(text), '  ');
      case 'compaction':
        return heading(magenta('Compaction')) + dim(indented(this.short(text), '  '));
      default:
        return heading(dim(`${event.type}`), event.subtype) + dim(indented(this.short(text ?? event.details), '  '));
    }
  }

  private input({ tool_input, tool_name }: ShownEvent): string {
    if (this.options.full || tool_input === null) return oneLine(tool_input ?? '');
    const room = Math.max(20, this.width - (tool_name?.length ?? 0) - 16);
    return cut(oneLine(mainArgument(tool_input).slice(0, 1000)), room);
  }

  private short(text: string | null): string | null {
    if (text === null || this.options.full) return text;
    const lines = text.trim().split('\n');
    const kept = lines
      .slice(0, SHORT_LINES)
      .map((line) => cut(printable(line.slice(0, 1000).replace(/\r$/, '')), this.width - 6));
    return [
      ...kept,
      ...(lines.length > kept.length ? [`… ${counted(lines.length - kept.length, 'more line')}`] : []),
    ].join('\n');
  }
}

export function mainArgument(toolInput: string): string {
  const input = tryParse(toolInput);
  const main = isObject(input) ? MAIN_ARGUMENTS.map((name) => input[name]).find(Boolean) : undefined;
  return typeof main === 'string' ? main : Array.isArray(main) ? main.join(' ') : toolInput;
}

function childLine({ relation, session_id, title }: RowOf<'sessions'>): string {
  return `  ${magenta(oneLine([`⎇ ${relation}`, session_id, title].filter(Boolean).join('  ')))}\n`;
}

/** Indenting also keeps a log's text from passing for one of the headings. */
function indented(text: string | null, margin: string): string {
  if (!text?.trim()) return '';
  const screen = screenWidth();
  const lines = printable(text.trimEnd())
    .split('\n')
    .flatMap((line) => wrap(line, screen && screen - margin.length));
  return `${lines.join('\n').replace(/^/gm, margin)}\n`;
}
