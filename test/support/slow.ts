/**
 * Leaves a test or a suite to `npm run test:slow`: `test('…', SLOW, …)`. It is for faults, long histories and further
 * cases that each need conversions of their own. A feature's main test stays in `npm test`.
 */
export const SLOW = { tags: ['slow'] };
