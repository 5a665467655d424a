export default {
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/convert-samples.ts',
    // Worker threads cannot run TypeScript, so tests use the build. Node loads it as users would.
    server: { deps: { external: [/\/dist\//] } },
    setupFiles: 'test/support/own-home.ts',
    env: {
      // A mistyped path can be a Hub name, and no test may reach the real Hub.
      HF_ENDPOINT: 'http://127.0.0.1:9',
      TRACETAB_REDACT_KEY: 'the redaction key of the tests',
    },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
};
