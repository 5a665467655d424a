// From a publication to the Hub. Nothing is sent before the scan has passed.

import { invalidValue, TracetabError } from '../errors.js';
import { withHub } from '../hub/client.js';
import { hubEndpoint } from '../hub/environment.js';
import { concerning } from '../hub/failure.js';
import { CARD } from '../hub/front-matter.js';
import { isRepositoryId, isUrl, parseHubName } from '../hub/name.js';
import { PERSONAL_KINDS } from '../redact/finding.js';
import type { ScanPlace } from '../scan/scan.js';
import { cardText } from './card.js';
import type { PushOptions, PushReport } from './options.js';
import { type Publication, textUpload } from './publication.js';
import { sync } from './sync.js';

const MAX_LISTED = 10;

export async function publish(content: Publication, name: string, options: PushOptions): Promise<PushReport> {
  const id = targetOf(name);
  if (options.license !== undefined && !/^[a-z\d][a-z\d.+-]*$/.test(options.license))
    throw invalidValue('license', options.license, "the Hub's id of a licence, such as apache-2.0, cc-by-4.0 or other");
  const publication = { ...content, license: options.license };
  const url = `${hubEndpoint()}/datasets/${id}`;
  if (options.dryRun) {
    await checkForSecrets(publication, options);
    const card = cardText(id, publication);
    const uploaded = [...publication.files, textUpload(CARD, card)].map(({ path, bytes }) => ({ path, bytes }));
    return { url, commit: null, private: !options.public, uploaded, deleted: [], card };
  }
  // The client is opened first, so that a missing token is told before a long scan.
  return withHub(
    options,
    async (hub) => {
      await checkForSecrets(publication, options);
      return { url, ...(await sync(hub, id, publication, options)) };
    },
    'write',
  ).catch(concerning(`Cannot push to ${id}`));
}

function targetOf(name: string): string {
  const parsed = isUrl(name) ? parseHubName(name) : null;
  const id = parsed?.revision === 'main' && !parsed.path ? parsed.id : name;
  if (isRepositoryId(id)) return id;
  const rule = 'each of letters, digits, "-", "_" and "."';
  throw invalidValue('repository', name, `owner/name, ${rule}`);
}

async function checkForSecrets(publication: Publication, options: PushOptions): Promise<void> {
  options.onNotice?.('Scanning for secrets.');
  const reports = await publication.scan({ secrets: options.secrets ?? [], limit: 3, signal: options.signal });
  const total = (key: 'secrets' | 'personal') => reports.reduce((sum, report) => sum + report[key], 0);
  const [secrets, personal] = [total('secrets'), total('personal')];
  const stopsOnPersonal = options.public === true && personal > 0;
  const found = [
    ...(secrets ? [`${secrets} possible ${secrets === 1 ? 'secret' : 'secrets'}`] : []),
    ...(stopsOnPersonal ? [`${personal} personal ${personal === 1 ? 'detail' : 'details'}`] : []),
  ].join(' and ');
  if (found && !options.allowSecrets) {
    const places = reports
      .flatMap((report) => report.places)
      .filter(({ kind }) => stopsOnPersonal || !PERSONAL_KINDS.has(kind));
    const advice =
      'Convert or export again with --redact. "tracetab scan" lists every place, and --allow-secrets pushes all the same.';
    throw new TracetabError(
      'SECRETS_FOUND',
      [`Nothing was pushed: the scan found ${found}.`, ...places.slice(0, MAX_LISTED).map(describePlace), advice].join(
        '\n',
      ),
    );
  }
  if (found) options.onNotice?.(`The scan found ${found}. Going on, as asked.`);
  if (personal && !stopsOnPersonal) {
    options.onNotice?.(`E-mail addresses and user names in the data: ${personal}. --redact hides them.`);
  }
}

function describePlace({ kind, column, session_id, seq, file, line }: ScanPlace): string {
  const place = [column, session_id, seq !== null && `#${seq}`, file && (line === null ? file : `${file}:${line}`)];
  return `  ${kind} in ${place.filter(Boolean).join(' ')}`;
}
