import type { JsonObject } from '../read/json.js';
import type { Event, ServiceTier } from './event.js';
import { str } from './values.js';

const STANDARD = new Set(['default', 'on_demand', 'standard_only']);

/** A provider's word for a tier. One that is new to us is kept, so that it is not priced as the standard one. */
export function serviceTier(value: unknown): ServiceTier | null {
  const name = str(value)?.toLowerCase();
  // `auto` leaves the choice to the provider, and does not say what it chose.
  if (!name || name === 'auto') return null;
  return STANDARD.has(name) ? 'standard' : name;
}

export type Service = Pick<Event, 'service_tier' | 'inference_region'>;

/** How a request was served, from the API's usage object. Anthropic's fast mode is a `speed` within the standard tier. */
export function serviceOf(usage: JsonObject): Service {
  const [speed, region] = [serviceTier(usage.speed), str(usage.inference_geo)?.toLowerCase()];
  return {
    service_tier: speed && speed !== 'standard' ? speed : (serviceTier(usage.service_tier) ?? speed),
    inference_region: region && region !== 'not_available' ? region : null,
  };
}
