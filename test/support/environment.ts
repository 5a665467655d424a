import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';

/** Variables that lead to this machine's logs, settings, tokens or network. */
const LEADS_OUTSIDE =
  /^(?:XDG_|HF_|HUGGING|TRANSFORMERS_|TRACETAB_|NODE_EXTRA_CA_CERTS)|APPDATA$|_(?:HOME|DIR|ROOT|DB|PROXY)$/i;

/** What every run of the product is given: a new home folder inside `root`, and no Hub. */
export function ownSettings(root) {
  const home = mkdtempSync(join(root, 'home-'));
  return {
    HOME: home,
    USERPROFILE: home,
    // A mistyped path can be a Hub name, and no test may reach the real Hub.
    HF_ENDPOINT: 'http://127.0.0.1:9',
    TRACETAB_REDACT_KEY: 'the redaction key of the tests',
  };
}

/** Cuts this process, and those that it starts, off from the real home folder. */
export function leaveHome(root) {
  for (const name of Object.keys(process.env)) if (LEADS_OUTSIDE.test(name)) delete process.env[name];
  Object.assign(process.env, ownSettings(root));
}
