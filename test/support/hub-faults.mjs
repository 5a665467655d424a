// Ways for the loopback Hub to misbehave. Each is given a request's `exchange`, and answers in its place.

export const refuse =
  (status, headers = {}, error = 'Refused') =>
  ({ response }) => {
    response.writeHead(status, { 'content-type': 'application/json', 'x-request-id': 'Root=1-test', ...headers });
    response.end(JSON.stringify({ error }));
  };

const coded = (status, code, message, headers = {}) =>
  refuse(status, { ...(code && { 'x-error-code': code }), 'x-error-message': message, ...headers }, message);

export const ERRORS = {
  badToken: coded(401, null, 'Invalid credentials in Authorization header'),
  expiredToken: coded(401, null, 'OAuth token has expired'),
  anonymous: coded(401, 'RepoNotFound', 'Invalid username or password.'),
  noRepository: coded(404, 'RepoNotFound', 'Repository not found'),
  gatedAnonymous: coded(401, 'GatedRepo', 'Access to this dataset is restricted. Please log in.'),
  gated: coded(403, 'GatedRepo', 'Access to this dataset is restricted and you are not in the authorized list.'),
  disabled: coded(403, null, 'Access to this resource is disabled.'),
  forbidden: coded(403, null, 'This token has no write permission.'),
  noRevision: coded(404, 'RevisionNotFound', 'Invalid rev id'),
  noEntry: (commit) => coded(404, 'EntryNotFound', 'Entry not found', { 'x-repo-commit': commit }),
  exists: coded(409, null, 'You already created this dataset repo'),
  busy: coded(409, null, 'Cannot create repo: another conflicting operation is in progress'),
  staleParent: coded(412, null, 'A commit has happened since. Please refresh and try again.'),
};

/** `Retry-After: 0` spares a test the wait. */
export const unavailable = (status) => refuse(status, { 'retry-after': '0' });
export const rateLimit = (seconds) => refuse(429, { ratelimit: `"resolvers";r=0;t=${seconds}` });
export const retryAfter = (seconds) => refuse(429, { 'retry-after': `${seconds}` });

export function htmlOutage({ response }) {
  response.writeHead(503, { 'content-type': 'text/html', 'retry-after': '0' });
  response.end('<html><body><h1>503 Service Unavailable</h1></body></html>');
}

export function expiredSignature({ response }) {
  response.writeHead(403, { 'content-type': 'application/xml' });
  response.end('<Error><Code>AccessDenied</Code><Message>Request has expired</Message></Error>');
}

/** Does what was asked, and then loses the answer. */
export function lostReply(exchange) {
  exchange.response.writeHead = () => exchange.response;
  exchange.response.end = () => exchange.response.destroy();
  return exchange.serve();
}

/** These alter how a file's bytes are sent. */
const sending = (manner) => (exchange) => Object.assign(exchange, manner).serve();
export const cutAfter = (length) => sending({ stopAfter: length, stop: (response) => response.destroy() });
export const stallAfter = (length, stop = () => {}) => sending({ stopAfter: length, stop });
export const ignoredRange = sending({ ignoresRange: true });
export const gzipped = sending({ isGzipped: true });
export const wrongBytes = sending({ alter: (bytes) => Buffer.from(bytes).fill('x', 0, 1) });
export const extraBytes = sending({ alter: (bytes) => Buffer.concat([bytes, bytes]) });
