// Writing to the Hub. `@huggingface/hub` speaks the upload protocol, over this project's client.
import { pathToFileURL } from 'node:url';
import { type CommitOperation, commit } from '@huggingface/hub';
import { messageOf, TracetabError } from '../errors.js';
import { type HubClient, textOf } from './client.js';
import { HubFailure, transient } from './failure.js';

/** A file to put in a repository: one on disk, or a text. */
export type Upload = { path: string; bytes: number } & ({ source: string } | { text: string });

interface Change {
  title: string;
  parent: string;
  add: readonly Upload[];
  remove: readonly string[];
}

/** The Hub gives up on a commit after a minute. */
const TIMEOUT_MS = 90_000;

/** Does nothing if the repository exists. */
export async function createRepository(hub: HubClient, id: string, isPublic: boolean): Promise<void> {
  const [organization, name] = id.split('/');
  const body = JSON.stringify({ type: 'dataset', organization, name, visibility: isPublic ? 'public' : 'private' });
  const call = { method: 'POST', headers: { 'content-type': 'application/json' }, body, timeoutMs: TIMEOUT_MS };
  await hub.json('/api/repos/create', call).catch((error) => {
    if (!(error instanceof HubFailure && error.details.status === 409 && !error.details.isTransient)) throw error;
  });
}

/** The Hub refuses a commit whose card it does not accept, and the card comes last. So it is asked first. */
export async function validateCard(hub: HubClient, content: string): Promise<void> {
  const body = JSON.stringify({ content, repoType: 'dataset' });
  const call = { method: 'POST', headers: { 'content-type': 'application/json' }, body };
  await hub.json('/api/validate-yaml', call).catch((error) => {
    const status = error instanceof HubFailure ? error.details.status : undefined;
    if (status === 400)
      throw new HubFailure('INVALID_OPTION', `its card is not valid: ${error.message}. Check --license`);
    // Not every mirror has this route.
    if (status !== 404) throw error;
  });
}

/** Gives the new commit. After a transient failure it may still have landed: look before trying again. */
export async function commitChange(
  hub: HubClient,
  id: string,
  { title, parent, add, remove }: Change,
): Promise<string> {
  const operations: CommitOperation[] = [
    ...add.map((file) => {
      const content = 'text' in file ? new Blob([file.text]) : pathToFileURL(file.source);
      return { operation: 'addOrUpdate' as const, path: file.path, content };
    }),
    ...remove.map((path) => ({ operation: 'delete' as const, path })),
  ];
  try {
    const repo = { type: 'dataset' as const, name: id };
    const transport = { hubUrl: hub.endpoint, fetch: fetchThrough(hub), useXet: false };
    const result = await commit({ repo, title, parentCommit: parent, operations, ...transport });
    if (result?.commit.oid) return result.commit.oid;
  } catch (error) {
    if (error instanceof HubFailure && error.details.status === 412) throw transient('others keep committing to it', 0);
    if (error instanceof TracetabError) throw error;
    throw new HubFailure('HUB_FAILED', `the upload failed: ${messageOf(error)}`);
  }
  throw transient('the Hub did not confirm the commit');
}

function fetchThrough(hub: HubClient): typeof fetch {
  return (input, { method, headers, body } = {}) => {
    const attempt = async () => {
      const reply = await hub.send(`${input}`, {
        method,
        headers: Object.fromEntries(new Headers(headers)),
        body: body as string | Blob,
        timeoutMs: TIMEOUT_MS,
      });
      const { etag } = reply.headers;
      return new Response(await textOf(reply.body), { headers: etag ? { etag } : {} });
    };
    return /\/commit\/[^/]+$/.test(`${input}`) ? attempt() : hub.retrying(attempt);
  };
}
