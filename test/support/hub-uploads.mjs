// The loopback Hub's routes for writing.
import { posix } from 'node:path';
import { parse } from 'yaml';
import { ERRORS, refuse } from './hub-faults.mjs';
import { digest, lfs } from './hub-repository.mjs';

export function createRepository(hub, exchange) {
  const { organization, name, visibility, private: isPrivate } = JSON.parse(exchange.body);
  const id = `${organization}/${name}`;
  if (hub.repositories.has(id)) return ERRORS.exists(exchange);
  hub.add(id, { '.gitattributes': '*.parquet filter=lfs\n' }, { private: visibility === 'private' || !!isPrivate });
  exchange.json({ url: `${hub.url}/datasets/${id}`, id: digest('md5', id) });
}

const LICENSES = ['apache-2.0', 'mit', 'cc-by-4.0', 'cc0-1.0', 'other', 'unknown'];

function cardProblem(card) {
  const { license = [], configs = [] } = parse(/^---\n(.*?)\n---/s.exec(card)?.[1] ?? '') ?? {};
  if ([license].flat().some((id) => !LICENSES.includes(id))) return `"license" must be one of [${LICENSES.join(', ')}]`;
  const splits = configs.flatMap(({ data_files }) => data_files ?? []).flatMap((file) => (file.path ? file.split : []));
  return splits.some((split) => split === 'all' || !/^\w+(\.\w+)*$/.test(split)) && 'a split has an invalid name';
}

export function validateYaml(exchange) {
  const message = cardProblem(JSON.parse(exchange.body).content);
  if (!message) return exchange.json({ errors: [], warnings: [] });
  exchange.response.writeHead(400).end(JSON.stringify({ errors: [{ message }], warnings: [] }));
}

function hasFullFolder(paths) {
  const counts = {};
  return paths.map(posix.dirname).some((folder) => {
    counts[folder] = (counts[folder] ?? 0) + 1;
    return counts[folder] > 10_000;
  });
}

export function preupload(exchange) {
  const modeOf = ({ path, size }) => (path.endsWith('.parquet') || size > 10_000_000 ? 'lfs' : 'regular');
  const { files } = JSON.parse(exchange.body);
  exchange.json({ files: files.map((file) => ({ path: file.path, uploadMode: modeOf(file), shouldIgnore: false })) });
}

export function lfsBatch(hub, exchange) {
  const objects = JSON.parse(exchange.body).objects.map(({ oid, size }) => {
    if (hub.objects.has(oid)) return { oid, size };
    if (size <= hub.partSize) return { oid, size, actions: { upload: { href: `${hub.cdnUrl}/upload/${oid}` } } };
    const header = { chunk_size: `${hub.partSize}` };
    for (let n = 1; n <= Math.ceil(size / hub.partSize); n++) {
      header[`${n}`.padStart(5, '0')] = `${hub.cdnUrl}/upload/${oid}-${n}`;
    }
    return { oid, size, actions: { upload: { href: `${hub.url}/api/complete-multipart`, header } } };
  });
  exchange.json({ transfer: 'basic', objects });
}

/** Like object storage, it takes no upload of unknown length. */
export function storeObject(hub, exchange, key) {
  if (!exchange.request.headers['content-length']) return refuse(411)(exchange);
  hub.objects.set(key, exchange.body);
  exchange.response.writeHead(200, { etag: `"${digest('md5', exchange.body)}"` }).end();
}

export function completeMultipart(hub, exchange) {
  const { oid, parts } = JSON.parse(exchange.body);
  const pieces = parts.map(({ partNumber }) => hub.objects.get(`${oid}-${partNumber}`));
  if (parts.some(({ etag }, n) => etag !== `"${digest('md5', pieces[n])}"`)) return refuse(400)(exchange);
  hub.objects.set(oid, Buffer.concat(pieces));
  exchange.json({});
}

export function commit(hub, exchange, repository, branch) {
  if (exchange.body.length > hub.maxCommitBytes) return refuse(413, {}, 'Payload too large')(exchange);
  const changes = {};
  for (const { key, value } of `${exchange.body}`
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))) {
    const { path, oid, parentCommit } = value;
    if (key === 'header' && parentCommit && parentCommit !== repository.resolve(branch))
      return ERRORS.staleParent(exchange);
    if (key === 'file') changes[path] = Buffer.from(value.content, 'base64');
    if (key === 'lfsFile') {
      if (digest('sha256', hub.objects.get(oid) ?? '') !== oid) return refuse(422, {}, 'No such LFS object')(exchange);
      changes[path] = lfs(hub.objects.get(oid));
    }
    if (key === 'deletedFile') {
      if (!repository.files(branch).has(path)) return ERRORS.noEntry(repository.resolve(branch))(exchange);
      changes[path] = null;
    }
  }
  const paths = [...new Set([...repository.files(branch).keys(), ...Object.keys(changes)])];
  const problem = hasFullFolder(paths.filter((path) => changes[path] !== null))
    ? 'Too many files in a folder'
    : cardProblem(`${changes['README.md'] ?? ''}`);
  if (problem) return refuse(400, {}, problem)(exchange);
  const commitOid = repository.commit(changes, branch);
  exchange.json({ commitOid, commitUrl: `${hub.url}/datasets/${repository.id}/commit/${commitOid}`, hookOutput: '' });
}
