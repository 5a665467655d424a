// Markup in which every value is text unless it is markup itself.

export class Markup {
  constructor(readonly source: string) {}
}

export type HtmlContent = Markup | string | number | null | undefined | false | readonly HtmlContent[];

export function html(parts: TemplateStringsArray, ...values: HtmlContent[]): Markup {
  return new Markup(parts.reduce((source, part, index) => source + sourceOf(values[index - 1]) + part));
}

function sourceOf(content: HtmlContent): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  if (content === null || content === undefined || content === false) return '';
  return visible(`${content}`).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Replaces control codes, and the marks that would reorder the text around them. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (code) => (/\s/.test(code) ? ' ' : '\ufffd'));
}

export interface Column<T> {
  title: string;
  cell: (item: T) => HtmlContent;
  /** The default is a number. A narrow screen leaves out what is `minor`. */
  style?: 'name' | 'name minor' | 'minor';
}

export function table<T>(items: readonly T[], columns: Column<T>[]): Markup {
  const head = columns.map(({ title, style }) => html`<th scope="col" class="${style}">${title}</th>`);
  const row = (item: T) => columns.map(({ cell, style }) => html`<td class="${style}"><div>${cell(item)}</div></td>`);
  return html`<div class="table"><table><thead><tr>${head}</tr></thead>
<tbody>${items.map((item) => html`<tr>${row(item)}</tr>\n`)}</tbody></table></div>`;
}

export function tile(label: string, value: string, note: string): Markup {
  return html`<div class="tile"><dt>${label}</dt><dd class="value">${value}</dd><dd>${note}</dd></div>`;
}

export function card(title: string, note: HtmlContent, body: HtmlContent, style?: 'wide'): Markup {
  return html`<section class="card ${style}"><h2>${title}</h2><p class="note">${note}</p>${body}</section>\n`;
}
