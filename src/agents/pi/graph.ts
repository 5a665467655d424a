import type { Format } from '../../decode/legacy.js';
import { list, obj } from '../../decode/values.js';

/** An analysis made from a Pi session: a graph of its actions, or estimates of how reliable they were. */
export const piGraph: Format = {
  name: 'Pi graph IR',
  agent: [],
  detect: (record) =>
    'session_id' in record &&
    ((Array.isArray(record.nodes) && (Array.isArray(record.edges) || 'ir' in obj(record.nodes[0]))) ||
      'averageNodeReliability' in record ||
      'pessimisticPathEstimate' in record ||
      'validatedSuccessEstimate' in obj(list(record.rows)[0])),
  open(source) {
    source.explainSkip('Pi graph IR, which holds no conversation; convert the Pi session that it was made from');
    return { push() {}, end() {} };
  },
};
