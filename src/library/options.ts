// The options that only the library has.
import type { AnalysisOptions } from '../analysis/options.js';
import type { BadLine } from '../decode/file-report.js';
import type { CustomDecoder } from './custom-decoder.js';

export interface QueryOptions {
  signal?: AbortSignal | undefined;
}

export interface AggregateOptions<Dimension> extends AnalysisOptions {
  groupBy?: Dimension | readonly Dimension[] | undefined;
  /** An IANA name, for `day`, `week` and `month`. The default is UTC. */
  timeZone?: string | undefined;
}

export interface ReadEventsOptions {
  /** The file's name, for messages and for logs that keep their id there. */
  name?: string | undefined;
  /** Makes a bad line fatal. */
  strict?: boolean | undefined;
  /** Decoders to ask before the built-in ones. */
  decoder?: CustomDecoder | readonly CustomDecoder[] | undefined;
  onBadLine?: ((bad: BadLine) => void) | undefined;
  signal?: AbortSignal | undefined;
}
