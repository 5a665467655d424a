// Runs before each test file, so that code run in-process finds an empty home folder and never the real one.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';

const home = mkdtempSync(join(inject('root' as never), 'home-'));
Object.assign(process.env, { HOME: home, USERPROFILE: home });
for (const name of ['XDG_CONFIG_HOME', 'APPDATA']) delete process.env[name];
