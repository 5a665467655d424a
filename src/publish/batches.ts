import type { Upload } from '../hub/commit.js';

/** The Hub advises no more, or a commit may time out. */
const MAX_FILES = 100;
/** A larger file goes to LFS. A smaller one may travel inside the commit, where base64 makes it a third larger. */
const MAX_INLINE_FILE_BYTES = 10 * 2 ** 20;
const MAX_INLINE_BYTES = 64 * 2 ** 20;

/** The files of each commit. The last is filled first, so that it holds the card and the record together. */
export function inCommits(files: readonly Upload[]): Upload[][] {
  const commits: Upload[][] = [];
  let room = 0;
  for (const file of files.toReversed()) {
    const bytes = file.bytes > MAX_INLINE_FILE_BYTES ? 0 : file.bytes;
    if (!commits[0] || commits[0].length === MAX_FILES || bytes > room) {
      commits.unshift([]);
      room = MAX_INLINE_BYTES;
    }
    commits[0]?.unshift(file);
    room -= bytes;
  }
  return commits;
}
