// The private key behind placeholders. Without it, nobody can test a guess against one.
import { createHmac, randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { describeSystemError, readFailure, systemCode, TracetabError } from '../errors.js';

export const KEY_VARIABLE = 'TRACETAB_REDACT_KEY';

const newKey = () => randomBytes(32).toString('hex');

function keyPath(): string {
  const named = process.env.XDG_CONFIG_HOME || (process.platform === 'win32' ? process.env.APPDATA : undefined);
  const folder = named && isAbsolute(named) ? named : join(homedir(), '.config');
  // An empty HOME would put the key in the current folder, which may be about to be shared.
  if (!isAbsolute(folder)) throw new Error('there is no home folder');
  return join(folder, 'tracetab', 'redact.key');
}

/** A link appears whole or not at all, and fails if another process was first. Both then read the same key. */
function createKeyFile(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomBytes(8).toString('hex')}`;
  try {
    writeFileSync(draft, `${newKey()}\n`, { mode: 0o600, flag: 'wx', flush: true });
    linkSync(draft, path);
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

function readKeyFile(path: string): string {
  try {
    const key = readFileSync(path, 'utf8').trim();
    if (key) return key;
  } catch (error) {
    throw readFailure(`the redaction key ${path}`, error);
  }
  throw new TracetabError('BAD_INPUT', `The redaction key ${path} is empty. Restore it, or delete it for a new one.`);
}

function loadKey(): string {
  let path: string;
  try {
    path = keyPath();
    if (!existsSync(path)) createKeyFile(path);
  } catch (error) {
    // A key that is thrown away hides as well as one that is kept.
    process.emitWarning(
      `Cannot store a redaction key (${describeSystemError(error)}), so placeholders will differ on the next run. ` +
        `Set ${KEY_VARIABLE} to keep them.`,
    );
    return newKey();
  }
  return readKeyFile(path);
}

let stored: string | undefined;

/** From the environment or else the user's configuration folder, where it is made on first use. */
export function redactionKey(): string {
  const given = process.env[KEY_VARIABLE]?.trim();
  if (given) return given;
  stored ??= loadKey();
  return stored;
}

/** The key, if there is one yet. A run that hides nothing makes none. */
export function existingKey(): string | undefined {
  try {
    return process.env[KEY_VARIABLE]?.trim() || stored || readKeyFile(keyPath());
  } catch {
    return undefined;
  }
}

/** The HMAC-SHA-256 of `text`, as 64 hex digits. */
export function keyedDigest(text: string): string {
  return createHmac('sha256', redactionKey()).update(text).digest('hex');
}
