import { createHash } from 'node:crypto';
import { VERSION } from '../version.js';
import { type HtmlContent, html, Markup } from './html.js';
import { STYLE } from './style.js';

interface PageOptions {
  scripts?: string[];
  timeZone?: string;
}

/** How a page begins that may fetch nothing, and may run only the given scripts. */
export function pageHead(title: string, style: string, scripts: readonly string[] = []): Markup {
  const hashes = scripts.map((script) => `'sha256-${createHash('sha256').update(script).digest('base64')}'`);
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src ${hashes.join(' ') || "'none'"}`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${new Markup(style)}</style>
</head>`;
}

export function page(
  title: string,
  subtitle: string,
  body: HtmlContent,
  { scripts = [], timeZone = 'UTC' }: PageOptions = {},
): string {
  return html`${pageHead(title, STYLE, scripts)}
<body>
<header><h1>${title}</h1><p class="note">${subtitle}</p></header>
<main>
${body}
</main>
<footer class="note">Made by tracetab ${VERSION}. Times are in ${timeZone}.</footer>
${scripts.map((script) => html`<script type="module">${new Markup(script)}</script>\n`)}</body>
</html>
`.source;
}
