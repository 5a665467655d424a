// Passwords that are known by their place in a command or a call.
import { type Detector, eachMatch, matchFrom } from './finding.js';
import { isSecret } from './secret-values.js';

const raw = String.raw;

/** The rest of one command, up to a flag. */
const FLAGS = raw`(?:(?:[^\n|;&]|\\\n){0,200}? )?`;
const WORD = raw`(?:(?<=')[^'\n]{4,256}(?=')|(?<=")[^"\n\\]{4,256}(?=\\?")|[^\s"'\x60\\]{4,256})`;
/** A word of a command line. Each pattern ends with its value. */
const VALUE = raw`(?:\\?["'])?(?<value>(?!-)${WORD})`;
const LITERAL = raw`b?\\?["'](?<value>[^"'\n\\]{4,256})(?=\\?["'])`;
const ARGUMENT = raw`(?:\\?["'][^"'\n]{0,200}["']|[\w.]{1,40}|\{[^{}\n]{0,200}\}), ?`;

/** The words that begin a command or a call, and what follows them. */
const PLACES: [words: string, rest: string][] = [
  ['curl', raw` (?:(?:[^\n]|\\\n){0,200}? )?(?:-[a-z]{0,3}u ?|--(?:proxy-)?user[ =])["']?[\w.@+-]{1,64}:${VALUE}`],
  ['curl', raw` (?:(?:[^\n]|\\\n){0,200}? )?-u ?["']?(?<value>[\w-]{16,256})(?=:["'\s])`],
  ['sshpass', ` -p ?${VALUE}`],
  ['mysql|mariadb|7z', raw`[\w-]{0,6} ${FLAGS}-p${VALUE}`],
  ['mongo|(?:docker|podman|az|oc|cf|registry) login', raw`[a-z]{0,7} ${FLAGS}-p ${VALUE}`],
  ['redis-cli', ` ${FLAGS}-a ${VALUE}`],
  ['sqlcmd|zip|mosquitto_[ps]ub|ipmitool', ` ${FLAGS}-P ${VALUE}`],
  ['ldap(?:search|add|modify|whoami)', ` ${FLAGS}-w ${VALUE}`],
  ['smbclient', raw` ${FLAGS}-U ?["']?[\w.\\-]{1,64}%${VALUE}`],
  ['htpasswd', raw` -[A-Za-z]{0,3}b[A-Za-z]{0,3} (?:[./]\S{1,200} )?[\w.-]{1,64} ${VALUE}`],
  ['-pass', `(?:in|out|word)? pass:${VALUE}`],
  ['ConvertTo-SecureString', ` (?:-String )?${LITERAL}`],
  ['IDENTIFIED|identified', raw` (?:(?:WITH|with) \w{1,40} )?(?:BY|by(?= ')) ${LITERAL}`],
  [
    '[Cc]red(?:ential)?s|[Ll]ogin',
    raw`(?: are| is|:| with) [\w.@-]{2,64}(?::| ?/ ?)(?<value>(?=[^\s/]{0,64}[\d!@#$%])[A-Za-z][^\s/"'\x60\\]{4,64}[^\s/"'\x60\\.,)])(?![\w/])`,
  ],
  [raw`Fernet\(|bcrypt\.hash`, raw`(?:\w{0,4}\()?${LITERAL}`],
  ['wandb login', raw` (?<value>[\w-]{32,256})`],
  ['PASSWORD', ` ${LITERAL}`],
  ['echo', raw` (?:-n )?${VALUE}(?=\\?["']? ?\| ?(?:sudo -S|[^\n|]{0,200}--(?:password-stdin|with-token)))`],
  ['echo', raw` ["']?\w{1,32}:${VALUE}(?=["']? ?\| ?(?:sudo )?chpasswd)`],
  [raw`auth ?= ?\(|(?:Basic|Digest)Auth\(|basic_?[aA]uth\(|Credentials?\(|\.login\(|createHmac\(`, ARGUMENT + LITERAL],
  [raw`getConnection\(|mysqli(?:_connect)?\(|PDO\(`, ARGUMENT + ARGUMENT + LITERAL],
  [raw`jwt\.(?:sign|verify|encode|decode)\(`, `${ARGUMENT}(?:key=)?${LITERAL}`],
];

const START = new RegExp(PLACES.map(([words]) => words).join('|'), 'g');
const PATTERNS = PLACES.map(([words, rest]) => new RegExp(`(?:${words})${rest}`, 'y'));

export const passwordArguments: Detector = (text, found) =>
  eachMatch(START, text, ({ index }) => {
    for (const pattern of PATTERNS) {
      const match = matchFrom(pattern, text, index);
      const value = match?.groups?.value;
      if (!value || !isSecret({ kind: 'password', needs: 'nothing' }, value)) continue;
      const end = index + match[0].length;
      found.push({ kind: 'password', start: end - value.length, end });
    }
  });
