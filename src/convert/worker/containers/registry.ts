import type { Container } from './container.js';
import { parquet } from './parquet.js';
import { sqlite } from './sqlite.js';

const CONTAINERS: readonly Container[] = [sqlite, parquet];

export function containerFor(head: string): Container | undefined {
  return CONTAINERS.find(({ magic }) => head.startsWith(magic));
}
