import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Agent, defineAgent, isDefinition } from '../../decode/agent.js';
import { badOption, messageOf } from '../../errors.js';

export function moduleUrl(module: string | URL): string {
  return module instanceof URL || module.startsWith('file:') ? `${module}` : pathToFileURL(resolve(module)).href;
}

/** Decoders are named by module, because every worker thread has to load its own copy. */
export function loadDecoders(urls: readonly string[]): Promise<Agent[]> {
  return Promise.all(
    urls.map(async (url) => {
      const refuse = (problem: string) => badOption(`Cannot use the decoder ${url}: ${problem}`);
      const module = await import(url).catch((error) => Promise.reject(refuse(messageOf(error))));
      if (!isDefinition(module.default))
        throw refuse('its default export must be { agent, detect(record), open(log) }.');
      return defineAgent(module.default);
    }),
  );
}
