import { expect, test } from 'vitest';
import { overlapping, within } from '../../dist/analysis/period.js';
import { periodOf } from '../../dist/period.js';
import { useSamples } from '../support/datasets';

const samples = useSamples();

const TIMES = `(VALUES
  (1, TIMESTAMPTZ '2026-02-28 23:59:59Z'), (2, '2026-03-01 00:00:00Z'), (3, '2026-03-02 23:59:59Z'),
  (4, '2026-03-03 00:00:00Z'), (5, NULL)
) times(id, timestamp)`;

const kept = (condition) =>
  samples.column(`SELECT id FROM ${TIMES}, (SELECT 'undated' AS session_id) WHERE ${condition} ORDER BY id`);

test.each([
  [{}, [1, 2, 3, 4, 5]],
  [{ since: '2026-03-01' }, [2, 3, 4]],
  [{ until: '2026-03-02' }, [1, 2, 3]],
  [{ since: new Date('2026-03-01'), until: '2026-03-03T01:00+01:00' }, [2, 3]],
])('%o keeps %o', async (options, ids) => {
  expect(await kept(within(periodOf(options)))).toEqual(ids);
});

test('a span counts if any of it lies in the period', async () => {
  const period = periodOf({ since: '2026-03-01', until: '2026-03-01' });
  expect(await kept(overlapping(period, 'timestamp', 'timestamp + INTERVAL 1 HOUR'))).toEqual([1, 2]);
});

test.each([{ since: "2026-03-01'" }, { since: '2026-03-02', until: '2026-03-01' }])(
  '%o is refused',
  async (options) => {
    expect(() => periodOf(options)).toThrow(expect.objectContaining({ code: 'INVALID_OPTION' }));
  },
);
