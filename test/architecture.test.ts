// Holds the source to the import rules in docs/architecture.md. Imports of types count like any other.
import { readdirSync, readFileSync } from 'node:fs';
import { posix, sep } from 'node:path';
import { expect, test } from 'vitest';

const [, tree] = /^## The tree$(.*?)^## /ms.exec(readFileSync('docs/architecture.md', 'utf8'));
const parts = [...tree.matchAll(/^\| (`.+?) \|/gm)].flatMap(([, names], row) =>
  [...names.matchAll(/`(.+?)`/g)].map(([, name]) => ({ name, row })),
);
/** The most specific entry wins: `convert/worker/` over `convert/`. */
const partOf = (path) =>
  parts.filter(({ name }) => path.startsWith(name)).sort((a, b) => b.name.length - a.name.length)[0];

const files = readdirSync('src', { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => name.replaceAll(sep, '/'));

const imports = files.flatMap((file) =>
  [...readFileSync(`src/${file}`, 'utf8').matchAll(/(?:from |import[( ])'([\w@:./-]+)'[;)]/g)].map(([, name]) => {
    const isOwn = name.startsWith('.');
    return { file, isOwn, target: isOwn ? posix.join(posix.dirname(file), name).replace(/\.js$/, '.ts') : name };
  }),
);
const own = imports.filter(({ isOwn }) => isOwn);

test('the table names every part of src/, and nothing else', () => {
  expect(files.filter((file) => !partOf(file))).toEqual([]);
  expect(parts.filter(({ name }) => !files.some((file) => file.startsWith(name)))).toEqual([]);
});

test('a part imports only itself and the rows above it', () => {
  expect(own.length).toBeGreaterThan(files.length);
  const isWrong = (from, to) => from !== to && to.row >= from.row;
  expect(own.filter(({ file, target }) => isWrong(partOf(file), partOf(target)))).toEqual([]);
});

test('no files import each other in a circle', () => {
  const circles = [];
  const done = new Set();
  function visit(file, path) {
    if (path.includes(file)) return circles.push([...path.slice(path.indexOf(file)), file].join(' > '));
    if (done.has(file)) return;
    for (const { target } of own.filter((each) => each.file === file)) visit(target, [...path, file]);
    done.add(file);
  }
  for (const file of files) visit(file, []);
  expect(circles).toEqual([]);
});

test('decoders import no I/O, threads or packages', () => {
  const isDecoder = (path) => /^(?:decode|agents)\//.test(path);
  const foreign = imports.filter(({ file, isOwn }) => isDecoder(file) && !isOwn);
  expect(foreign.length).toBeGreaterThan(0);
  expect(foreign.filter(({ target }) => !/^node:(?:crypto|path|util)$/.test(target))).toEqual([]);
});

test.each([
  ['the caller', /^(?!convert\/(?:process|worker|resolve)\/)/, /^convert\/(?:process|worker|resolve)\//],
  ['the converting process', /^convert\/(?:process|resolve)\//, /^convert\/worker\//],
])('code that runs in %s imports none that runs elsewhere', (_, here, elsewhere) => {
  expect(files.filter((file) => elsewhere.test(file)).length).toBeGreaterThan(0);
  expect(own.filter(({ file, target }) => here.test(file) && elsewhere.test(target))).toEqual([]);
});
