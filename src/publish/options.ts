import type { HubOptions } from '../hub/environment.js';

export interface PushOptions extends HubOptions {
  /** Create the repository as public, or push to one that is. */
  public?: boolean | undefined;
  /** The licence to state in the card, as the Hub names it, such as `cc-by-4.0`. */
  license?: string | undefined;
  /** Strings of your own for the scan to look for. */
  secrets?: string[] | undefined;
  /** Go on even if the scan finds secrets or, with `public`, personal data. */
  allowSecrets?: boolean | undefined;
  /** Replace files that tracetab did not push. */
  overwrite?: boolean | undefined;
  /** Scan and write the card, without contacting the Hub. */
  dryRun?: boolean | undefined;
}

export interface PushReport {
  url: string;
  /** Null after a dry run. */
  commit: string | null;
  private: boolean;
  /** What was sent, or would be. Files that the Hub already had are left out. */
  uploaded: { path: string; bytes: number }[];
  deleted: string[];
  card: string;
}
