// Secrets and personal details that are known by their shape.
import { type Detector, eachMatch, matchFrom } from './finding.js';
import { isStandIn, looksRandom } from './plausible.js';

const KEY_HEADER = /-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_PART = /(?<footer>-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)|-----BEGIN|[A-Za-z0-9+/=]{16,}/g;
const KEY_DATA = /[A-Za-z0-9+/=]+/y;
/** Room between two lines of data for line numbers, a file name, quotes or header fields. */
const MAX_GAP = 300;

/** Whether a private key's data is due on the next line. */
export function endsWithKeyHeader(line: string): boolean {
  return line.length >= 27 && matchFrom(KEY_HEADER, line, Math.max(0, line.length - 64)) !== null;
}

/** From the header to the footer or, where the output was cut off, to the last line of data. */
const privateKeys: Detector = (text, found) =>
  eachMatch(KEY_HEADER, text, ({ index: start, 0: header }) => {
    let end = 0;
    for (let at = start + header.length; ; end = at) {
      const ahead = text.slice(at, at + MAX_GAP);
      const part = matchFrom(KEY_PART, ahead, 0);
      if (part?.groups?.footer && end) end = at + part.index + part[0].length;
      if (
        !part ||
        part.groups?.footer ||
        (!end && part[0].length < 40 && !looksRandom(part[0])) ||
        part[0] === '-----BEGIN'
      )
        break;
      at += part.index;
      at += matchFrom(KEY_DATA, text, at)?.[0].length ?? 0;
    }
    if (end) found.push({ kind: 'private-key', start, end });
    return end;
  });

const KEY_FOOTER = /-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const LINES_BEFORE =
  /(?<=(?<lines>(?:[A-Za-z0-9+/]{60,76}(?:\r?\n|\\n)[\s\d→+-]{0,12}){1,200}(?:[A-Za-z0-9+/=]{1,76}(?:\r?\n|\\n)[\s\d→+-]{0,12})?))/y;

/** What `tail` leaves of a private key. */
const keyTails: Detector = (text, found) =>
  eachMatch(KEY_FOOTER, text, ({ index, 0: footer }) => {
    const end = index + footer.length;
    const lines = matchFrom(LINES_BEFORE, text, index)?.groups?.lines;
    if (lines) found.push({ kind: 'private-key', start: index - lines.length, end });
  });

const JWT_START = /eyJ/g;
const JWT_HEADER = /[\w-]*/y;
const JWT_REST = /\.[\w-]{8,}(?:\.[\w-]+){0,3}/y;

const jwts: Detector = (text, found) =>
  eachMatch(JWT_START, text, ({ index: start }) => {
    const dot = start + (matchFrom(JWT_HEADER, text, start)?.[0].length ?? 0);
    const rest = dot - start >= 12 ? matchFrom(JWT_REST, text, dot)?.[0] : undefined;
    if (!rest?.startsWith('.ey') && !rest?.includes('.', 1)) return dot;
    found.push({ kind: 'jwt', start, end: dot + rest.length });
    return dot + rest.length;
  });

const AT = /@/g;
const USER_INFO =
  /(?<=:\\?\/\\?\/(?<user>[^\s:/?#"'<>`]{0,128})(?::(?!\d+[?#/]|[$%{]?[A-Za-z_]+\}?\/|\/)(?<password>[^\s"'<>`[\]]{1,256}))?)/y;
/** Go's MySQL driver takes `user:password@tcp(host)`. */
const BEFORE_TCP = /(?<=\w:(?<password>[^\s:"'`]{1,256}))/y;
const MAX_USER_INFO = 400;
const MAILBOX = /(?<=(?<escape>[\\$]?)(?<mailbox>[\w.%+-]{1,64}))/y;
const DOMAIN = /@(?:[A-Za-z0-9-]{1,63}\.){1,8}(?:[a-z]{2,24}|[A-Z]{2,24})(?![\w(-])/y;
const NO_PERSON = /^(?:git|no-?reply)@|^(?:test|user|you|name|email|foo)@(?:example|test)\.\w+$/i;
const FILE_OR_UNIT =
  /\.(?:png|jpe?g|gif|svg|webp|[cm]?[jt]sx?|css|json|ya?ml|txt|md|patch|tgz|gz|service|socket|timer)$/;

const COMMON_ENDING = /\.(?:com|org|net|edu|gov|info|biz|dev|app)$/i;
const ATTRIBUTE = /^@(?:self|this|np|torch)\.|\.(?:data|weights?|bias|shape|grad|values|real|imag|matrix|length)$/;

/** In Python, `W@x.data` multiplies matrices. */
function isProduct(mailbox: string, domain: string): boolean {
  return (
    !COMMON_ENDING.test(domain) &&
    (ATTRIBUTE.test(domain) || (/^\w{1,2}$|\.T$/.test(mailbox) && /^@\w\.|\.\w{4,}$/.test(domain)))
  );
}

/** What stands around an `@`: credentials in a URL, or an e-mail address. */
const aroundAtSigns: Detector = (text, found) =>
  eachMatch(AT, text, ({ index: at }) => {
    const mayBeUrl = text.slice(Math.max(0, at - MAX_USER_INFO), at).includes('/');
    const pattern = text.startsWith('@tcp(', at) ? BEFORE_TCP : mayBeUrl && USER_INFO;
    const info = pattern && matchFrom(pattern, text, at)?.groups;
    if (info) {
      const { user = '', password } = info;
      const hide = (value: string, end: number) =>
        found.push({ kind: 'url-credential', start: end - value.length, end });
      if (
        password &&
        !password.endsWith('/') &&
        !password.includes('://') &&
        password !== 'x-oauth-basic' &&
        !isStandIn(password)
      )
        hide(password, at);
      if (user.length >= 16 && looksRandom(user)) hide(user, password ? at - password.length - 1 : at);
      if (!password?.includes('://')) return;
    }
    const domain = matchFrom(DOMAIN, text, at)?.[0];
    const before = domain && matchFrom(MAILBOX, text, at)?.groups;
    if (!before || before.escape === '$' || FILE_OR_UNIT.test(domain)) return;
    const written = before.mailbox ?? '';
    const mailbox = (before.escape ? written.replace(/^(?:[nrt]|u[0-9a-f]{4})/, '') : written).replace(/^[.%+-]+/, '');
    if (!mailbox || NO_PERSON.test(mailbox + domain) || isProduct(mailbox, domain)) return;
    found.push({ kind: 'email', start: at - mailbox.length, end: at + domain.length });
  });

const CARRIER = /hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/|api\.telegram\.org\/bot/g;
const CARRIED = /[\w/:-]{20,256}/y;

/** Addresses that are themselves the key. */
const webhooks: Detector = (text, found) =>
  eachMatch(CARRIER, text, ({ index, 0: host }) => {
    const start = index + host.length;
    const key = matchFrom(CARRIED, text, start)?.[0];
    if (key && looksRandom(key)) found.push({ kind: 'webhook', start, end: start + key.length });
  });

export const SHAPES: Detector[] = [privateKeys, keyTails, jwts, aroundAtSigns, webhooks];
