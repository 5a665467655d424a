// The settings that tracetab shares with the `huggingface_hub` package, by that package's rules.

import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { badOption } from '../errors.js';

/** How to reach the Hub. Everything else comes from the `HF_*` environment variables. */
export interface HubOptions {
  /** An access token, in place of `HF_TOKEN` and the token file. */
  token?: string | undefined;
  /** Told of what a person would want to know while waiting, such as how long a rate limit lasts. */
  onNotice?: ((message: string) => void) | undefined;
  signal?: AbortSignal | undefined;
}

export function hubEndpoint(): string {
  const endpoint = process.env.HF_ENDPOINT || 'https://huggingface.co';
  const url = URL.canParse(endpoint) ? new URL(endpoint) : null;
  if (url && /^https?:$/.test(url.protocol)) return (url.origin + url.pathname).replace(/\/+$/, '');
  throw badOption('HF_ENDPOINT must be an address that begins with https:// or http://.');
}

export function cacheFolder(): string {
  return pathIn('HF_HUB_CACHE') ?? pathIn('HUGGINGFACE_HUB_CACHE') ?? join(hubHome(), 'hub');
}

export function isOffline(): boolean {
  return isOn('HF_HUB_OFFLINE') || isOn('TRANSFORMERS_OFFLINE');
}

/** How long a server may stay silent. */
export function timeoutMs(name: 'HF_HUB_ETAG_TIMEOUT' | 'HF_HUB_DOWNLOAD_TIMEOUT'): number {
  const seconds = Number(process.env[name]);
  return Math.ceil((seconds > 0 && seconds < 1e6 ? seconds : 10) * 1000);
}

/** With `isNeeded`, a stored token is used even where `HF_HUB_DISABLE_IMPLICIT_TOKEN` keeps it from being sent. */
export async function findToken(given: string | undefined, isNeeded: boolean): Promise<string | null> {
  const stored = async () =>
    process.env.HF_TOKEN?.trim() ||
    process.env.HUGGING_FACE_HUB_TOKEN?.trim() ||
    (await readFile(pathIn('HF_TOKEN_PATH') ?? join(hubHome(), 'token'), 'utf8').catch(() => ''));
  const token = (given ?? (isNeeded || !isOn('HF_HUB_DISABLE_IMPLICIT_TOKEN') ? await stored() : '')).trim();
  if (/^[!-~]*$/.test(token)) return token || null;
  throw badOption('The Hub token holds a space or an unusual character. Copy it again.');
}

function hubHome(): string {
  return pathIn('HF_HOME') ?? join(pathIn('XDG_CACHE_HOME') ?? join(homedir(), '.cache'), 'huggingface');
}

function pathIn(name: string): string | undefined {
  const path = process.env[name]
    ?.replace(/^~(?=$|[\\/])/, () => homedir())
    .replace(/\$(?:(\w+)|\{(\w+)\})/g, (text, bare, braced) => process.env[bare ?? braced] ?? text);
  return path ? resolve(path) : undefined;
}

function isOn(name: string): boolean {
  return /^(?:1|on|yes|true)$/i.test(process.env[name] ?? '');
}
