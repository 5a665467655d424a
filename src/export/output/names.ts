import { basename, join, resolve } from 'node:path';
import { badOption } from '../../errors.js';
import { type ExportSettings, hasRows } from '../options.js';

/** The names of an export's files, relative to `parent`. */
export class OutputNames {
  readonly parent: string;
  readonly name: string;
  /** Null if the output is a folder. */
  readonly extension: '.jsonl' | '.parquet' | null;
  /** Null stands for an export without splits. */
  readonly splits: (string | null)[];

  readonly hasRows: boolean;

  constructor(output: string, { format, split }: ExportSettings) {
    if (typeof output !== 'string' || !output || output === '-')
      throw badOption('Name an output: x.jsonl, x.parquet or a folder.');
    this.parent = join(output, '..');
    this.name = basename(resolve(output));
    const extension = /\.(?:jsonl|parquet|json|ndjson|csv|arrow|gz|zst)$/i.exec(output)?.[0].toLowerCase() ?? null;
    this.hasRows = hasRows(format);
    const allowed = this.hasRows ? ['.jsonl', '.parquet'] : format === 'tables' ? [] : ['.jsonl'];
    if (!this.name || (extension && !allowed.includes(extension))) {
      const choices = ['a folder', ...allowed.map((each) => `x${each}`)].join(' or ');
      throw badOption(`${format} cannot be written to ${output}. Name ${choices}.`);
    }
    this.extension = extension as OutputNames['extension'];
    this.splits = split ? Object.keys(split) : [null];
  }

  /** A file's path as the user would write it. */
  pathOf(name: string): string {
    return join(this.parent, name);
  }

  /** The file or folder that holds a split. */
  data(split: string | null): string {
    const { name, extension } = this;
    if (extension) return split ? `${name.slice(0, -extension.length)}.${split}${extension}` : name;
    if (this.hasRows) return `${name}/${split ?? 'train'}.jsonl`;
    return split ? `${name}/${split}` : name;
  }

  /** Side files stay out of an output folder, where loaders would take them for data. */
  beside(kind: 'report.json' | 'dropped.jsonl' | 'provenance.jsonl'): string {
    return `${this.name}.${kind}`;
  }

  get datasetInfo(): string {
    return this.extension ? 'dataset_info.json' : `${this.name}/dataset_info.json`;
  }

  /** What `datasets` reads in a folder in place of a card, so that the user's README stays theirs. */
  get card(): string {
    return `${this.name}/.huggingface.yaml`;
  }

  /** Whether an export to this output could have written `path`. A report is not trusted to name anything else. */
  owns(path: string): boolean {
    if (path === this.name) return true;
    const stem = this.extension ? `${this.name.slice(0, -this.extension.length)}.` : `${this.name}/`;
    const rest = path.startsWith(stem) ? path.slice(stem.length) : '';
    return this.extension ? rest.replace(/^\w+/, '') === this.extension : /^\w+(?:\.jsonl)?$/.test(rest);
  }
}
