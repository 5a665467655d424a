// Keys that are known by their prefix. secretlint's rules know the exact forms; they see one token at a time.
import { type Detector, eachMatch, matchFrom, WORD_START } from './finding.js';
import { isStandIn, looksRandom } from './plausible.js';

/** secretlint's rules, each with the prefixes that are worth showing to it. */
const RULE_PREFIXES: Record<string, string> = {
  '1password': 'ops_ey',
  anthropic: 'sk-ant-',
  aws: 'A(?:KIA|SIA|GPA|IDA|ROA|IPA|NPA|NVA)',
  databricks: 'dapi',
  docker: 'dckr_pat_',
  figma: 'figd_',
  github: 'gh[pousr]_|github_pat_',
  gitlab: 'glpat-',
  grafana: 'glc_|glsa_',
  groq: 'gsk_',
  'hashicorp-vault': 'hv[sbr]\\.',
  huggingface: 'hf_',
  linear: 'lin_api_',
  notion: 'ntn_',
  npm: 'npm_',
  openai: 'sk-',
  sendgrid: 'SG\\.',
  shopify: 'shp(?:pa|ca|at|ss)_',
  slack: 'xox[bpaors]-|xapp-',
  vercel: 'vc[piark]_',
};

/** Providers that the rule set lacks. */
const OTHER_PREFIXES: Record<string, string> = {
  age: 'AGE-SECRET-KEY-1',
  atlassian: 'ATATT3',
  cloudflare: 'cf(?:k|ut|at)_',
  digitalocean: 'do[opr]_v1_',
  doppler: 'dp\\.(?:pt|st|sa)\\.',
  google: 'AIza|GOCSPX-|ya29\\.(?:[a-z]\\.)?|1//0',
  langsmith: 'lsv2_(?:pt|sk)_',
  nvidia: 'nvapi-',
  perplexity: 'pplx-',
  pinecone: 'pcsk_',
  postman: 'PMAK-',
  pypi: 'pypi-Ag',
  replicate: 'r8_',
  sentry: 'sntry[su]_',
  stripe: '[sr]k_(?:live|test)_|whsec_',
  supabase: 'sbp_|sb_secret_',
  tailscale: 'tskey-',
  tavily: 'tvly-',
  xai: 'xai-',
};

const PROVIDERS = Object.entries({ ...RULE_PREFIXES, ...OTHER_PREFIXES }).map(([name, prefixes]) => ({
  name,
  prefix: new RegExp(`^(?:${prefixes})`),
}));
const PREFIX = new RegExp(Object.values({ ...RULE_PREFIXES, ...OTHER_PREFIXES }).join('|'), 'g');
const WINDOW = /[\w.+/=-]{19,1400}/y;
const BODY = /[\w-]*/y;
const MIN_BODY = 16;
const UNBROKEN = /[A-Za-z0-9]{24}/;

/** The length of the key with which `token` begins, or 0. */
type Rule = (token: string) => number;

interface Scanner {
  meta: { id: string };
  create(context: unknown, options: unknown): { file(source: { content: string }): void };
}

async function loadRules(): Promise<Map<string, Rule>> {
  const { rules } = await import('@secretlint/secretlint-rule-preset-recommend');
  const loaded = new Map<string, Rule>();
  for (const scanner of rules as Scanner[]) {
    const name = scanner.meta.id.replace('@secretlint/secretlint-rule-', '');
    if (!(name in RULE_PREFIXES)) continue;
    let length = 0;
    const context = {
      createTranslator: () => () => '',
      report({ range: [start, end] }: { range: [number, number] }) {
        if (start === 0) length = end;
      },
    };
    const handler = scanner.create(context, { enableIDScanRule: true });
    loaded.set(name, (content) => {
      length = 0;
      handler.file({ content });
      return length;
    });
  }
  return loaded;
}

export async function providerKeys(): Promise<Detector> {
  const rules = await loadRules();
  return (text, found) =>
    eachMatch(PREFIX, text, ({ index: start, 0: prefix }) => {
      const token = matchFrom(WORD_START, text, start) && matchFrom(WINDOW, text, start)?.[0];
      const provider = token && PROVIDERS.find((each) => each.prefix.test(token))?.name;
      if (!provider) return;
      // A key that was cut short, or is of a newer form than the rule knows, is still a key.
      const body = matchFrom(BODY, text, start + prefix.length)?.[0] ?? '';
      const loose = body.length >= MIN_BODY && (looksRandom(body, 12) || UNBROKEN.test(body)) && !isStandIn(body);
      const exact = rules.get(provider)?.(token) ?? 0;
      const bodyEnd = start + prefix.length + body.length;
      if (!exact && !loose) return bodyEnd;
      const end = Math.max(start + exact, loose ? bodyEnd : 0);
      // Many providers copied OpenAI's prefix.
      found.push({ kind: provider === 'openai' && !exact ? 'api-key' : `${provider}-key`, start, end });
      return end;
    });
}
