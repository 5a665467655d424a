import { arrow } from './arrow.js';
import type { Container } from './container.js';
import { parquet } from './parquet.js';
import { sqlite } from './sqlite.js';

const CONTAINERS: readonly Container[] = [sqlite, parquet, arrow(false), arrow(true)];

export function containerFor(head: string): Container | undefined {
  return CONTAINERS.find(({ starts }) => starts(head));
}
