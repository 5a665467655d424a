// The dataset card. tracetab owns a marked part of its text and a few of its fields; the rest is the owner's to edit.
import { type Document, isMap, parseDocument } from 'yaml';
import { TracetabError } from '../errors.js';
import { isCommit } from '../hub/api.js';
import { CARD, splitCard } from '../hub/front-matter.js';
import { isRepositoryId } from '../hub/name.js';
import type { InputSource } from '../inputs/input.js';
import { isObject } from '../read/json.js';
import type { Publication } from './publication.js';

const BEGIN = '<!-- tracetab push rewrites the text from here -->';
const END = '<!-- to here, and keeps the rest -->';
const TAGS = ['tracetab', 'coding-agents'];

/** `earlier` is the card on the Hub, and `ownConfigs` are the configs that tracetab put in it. */
export function cardText(id: string, publication: Publication, earlier = '', ownConfigs: string[] = []): string {
  const { yaml, text: below } = splitCard(earlier);
  const fields: Document = parseDocument(yaml);
  if (fields.errors.length || (fields.contents && !isMap(fields.contents))) {
    throw new TracetabError(
      'OUTPUT_EXISTS',
      `The YAML at the top of ${id}'s ${CARD} is not valid. Mend it on the Hub.`,
    );
  }
  setFields(fields, publication, ownConfigs);

  const text = below.trim() || `# ${id.split('/')[1]}`;
  const own = [BEGIN, publication.describe(id), sourcesSection(publication.sources), END].filter(Boolean).join('\n\n');
  const [begin, end] = [text.indexOf(BEGIN), text.lastIndexOf(END)];
  const body =
    begin >= 0 && end > begin ? text.slice(0, begin) + own + text.slice(end + END.length) : `${text}\n\n${own}`;
  // The Hub's Python readers follow YAML 1.1, in which an unquoted `no` or `2026-03-01` is not text.
  return `---\n${fields.toString({ lineWidth: 0, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' })}---\n\n${body}\n`;
}

function setFields(fields: Document, { configs, sources, license }: Publication, ownConfigs: string[]): void {
  const old = fields.toJS() ?? {};
  const listed = (key: string): unknown[] => [old[key] ?? []].flat();
  const replaced = [...ownConfigs, ...configs.map(({ name }) => name)];
  const kept = listed('configs')
    .filter(isObject)
    .filter((config) => !replaced.includes(`${config.config_name}`));
  const hasDefault = kept.some((config) => config.default || config.config_name === 'default');
  const added = configs.map(({ name, splits, features }, index) => ({
    config_name: name,
    ...(index === 0 && !hasDefault && { default: true }),
    data_files: Object.entries(splits).map(([split, path]) => ({ split, path })),
    ...(features && { features }),
  }));
  const setList = (key: string, items: unknown[]) =>
    items.length ? fields.set(key, items) : key in old && fields.delete(key);
  if (license) fields.set('license', license);
  setList('tags', [...new Set([...listed('tags'), ...TAGS])]);
  if (sources.length)
    fields.set(
      'source_datasets',
      sources.map(({ dataset }) => dataset),
    );
  setList('configs', [...added, ...kept]);
}

/** The sources that are on the Hub. A local path is nobody else's business. */
export function hubSources(sources: readonly InputSource[]): InputSource[] {
  return sources.filter(({ dataset, revision }) => isRepositoryId(`${dataset}`) && isCommit(revision));
}

function sourcesSection(sources: readonly InputSource[]): string {
  if (!sources.length) return '';
  const rows = sources.map(({ dataset, revision, license }) => [
    `[${plain(`${dataset}`)}](https://huggingface.co/datasets/${dataset}/tree/${revision})`,
    `\`${revision}\``,
    license ? plain(license) : 'unknown',
  ]);
  return `## Sources\n\nEach source's own licence applies to what comes from it.\n\n${table(['Dataset', 'Revision', 'Licence'], rows)}`;
}

/** Its cells are Markdown. */
export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** Text from outside, as Markdown that shows just that text. */
export function plain(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>|&!~$]/g, '\\$&');
}
