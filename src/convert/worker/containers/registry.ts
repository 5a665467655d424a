import type { Store } from './container.js';
import { opencodeSqlite } from './opencode.js';
import { parquet } from './parquet.js';

const STORES: readonly Store[] = [opencodeSqlite, parquet];

export function storeFor(head: string): Store | undefined {
  return STORES.find(({ magic }) => head.startsWith(magic));
}
