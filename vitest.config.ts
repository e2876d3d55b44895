import { defineConfig } from 'vitest/config'

/** What `npm run test:quick` leaves out: suites that take over five seconds, or need a browser, Redis or the checker. */
const SLOW = [
  'test/{browser,e2e,server/http}/**',
  'test/**/*{corpus,property,fuzz,simulation}.test.ts',
  'test/engine/across.test.ts',
  'test/formats/conversion.test.ts',
  'test/commands/commands.test.ts',
  'test/stores/collab.test.ts',
  'test/tools/guidance.test.ts',
]

export default defineConfig(({ mode }) => ({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: mode === 'quick' ? SLOW : [],
    setupFiles: ['test/support/crashes.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000 } },
    pool: 'threads',
    maxWorkers: '100%',
  },
}))
