// Kilo CLI writes OpenCode's store, exports and stream. OpenCode's formats read them, and ask here whose they are.
import { defineAgent } from '../../decode/agent.js';
import { obj, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { locationsOf } from './locations.js';

export const kilo = defineAgent({
  agent: 'kilo',
  label: 'Kilo CLI',
  locations: (machine) => locationsOf('kilo', machine),
  formats: [],
});

const STORE_NAME = /(?:^|\/)kilo(?:-[^/]+)?\.db(?:\.\w+)?$/;
/** Kilo went from 1.0 to 7.0, to match its editor extension. */
const RELEASE = /^7\./;

/** `isKilo` is set where the store's tables or the stream's parts have shown it. */
export const isKiloSession = (header: JsonObject, file: string) =>
  header.isKilo === true || RELEASE.test(str(header.version) ?? '') || STORE_NAME.test(file);

export const isKiloPart = (part: JsonObject) =>
  part.type === 'step-finish' && ('metrics' in part || 'elapsed' in obj(part.time));
