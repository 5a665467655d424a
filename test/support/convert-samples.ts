import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { convert } from '../../dist/index.js';
import { leaveHome } from './environment';

/** Converts data-samples/ once for all tests, inside the folder that holds every test's files. */
export default async function setup(project) {
  const root = mkdtempSync(join(tmpdir(), 'tracetab-test-'));
  leaveHome(root);
  await convert('data-samples', join(root, 'samples'));
  project.provide('root', root);
  return () => rmSync(root, { recursive: true, force: true });
}
