import { describeSystemError, messageOf, systemCode } from '../errors.js';

/** DuckDB gives the system's words and not its code, after the name of a scratch file that will be gone by then. */
const CODES = {
  'No space left on device': 'ENOSPC',
  'Disk quota exceeded': 'EDQUOT',
  'File too large': 'EFBIG',
  'Read-only file system': 'EROFS',
};

/** What went wrong, if this error of the system or of DuckDB can only have come from writing. */
export function writeFailure(error: unknown): string | null {
  const message = messageOf(error);
  for (const [words, code] of Object.entries(CODES)) {
    if (systemCode(error) === code || (message.startsWith('IO Error') && message.includes(words)))
      return describeSystemError({ code });
  }
  const call = (error as NodeJS.ErrnoException | undefined)?.syscall;
  return call === 'write' || call === 'mkdir' || call === 'copyfile' ? describeSystemError(error) : null;
}
