export type ErrorCode =
  | 'INVALID_OPTION'
  | 'INPUT_NOT_FOUND'
  | 'NO_SESSIONS'
  | 'BAD_INPUT'
  | 'OUTPUT_EXISTS'
  | 'OUTPUT_FAILED'
  | 'BAD_DATASET'
  | 'QUERY_FAILED'
  | 'CONVERSION_FAILED'
  | 'HUB_DENIED'
  | 'HUB_FAILED'
  | 'REQUEST_FAILED'
  | 'SECRETS_FOUND'
  | 'CLOSED'
  | 'ABORTED';

/** Every failure that tracetab reports. Branch on `code`; `message` is for people and may be reworded. */
export class TracetabError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    // Code written for other cancellable APIs recognizes an abort by this name.
    this.name = code === 'ABORTED' ? 'AbortError' : 'TracetabError';
  }
}

export function abortError(signal?: AbortSignal): TracetabError {
  return new TracetabError('ABORTED', 'The operation was aborted.', { cause: signal?.reason });
}

export function throwIfAborted(signal?: AbortSignal): void {
  if (signal?.aborted) throw abortError(signal);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node.js system error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Whether the operating system refused. Node's own codes, such as `ERR_OUT_OF_RANGE`, do not count. */
export function isSystemError(error: unknown): boolean {
  return /^E[A-Z]+$/.test(systemCode(error) ?? '');
}

const SYSTEM_ERRORS: Record<string, string> = {
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  ENOENT: 'no such file or folder',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'a file would be larger than is allowed',
  EIO: 'the device reported an input/output error',
  EROFS: 'the file system is read-only',
  ENOTDIR: 'a part of the path is a file, not a folder',
  EISDIR: 'it is a folder',
};

export function describeSystemError(error: unknown): string {
  return SYSTEM_ERRORS[systemCode(error) ?? ''] ?? messageOf(error);
}

/** For a system error, one that says `what` could not be read and why. Any other error is given back as it is. */
export function readFailure(what: string, error: unknown): unknown {
  if (error instanceof TracetabError || !systemCode(error)) return error;
  const code = systemCode(error) === 'ENOENT' ? 'INPUT_NOT_FOUND' : 'BAD_INPUT';
  return new TracetabError(code, `Cannot read ${what}: ${describeSystemError(error)}.`, { cause: error });
}

export const DATASET_REPAIR = 'Copy it again, or convert the logs into another folder.';

export function damagedDataset(folder: string, problem: string, cause?: unknown): TracetabError {
  return new TracetabError('BAD_DATASET', `${folder} is incomplete or damaged: ${problem}. ${DATASET_REPAIR}`, {
    cause,
  });
}

export function badOption(message: string, options?: ErrorOptions): TracetabError {
  return new TracetabError('INVALID_OPTION', message, options);
}

export function invalidValue(name: string, value: unknown, expected: string): TracetabError {
  return badOption(`Invalid ${name} "${value}": expected ${expected}.`);
}
