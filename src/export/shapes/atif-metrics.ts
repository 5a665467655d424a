export interface EventUsage {
  input_tokens: number | null;
  cache_read_tokens: number | null;
  cache_write_tokens: number | null;
  cache_write_1h_tokens: number | null;
  output_tokens: number | null;
  reasoning_tokens: number | null;
  cost: number | null;
}

/** The fields that are known, or undefined if none is. */
export function known<T extends object>(fields: T): Partial<T> | undefined {
  const entries = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
  return entries.length ? (Object.fromEntries(entries) as Partial<T>) : undefined;
}

export function metricsOf(usage: EventUsage) {
  const { input_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens } = usage;
  return known({
    prompt_tokens: input_tokens === null ? null : input_tokens + (cache_read_tokens ?? 0) + (cache_write_tokens ?? 0),
    completion_tokens: usage.output_tokens,
    cached_tokens: cache_read_tokens,
    cost_usd: usage.cost,
    extra: known({
      cache_creation_input_tokens: cache_write_tokens,
      cache_creation: known({ ephemeral_1h_input_tokens: cache_write_1h_tokens }),
      reasoning_tokens: usage.reasoning_tokens,
    }),
  });
}

export function finalMetricsOf(usage: EventUsage, total_steps: number) {
  const { prompt_tokens, completion_tokens, cached_tokens, cost_usd } = metricsOf(usage) ?? {};
  return {
    total_prompt_tokens: prompt_tokens,
    total_completion_tokens: completion_tokens,
    total_cached_tokens: cached_tokens,
    total_cost_usd: cost_usd,
    total_steps,
  };
}
