/** As many as `huggingface_hub` makes. */
const REQUESTS_AT_ONCE = 8;

/** Maps items in order, several at a time. After a failure no more are begun, and those under way are waited for. */
export async function inParallel<T, R>(items: readonly T[], map: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const errors: unknown[] = [];
  const queue = items.entries();
  async function work(): Promise<void> {
    for (const [index, item] of queue) {
      if (errors.length) return;
      results[index] = await map(item);
    }
  }
  await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, () => work().catch((error) => errors.push(error))));
  if (errors.length) throw errors[0];
  return results;
}
