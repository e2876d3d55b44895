import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { modelServer, swap } from '../support/models.ts'
import { PROJECT } from '../support/stet.ts'

test('the evaluation passes a task that is done, and none that is not', async () => {
  const change = (document) => ({ calls: [['doc_execute', { document, commands: [swap('at six', 'at seven')] }]] })
  const { baseUrl } = await modelServer('openai', change('nothing.md'), change('guide/ferry.md'))
  const run = async (...flags) =>
    (
      await promisify(execFile)(
        process.execPath,
        ['test/eval/run.js', '--model', 'm', '--base-url', baseUrl, ...flags],
        { cwd: PROJECT },
      )
    ).stdout
  expect(await run()).toMatch(/^Tasks passed: 1 of 60\nRight at the first call: 0 of 60\nCalls: 2\nTokens: \d{6}\n$/)
  expect(await run('--fresh')).toMatch(/^Tasks passed: 0 of 20/)
})
