import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from './files';

/** Imports a copy of a module of dist/ in which one constant has another value, so that a test can reach a limit cheaply. */
export function importWithConstant(path, name, value) {
  const url = new URL(`../../dist/${path}`, import.meta.url);
  const source = readFileSync(url, 'utf8').replace(/(?<=from ')\.[^']+/g, (relative) => new URL(relative, url).href);
  const definition = new RegExp(`(?<=const ${name} = )[^;]+`);
  if (!definition.test(source)) throw new Error(`${path} does not define ${name}`);
  const copy = join(tempFolder(), 'copy.mjs');
  writeFileSync(copy, source.replace(definition, value));
  return import(copy);
}
