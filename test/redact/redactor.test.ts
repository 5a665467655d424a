import { createHmac } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readSecretsFile } from '../../dist/redact/own-secrets.js';
import { createRedactor } from '../../dist/redact/redactor.js';
import { tempFolder } from '../support/files';
import { SLOW } from '../support/slow';
import { KEY_LINES, KEYS, noise, PASSWORD, urlWith } from './fakes';

const redactor = await createRedactor();
const found = (text, using = redactor) => using.find(text).map(({ start, end }) => text.slice(start, end));
const TOKEN = noise(28);

describe.each(Object.entries(KEYS))('%s', (kind, key) => {
  test('is found whole, whatever stands around it', () => {
    expect(redactor.find(key)).toEqual([{ kind, start: 0, end: key.length }]);
    for (const around of ['use _.', '"_"', 'A=_\n', 'x\\n_\\n', '用_吧', '/tmp/_/x', 'q%3D_&', '\x1b[1m_\x1b[0m']) {
      expect(found(around.replace('_', key)), around).toEqual([key]);
    }
  });
});

test('a key that was cut short is still found', () => {
  const half = KEYS['anthropic-key'].slice(0, 40);
  expect(found(`${half}… (truncated)`)).toEqual([half]);
});

test.each([
  ['a file', KEY_LINES.join('\n')],
  ['a string literal', KEY_LINES.join('\\n')],
  ['one line', KEY_LINES.join(' ')],
  ['a numbered listing', KEY_LINES.map((line, index) => (index ? `    ${index + 1}→${line}` : line)).join('\n')],
  ['a diff', KEY_LINES.join('\n+')],
  ['a removal', KEY_LINES.join('\n-')],
  ['the output of grep', KEY_LINES.join('\nkeys/id.pem-12-')],
  [
    'an encrypted file',
    KEY_LINES.toSpliced(1, 0, 'Proc-Type: 4,ENCRYPTED', 'DEK-Info: AES-128-CBC,0A', '').join('\r\n'),
  ],
  ['output that was cut off', KEY_LINES.slice(0, 3).join('\n')],
])('a private key in %s', (_, key) => expect(found(`before\n${key}\n(and after)`)).toEqual([key]));

test.each([
  ['password=_', PASSWORD],
  ['my password is _.', PASSWORD],
  ['DB_PASSWORD=_ ./run', 'swordfish'],
  ['  password: _\n', 'swordfish'],
  ['log in with password=_ please', 'supersecret'],
  ['Server=db;Pwd=_;', PASSWORD],
  ['password = "_"', 'correct horse battery'],
  ["{ clientSecret: '_' }", 'swordfish'],
  ['password: str = "_"', PASSWORD],
  ['{\\"password\\": \\"_\\"}', PASSWORD],
  ['**Password:** _', PASSWORD],
  ['<password>_</password>', PASSWORD],
  ['login --password _ --yes', PASSWORD],
  ['curl -s -u admin:_ localhost', PASSWORD],
  ['mysql -u root -p_ shop', PASSWORD],
  ['/cb?access_token=_&state=1', TOKEN],
  ['the token _ works', TOKEN],
  ['Authorization: Bearer _', TOKEN],
  ['-H "Authorization: Basic _"', `${TOKEN}==`],
  ['Cookie: _\n', `a=1; sid=${TOKEN}`],
  ['aws_secret_access_key = _', `${noise(13)}/${noise(26)}`],
  ['MISTRAL_KEY=_', TOKEN],
  ['x-api-key: _', '0b6c3f1e-58a2-4d97-b1c4-7e9f20d3a865'],
  ['数据库密码是_，别外传', 'swordfish'],
  ['口令：_。', PASSWORD],
  ['密钥 _', TOKEN],
  ['密码_', 'abc12345'],
  [urlWith('app:_'), 'p@ss-w0rd'],
  [urlWith(':_'), PASSWORD],
  [urlWith('_:x-oauth-basic'), TOKEN],
  [['https://hooks.slack', 'com/services/_'].join('.'), `T01AB/B02CD/${TOKEN}`],
  ['Author: A <_>', 'first.last+tag@mail.corp.co.uk'],
  ['one\\n_', 'ada@example.com'],
  ['https://site.org?to=_', 'ada@corp.io'],
  ['cd /home/_/code', 'ada.l'],
  ['PWD=/Users/_/code', 'ada'],
  ['<cwd>/Users/_/code</cwd>', 'ada'],
  ['-/home/_/code', 'ada'],
  ['file:///Users/_', 'zoë'],
  ['C:\\Users\\_\\code', 'Ada King'],
  ['"c:\\\\users\\\\_\\\\code"', 'ada'],
  ['/mnt/c/Users/_/code', 'ada'],
  ['projects/-Users-_-code/a.jsonl', 'ada'],
  ['projects/C--Users-_-code/a.jsonl', 'ada'],
  ['sessions/--home-_-code--/a.jsonl', 'ada'],
  ['%2Fhome%2F_%2Fcode', 'ada'],
])('%s', (around, value) => {
  const at = around.lastIndexOf('_');
  const [before, after] = [around.slice(0, at), around.slice(at + 1)];
  const text = before + value + after;
  expect(found(text)).toEqual([value]);
  expect(redactor.text(text).replace(/\[[A-Z]+_[0-9a-f]{12}\]/, '_')).toBe(around);
});

test.each([
  'commit 9fceb02d0ae598e95dc970b74767f19372d61af8',
  '* fix-auth 1a2b3c4d5e Refresh the token 9fceb02d0ae598e95dc970b74767f19372d61af8',
  'session 0b6c3f1e-58a2-4d97-b1c4-7e9f20d3a865, call toolu_01A09q90qw90lq917835lq9',
  'CACHE_KEY=0b6c3f1e-58a2-4d97-b1c4-7e9f20d3a865',
  'interface Login { password: string; token?: Token }',
  'const token = await getToken(user1);',
  'connect(password=password, token=self.token2, secret=hidden_value)',
  'password = os.environ["DB_PASSWORD"]',
  'apiKey: process.env.OPENAI_API_KEY,',
  'if (password === "") throw new Error("password: " + reason + "!");',
  'API_KEY=$API_KEY TOKEN=$(cat file) PASSWORD=<password> SECRET=your-secret-here KEY=****',
  'OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx',
  'export ANTHROPIC_API_KEY=sk-ant-... MAIL="$login@corp.io"',
  'max_tokens: 100000, input_tokens=123456, eos_token = "endoftext1"',
  '"js-tokens": "^4.0.0", "registry-auth-token": "15.10.12"',
  'password: the one that you chose. The password is incorrect.',
  "label = { password: 'Enter your password' }",
  'pair = "%s:%s"; user_pass = \'%s:%s\'',
  'task-management-system-overview hf_hub_download_with_retry npm_config_cache_folder',
  'git@github.com:a/b.git pkg@1.2.3 @scope/pkg logo@2x.png getty@tty1.service test@test.com',
  'src/pages/home/Header /home/user/app /Users/Shared /home/index.html https://api.site.org/users/42',
  `${urlWith('app:$PASSWORD', 'db/app')} PWD=/tmp/aB3dE9xk`,
  `if (line === '${KEY_LINES[0]}') return parseKeyFromTheFollowingLines(rest);`,
  '请输入密码，密码不能为空',
])('leaves %s', (text) => expect(found(text)).toEqual([]));

test('a value has one placeholder, whichever rule finds it and on every run', async () => {
  const other = await createRedactor({ secrets: [PASSWORD] });
  const placeholder = other.text(PASSWORD);
  expect(redactor.text(`password=${PASSWORD} ${urlWith(`a:${PASSWORD}`)}`)).toBe(
    `password=${placeholder} ${urlWith(`a:${placeholder}`)}`,
  );
  const digest = createHmac('sha256', `${process.env.TRACETAB_REDACT_KEY}`).update('placeholder:alice').digest('hex');
  expect(redactor.text('/home/alice')).toBe(`/home/[USER_${digest.slice(0, 12)}]`);
  expect(redactor.text('/home/alicia')).not.toBe(redactor.text('/home/alice'));
});

test('a program that changes its key gets the placeholders of the new key', () => {
  onTestFinished(() => vi.unstubAllEnvs());
  for (const key of ['one key', 'another key']) {
    vi.stubEnv('TRACETAB_REDACT_KEY', key);
    const digest = createHmac('sha256', key).update('placeholder:alice').digest('hex');
    expect(redactor.text('/home/alice')).toBe(`/home/[USER_${digest.slice(0, 12)}]`);
  }
});

test('own strings are found as written, escaped and overlapping, and never inside a placeholder', async () => {
  const own = await createRedactor({ secrets: ['a.c "é"', 'north star', 'star gate', 'SECRET'] });
  expect(found('abc "é", a.c "é", a.c \\"\\u00e9\\", north%20star, north star gate', own)).toEqual([
    'a.c "é"',
    'a.c \\"\\u00e9\\"',
    'north%20star',
    'north star gate',
  ]);
  expect(own.text('north star')).toMatch(/^\[SECRET_[0-9a-f]{12}\]$/);
});

describe('JSON', () => {
  test('is read through its escapes, keys included', () => {
    const key = KEYS['github-key'];
    const redacted = redactor.json(`{"a": "x\\n\\u0067${key.slice(1)}", "\\/home\\/ada\\/f": 1}`);
    expect(JSON.parse(redacted)).toEqual({ a: `x\n${redactor.text(key)}`, [redactor.text('/home/ada/f')]: 1 });
  });

  test('has secrets under telling keys, also numbers and in lists', () => {
    const value = {
      password: 'swordfish',
      pin_passcode: 480213,
      apiKeys: [{ id: 'first' }, 'swordfish'],
      next: 'plain',
    };
    const hidden = expect.stringMatching(/^\[SECRET_/);
    expect(JSON.parse(redactor.json(JSON.stringify(value)))).toEqual({
      password: hidden,
      pin_passcode: hidden,
      apiKeys: [{ id: 'first' }, hidden],
      next: 'plain',
    });
  });

  test('has a private key hidden in the lines of a patch', () => {
    const lines = [...KEY_LINES, 'after'].map((line) => `+${line}`);
    const hidden = expect.stringMatching(/^\[SECRET_/);
    expect(JSON.parse(redactor.json(JSON.stringify(lines)))).toEqual(lines.toSpliced(1, 3, hidden, hidden, hidden));
  });

  test('keeps the bytes of all else', () => {
    const json = '{ "n": 12345678901234567890, "s": "\\u00e9", "password": {"type": "string"}, "token": "word" }';
    expect(redactor.json(json)).toBe(json);
  });

  test('that does not parse is redacted as text', () => {
    expect(redactor.json(`[x] password=${PASSWORD}`)).not.toContain(PASSWORD);
  });
});

test('on any mix of pieces, JSON parses and a second redaction changes nothing', async () => {
  const own = await createRedactor({ secrets: ['acme', '12'] });
  const piece = fc.constantFrom(
    ...[...Object.values(KEYS), ...KEY_LINES, PASSWORD, TOKEN, 'password', 'token', '密码', 'Bearer ', 'acme', '12'],
    ...['/home/', 'ada', 'a@corp.io', 'x://', '-Users-', ...'=:@/ \n"\'\\[].-'],
  );
  const text = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));
  const property = fc.property(text, text, (a, b) => {
    const once = own.text(a);
    expect(own.find(once)).toEqual([]);
    const json = own.json(JSON.stringify({ [a]: [b, 3120] }));
    expect(Object.values(JSON.parse(json))[0]).toHaveLength(2);
    expect(own.json(json)).toBe(json);
  });
  fc.assert(property, { seed: 5, numRuns: 3000 });
});

// Quadratic time would take hours here.
test.each([
  'token=',
  'password ',
  'pass: "',
  'token\n',
  'key,',
  'a://a:',
  `${noise(64)}\n${KEY_LINES[4]}`,
  'token=a&b=',
  'password="',
  'sk-',
  'eyJ',
  'a@',
  'a:@',
  '/home/',
  `${KEY_LINES[0]}\n`,
  'curl ',
])('finds a key after half a megabyte of %j', SLOW, (unit) => {
  const key = KEYS['github-key'];
  expect(redactor.text(`${unit.repeat(500_000 / unit.length)}\n\n(${key})`)).not.toContain(key);
});

test('a secrets file has one string a line, and its faults are named', async () => {
  const path = join(tempFolder(), 'secrets.txt');
  await expect(readSecretsFile(path)).rejects.toThrow(`${path}: no such file`);
  writeFileSync(path, '\uFEFFone two\r\n\n # three \n');
  expect(await readSecretsFile(path)).toEqual(['one two', '# three']);
  writeFileSync(path, '\uFEFFone two\rtrês\r', 'utf16le');
  expect(await readSecretsFile(path)).toEqual(['one two', 'três']);
  writeFileSync(path, 'one\nx\n');
  await expect(readSecretsFile(path)).rejects.toThrow(`${path}:2: one character is too short`);
  writeFileSync(path, 'one', 'utf16le');
  await expect(readSecretsFile(path)).rejects.toThrow('not UTF-8');
});
