// Prices as a table that the resolve step joins to events.
import type { DuckDBConnection } from '@duckdb/node-api';
import type { PriceList } from '../../dataset/price-list.js';
import { TableLoader } from '../../duckdb/table-loader.js';
import { LATEST } from './listings.js';
import { type Rates, tariffOf, type Use } from './tariffs.js';

const RATES = {
  model: 'VARCHAR',
  provider: 'VARCHAR',
  service_tier: 'VARCHAR',
  inference_region: 'VARCHAR',
  slot: 'BIGINT',
  min_prompt: 'BIGINT',
  max_prompt: 'BIGINT',
  input_rate: 'DOUBLE',
  cache_read_rate: 'DOUBLE',
  cache_write_rate: 'DOUBLE',
  cache_write_1h_rate: 'DOUBLE',
  output_rate: 'DOUBLE',
  reasoning_rate: 'DOUBLE',
} as const;

const USES = `
  SELECT e.model, e.provider, e.service_tier, e.inference_region,
    list(DISTINCT price_slot(coalesce(e.timestamp, s.created_at))::DOUBLE) AS slots
  FROM staged_events e JOIN named s USING (key)
  WHERE e.model IS NOT NULL AND coalesce(e.input_tokens, e.output_tokens) IS NOT NULL
  GROUP BY ALL`;

export async function createRates(connection: DuckDBConnection, own: PriceList | null): Promise<void> {
  const uses = (await connection.runAndReadAll(USES)).getRowObjectsJS() as unknown as (Use & { slots: number[] })[];
  const rates = await TableLoader.create(connection, 'rates', RATES);
  for (const { slots, ...use } of uses) {
    const tariff = tariffOf(use, own);
    if (!tariff) continue;
    for (const slot of slots) {
      for (const band of bandsOf(tariff(slot < 0 ? LATEST : new Date(slot)))) rates.addRow({ ...use, slot, ...band });
    }
  }
  rates.close();
}

/** One row for each range of prompt sizes that has its own rates. */
function bandsOf(rates: Rates) {
  const bounds = [0, ...new Set(rates.steps.map((step) => step + 1))].sort((a, b) => a - b);
  return bounds.map((min_prompt, index) => ({
    min_prompt,
    max_prompt: (bounds[index + 1] ?? Number.MAX_SAFE_INTEGER) - 1,
    input_rate: rates.of('input', min_prompt),
    cache_read_rate: rates.of('cache_read', min_prompt),
    cache_write_rate: rates.of('cache_write', min_prompt),
    cache_write_1h_rate: rates.of('cache_write_1h', min_prompt),
    output_rate: rates.of('output', min_prompt),
    reasoning_rate: rates.of('reasoning', min_prompt),
  }));
}
