// HTTP with the Hub: redirects, the token, proxies, retries and rate limits.

import { setMaxListeners } from 'node:events';
import { pipeline, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { type Dispatcher, EnvHttpProxyAgent, request } from 'undici';
import { abortError, badOption, TracetabError, throwIfAborted } from '../errors.js';
import { tryParse } from '../read/json.js';
import { decodeText } from '../read/text.js';
import { VERSION } from '../version.js';
import { findToken, type HubOptions, hubEndpoint, isOffline, timeoutMs } from './environment.js';
import {
  connectionFailure,
  failureOf,
  type Headers,
  HubFailure,
  RENEW_TOKEN,
  rejectsToken,
  tokenRejected,
  transient,
} from './failure.js';

export interface Call {
  method?: string | undefined;
  headers?: Headers;
  body?: string | Blob | undefined;
  timeoutMs?: number;
}

interface Reply {
  status: number;
  headers: Headers;
  url: URL;
  body: AsyncIterable<Buffer>;
}

const MAX_REDIRECTS = 10;
const BACKOFF_MS = [250, 1000, 2000, 4000, 8000];
/** The Hub's rate limits reset every five minutes. Rather than wait much longer than that, the command fails. */
const MAX_WAIT_MS = 15 * 60_000;

export class HubClient {
  readonly endpoint = hubEndpoint();
  readonly isOffline = isOffline();
  private readonly origin = new URL(this.endpoint).origin;
  private readonly closing = new AbortController();
  readonly closed: AbortSignal = this.closing.signal;
  private readonly warnings = new Set<string>();
  /** Failures that have used up their retries, so that an outer retry does not repeat them all. */
  private readonly givenUp = new WeakSet<HubFailure>();
  private agent: Dispatcher | undefined;
  private hasConnected = false;
  private resumeAt = 0;
  /** The Hub has rejected the token, as it does one that has expired. What is public is read without it. */
  hasDroppedToken = false;

  private constructor(
    private readonly token: string | null,
    private readonly options: HubOptions,
    private readonly access: 'read' | 'write',
  ) {
    setMaxListeners(0, this.closed);
    options.signal?.addEventListener('abort', () => this.close(), { signal: this.closed });
  }

  static async open(options: HubOptions, access: 'read' | 'write' = 'read'): Promise<HubClient> {
    const token = await findToken(options.token, access === 'write');
    throwIfAborted(options.signal);
    if (token || access === 'read') return new HubClient(token, options, access);
    throw new TracetabError('HUB_DENIED', 'Pushing needs a token that may write. Set HF_TOKEN or run "hf auth login".');
  }

  /** Ends every request and every wait. */
  async close(): Promise<void> {
    this.closing.abort();
    await this.agent?.destroy();
  }

  notice(message: string): void {
    this.options.onNotice?.(message);
  }

  /** A JSON reply, with the address of its next page. */
  json(path: string, call: Call = {}): Promise<{ value: unknown; next: string | null }> {
    return this.retrying(async () => {
      const reply = await this.send(path, call);
      const value = tryParse(await textOf(reply.body));
      if (value === undefined) throw new HubFailure('HUB_FAILED', `${reply.url.host} did not answer as the Hub does`);
      const [, next] = /<([^>]*)>[^,<]*;\s*rel="?next\b/.exec(reply.headers.link ?? '') ?? [];
      return { value, next: next ? this.pageAt(addressOf(next, reply.url), path) : null };
    });
  }

  /** Repeats `attempt` after transient failures. `hasAdvanced` says whether the last one still got somewhere. */
  async retrying<T>(attempt: () => Promise<T>, hasAdvanced = () => false): Promise<T> {
    for (let failures = 0; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof HubFailure && error.details.isTransient) || this.givenUp.has(error)) throw error;
        if (hasAdvanced()) failures = 0;
        const waitMs = error.details.waitMs ?? BACKOFF_MS[failures] ?? 0;
        if (failures === BACKOFF_MS.length || waitMs > MAX_WAIT_MS) {
          this.givenUp.add(error);
          throw error;
        }
        if (error.details.status === 429) this.pauseAll(waitMs);
        else await this.sleep(waitMs);
      }
    }
  }

  /** One attempt, to a path under the endpoint or a whole address. The caller must read the reply's body. */
  async send(path: string, call: Call = {}): Promise<Reply> {
    if (this.isOffline) throw new HubFailure('HUB_FAILED', 'this needs the network, and HF_HUB_OFFLINE is set');
    let url = new URL(path.startsWith('/') ? this.endpoint + path : path);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      while (this.resumeAt > performance.now()) await this.sleep(this.resumeAt - performance.now());
      const isHub = url.origin === this.origin;
      const token = isHub && !this.hasDroppedToken ? this.token : null;
      const reply = await this.exchange(url, call, token);
      const { status, headers } = reply;
      if (isHub) this.warn(headers['x-hf-warning']);
      if (status < 300) return reply;
      const body = await textOf(reply.body).catch(() => '');
      if (status === 401 && token && this.access === 'read' && rejectsToken(headers, body)) {
        this.dropToken();
        continue;
      }
      if (status === 401 && isHub && this.hasDroppedToken) throw tokenRejected();
      if (status >= 400 || !headers.location) throw failureOf({ url, status, headers, body, isHub, token: this.token });
      url = addressOf(headers.location, url);
    }
    throw transient('the Hub redirects in a circle', 0);
  }

  private async exchange(url: URL, call: Call, token: string | null): Promise<Reply> {
    const { method = 'GET', body, timeoutMs: limit = timeoutMs('HF_HUB_ETAG_TIMEOUT') } = call;
    const explain = (error: unknown) =>
      this.closed.aborted ? abortError(this.options.signal) : connectionFailure(error, url, this.hasConnected);
    this.agent ??= newAgent();
    try {
      throwIfAborted(this.closed);
      const response = await request(url, {
        dispatcher: this.agent,
        method,
        headers: {
          'user-agent': `tracetab/${VERSION}`,
          'accept-encoding': 'gzip',
          ...(body instanceof Blob && { 'content-length': `${body.size}` }),
          ...call.headers,
          ...(token && { authorization: `Bearer ${token}` }),
        },
        body: body instanceof Blob ? Readable.from(body.stream()) : body,
        headersTimeout: limit,
        bodyTimeout: limit,
      });
      this.hasConnected = true;
      // The error is thrown to the body's reader, who may not have begun yet.
      response.body.on('error', () => {});
      const headers = Object.fromEntries(Object.entries(response.headers).map(([name, value]) => [name, `${value}`]));
      const isPacked = headers['content-encoding'] === 'gzip' && method !== 'HEAD';
      async function* chunks(): AsyncGenerator<Buffer> {
        try {
          yield* isPacked ? pipeline(response.body, createGunzip(), () => {}) : response.body;
        } catch (error) {
          throw explain(error);
        }
      }
      return { status: response.statusCode, headers, url, body: chunks() };
    } catch (error) {
      throw explain(error);
    }
  }

  /** A mirror may pass on a link that leads to the Hub itself. Its query is then put to the mirror. */
  private pageAt(link: URL, before: string): string {
    return link.href.startsWith(`${this.endpoint}/`) ? link.href : before.replace(/\?.*/s, '') + link.search;
  }

  private dropToken(): void {
    if (!this.hasDroppedToken)
      this.notice(`The Hub does not accept the token, so only public data is read. ${RENEW_TOKEN}.`);
    this.hasDroppedToken = true;
  }

  private pauseAll(waitMs: number): void {
    const until = performance.now() + waitMs;
    // The requests that were under way all hit the same limit, and it is told once.
    if (waitMs && until > this.resumeAt + waitMs / 2) {
      const advice = this.token ? '' : ' Logging in raises the limit.';
      this.notice(`The Hub's rate limit is reached. Waiting ${Math.ceil(waitMs / 1000)} s.${advice}`);
    }
    this.resumeAt = Math.max(this.resumeAt, until);
  }

  private warn(warning: string | undefined): void {
    if (!warning || this.warnings.has(warning)) return;
    this.warnings.add(warning);
    const text = warning.replace(/^[^;]*;\s*/, '');
    this.notice(`The Hub warns: ${this.token ? text.replaceAll(this.token, '***') : text}`);
  }

  private async sleep(ms: number): Promise<void> {
    await setTimeout(ms, null, { signal: this.closed }).catch(() => {
      throw abortError(this.options.signal);
    });
  }
}

/** Runs `use` with a client that is closed afterwards. */
export async function withHub<T>(options: HubOptions, use: (hub: HubClient) => Promise<T>, access?: 'write') {
  const hub = await HubClient.open(options, access);
  try {
    return await use(hub);
  } finally {
    await hub.close();
  }
}

export async function textOf(body: AsyncIterable<Buffer>): Promise<string> {
  return decodeText(await buffer(body));
}

function addressOf(reference: string, base: URL): URL {
  if (URL.canParse(reference, base.href)) return new URL(reference, base);
  throw new HubFailure('HUB_FAILED', `${base.host} sent a link that is not an address`);
}

function newAgent(): Dispatcher {
  const proxy = (name: string) => {
    const address = [name, name.toUpperCase(), 'all_proxy', 'ALL_PROXY'].map((key) => process.env[key]).find(Boolean);
    return address && !address.includes('://') ? `http://${address}` : address;
  };
  try {
    return new EnvHttpProxyAgent({ httpProxy: proxy('http_proxy'), httpsProxy: proxy('https_proxy') });
  } catch {
    // The address may hold a password, so it is not shown.
    throw badOption('HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not the address of a proxy.');
  }
}
