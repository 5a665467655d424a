export default {
  test: {
    include: ['test/**/*.test.ts'],
    tags: [{ name: 'slow', description: 'Left to `npm run test:slow`.', timeout: 600_000 }],
    globalSetup: 'test/support/convert-samples.ts',
    setupFiles: 'test/support/before-each-file.ts',
    // Worker threads cannot run TypeScript, so tests use the build. Node loads it as users would.
    server: { deps: { external: [/\/dist\//] } },
    // One process for each core, which loads DuckDB and the build once and then runs file after file.
    pool: 'forks',
    maxWorkers: '100%',
    isolate: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
};
