import pMap, { pMapSkip } from 'p-map';

/** As many as `huggingface_hub` makes. */
const REQUESTS_AT_ONCE = 8;

/** Maps items in order, several at a time. After a failure no more are begun, and those under way are waited for. */
export async function inParallel<T, R>(items: readonly T[], map: (item: T) => Promise<R>): Promise<R[]> {
  const errors: unknown[] = [];
  const skip = (error: unknown): typeof pMapSkip => {
    errors.push(error);
    return pMapSkip;
  };
  const results = await pMap(items, (item) => (errors.length ? pMapSkip : map(item).catch(skip)), {
    concurrency: REQUESTS_AT_ONCE,
  });
  if (errors.length) throw errors[0];
  return results;
}
