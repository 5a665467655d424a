import { badOption } from '../errors.js';

export interface FilterOptions {
  /** Read only files that match one of these globs. As in `.gitignore`, one without a slash matches at any depth. */
  include?: string | readonly string[] | undefined;
  /** Leave out files that match one of these. */
  exclude?: string | readonly string[] | undefined;
}

export interface Filter {
  isIncluded(path: string): boolean;
  isExcluded(path: string): boolean;
}

export async function filterOf({ include = [], exclude = [] }: FilterOptions): Promise<Filter> {
  const [isIncluded, isExcluded] = await Promise.all([matcherOf(include), matcherOf(exclude)]);
  return { isIncluded: isIncluded ?? (() => true), isExcluded: isExcluded ?? (() => false) };
}

async function matcherOf(globs: string | readonly string[]): Promise<((path: string) => boolean) | null> {
  const patterns = [globs].flat().flatMap((glob) => {
    const bare = glob.replace(/\/+$/, '');
    const pattern = bare.includes('/') ? bare.replace(/^\.?\/+/, '') : bare && `**/${bare}`;
    if (!pattern) throw badOption('A glob to include or exclude cannot be empty.');
    // A folder stands for all that is in it.
    return [pattern, `${pattern}/**`];
  });
  if (!patterns.length) return null;
  const { default: picomatch } = await import('picomatch');
  const matches = picomatch(patterns, { dot: true, nonegate: true });
  return (path) => matches(path);
}
