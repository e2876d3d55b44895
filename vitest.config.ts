import { defineConfig } from 'vitest/config'

/** What `npm run test:quick` leaves out: suites that take over five seconds, or need a browser, Redis or the checker. */
const SLOW = [
  'test/{browser,e2e,server/http}/**',
  'test/**/*{corpus,property,fuzz,simulation}.test.ts',
  'test/document/foreign-schemas.test.ts',
  'test/engine/{across,several}.test.ts',
  'test/formats/conversion.test.ts',
  'test/library/{manual,providers}.test.ts',
  'test/reference.test.ts',
  'test/stores/{collab,yjs-files}.test.ts',
  'test/tools/guidance.test.ts',
]
/** It runs each command's cases on JSON and Markdown, and skips the same cases on the other stores. */
const QUICK = { exclude: SLOW, testNamePattern: /^(?!on (?:yjs|toy|hocuspocus|y-websocket) )/ }

export default defineConfig(({ mode }) => ({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/crashes.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000 } },
    pool: 'threads',
    maxWorkers: '100%',
    ...(mode === 'quick' && QUICK),
  },
}))
