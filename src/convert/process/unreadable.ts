import type { FileRow } from '../../dataset/file-rows.js';
import { DANGLING_LINK } from '../../inputs/discover.js';
import { fileId } from './staged-files.js';

type ListedFile = Pick<FileRow, 'source_dataset' | 'source_file' | 'status' | 'reason' | 'bytes'>;

/**
 * Tells whether a file that was not found may still be there: in a folder or an archive that could not be read, behind
 * a link to a disk that is not mounted, or in a repository that was not listed.
 */
export function unreadableAmong(found: Iterable<ListedFile>, unlisted: readonly string[]): (row: FileRow) => boolean {
  const closed = new Set<string>();
  let isAnyInputClosed = false;
  for (const { source_dataset, source_file, status, reason, bytes } of found) {
    // Under --local, the files of such a folder may have had names that do not begin with its own.
    isAnyInputClosed ||= status === 'failed' && bytes === null && !source_dataset && !source_file?.includes('/');
    if (status === 'failed') closed.add(fileId(source_dataset, source_file));
    if (status === 'failed' || reason === DANGLING_LINK)
      for (const separator of ['/', '!/']) closed.add(fileId(source_dataset, source_file + separator));
  }
  return ({ source_dataset, source_file }) => {
    const name = source_file ?? '';
    const ways = [name, ...[...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index + 1))];
    const isOutOfReach = source_dataset ? unlisted.includes(source_dataset) : isAnyInputClosed;
    return isOutOfReach || ways.some((way) => closed.has(fileId(source_dataset, way)));
  };
}
