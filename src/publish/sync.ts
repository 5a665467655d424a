// Brings a repository up to date with a publication, touching only what tracetab put there.
import { createReadStream } from 'node:fs';
import { TracetabError } from '../errors.js';
import { type Entry, fileAddress, hashOf, listFiles, repositoryInfo, startHash } from '../hub/api.js';
import { type HubClient, textOf } from '../hub/client.js';
import { commitChange, createRepository, type Upload, validateCard } from '../hub/commit.js';
import { CARD } from '../hub/front-matter.js';
import { isObject, tryParse } from '../read/json.js';
import { inCommits } from './batches.js';
import { cardText } from './card.js';
import type { PushOptions, PushReport } from './options.js';
import { type Publication, textUpload } from './publication.js';

/** Lists the files and configs of the last push, which the next may replace. */
const RECORD = '.tracetab-push.json';

export async function sync(
  hub: HubClient,
  id: string,
  publication: Publication,
  options: PushOptions,
): Promise<Omit<PushReport, 'url'>> {
  const look = () => repositoryInfo(hub, id, 'main');
  // A token that may write to one repository need not be one that may create it.
  let known = await look().catch(async (error) => {
    if (!(error instanceof TracetabError && error.code === 'INPUT_NOT_FOUND')) throw error;
    await validateCard(hub, cardText(id, publication));
    return createRepository(hub, id, options.public ?? false);
  });
  const uploaded = new Map<string, number>();
  const deleted = new Set<string>();

  // Each attempt starts from what the Hub holds, so a commit whose answer was lost is not made twice.
  return hub.retrying(async () => {
    const { commit: head, isPrivate } = known ?? (await look());
    known = undefined;
    if (!isPrivate && !options.public) {
      throw new TracetabError('OUTPUT_EXISTS', `${id} exists and is public. Add --public to push to it all the same.`);
    }
    const { add, remove, card, interim } = await plan(hub, id, head, publication, options.overwrite ?? false);
    if (add.some(({ path }) => path === CARD)) await validateCard(hub, card);
    for (const { path, bytes } of add) uploaded.set(path, bytes);
    for (const path of remove) deleted.add(path);

    let commit = head;
    const commits = inCommits(inCommits(add).length > 1 ? [interim, ...add] : add);
    let left = commits.flat().length;
    for (const files of commits) {
      hub.notice(left > files.length ? `Uploading: ${left} files to go.` : 'Uploading.');
      left -= files.length;
      const change = { title: publication.title, parent: commit, add: files, remove: left ? [] : remove };
      commit = await commitChange(hub, id, change);
    }
    uploaded.delete(RECORD);
    const sent = [...uploaded].map(([path, bytes]) => ({ path, bytes }));
    return { commit, private: isPrivate, uploaded: sent, deleted: [...deleted], card };
  });
}

async function plan(hub: HubClient, id: string, commit: string, publication: Publication, overwrite: boolean) {
  const remote = new Map((await listFiles(hub, id, commit)).map((entry) => [entry.path, entry]));
  const read = async (path: string) =>
    remote.has(path) ? textOf((await hub.send(fileAddress(id, commit, path))).body) : '';
  const record = tryParse(await read(RECORD));
  const recorded = (key: string) => (isObject(record) && Array.isArray(record[key]) ? record[key].map(String) : []);
  const own = new Set(recorded('files'));

  const paths = new Set(publication.files.map(({ path }) => path));
  const configs = publication.configs.map(({ name }) => name);
  const card = cardText(id, publication, await read(CARD), recorded('configs'));

  const add: Upload[] = [];
  for (const file of [...publication.files, textUpload(CARD, card), recordOf([...paths], configs)]) {
    const there = remote.get(file.path);
    if (there && (await isSame(file, there))) continue;
    if (there && paths.has(file.path) && !own.has(file.path) && !overwrite) {
      const problem = `${id} already holds ${file.path}, which tracetab did not push`;
      throw new TracetabError('OUTPUT_EXISTS', `${problem}. Use --overwrite to replace it, or choose another name.`);
    }
    add.push(file);
  }
  const remove = [...own].filter((path) => remote.has(path) && !paths.has(path));
  // If a push of several commits is cut short, the next must know both the old files and the new as its own.
  return { add, remove, card, interim: recordOf([...own, ...paths], [...recorded('configs'), ...configs]) };
}

function recordOf(files: string[], configs: string[]): Upload {
  const record = { files: [...new Set(files)].sort(), configs: [...new Set(configs)] };
  return textUpload(RECORD, `${JSON.stringify(record, null, 2)}\n`);
}

async function isSame(file: Upload, entry: Entry): Promise<boolean> {
  if (file.bytes !== entry.size) return false;
  const hash = startHash(entry);
  for await (const chunk of 'text' in file ? [file.text] : createReadStream(file.source)) hash.update(chunk);
  return hash.digest('hex') === hashOf(entry);
}
