/**
 * Runs before every suite. Stet logs an exception that it did not expect, and tells the caller only STORE_FAILED. A
 * test could take that for a refusal, so a logged exception fails the test. One that expects it mocks `console.error`.
 */
import { afterEach, expect } from 'vitest'

const [log, crashes] = [console.error, []]
console.error = (...values) => (values[0] instanceof Error ? crashes.push(values[0].stack) : log(...values))
afterEach(() => expect(crashes.splice(0), 'Stet failed unexpectedly').toEqual([]))
