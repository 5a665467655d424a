import type { Container } from './container.js';
import { opencodeSqlite } from './opencode.js';
import { parquet } from './parquet.js';

const CONTAINERS: readonly Container[] = [opencodeSqlite, parquet];

export function containerFor(head: string): Container | undefined {
  return CONTAINERS.find(({ magic }) => head.startsWith(magic));
}
