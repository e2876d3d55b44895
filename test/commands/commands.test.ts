import { expect, test } from 'vitest'
import { commands } from '../../src/commands/index.ts'
import { expectPatchBetween } from '../support/patches.ts'
import { agentIn, journalOf, open, pretty } from '../support/stet.ts'
import { cases } from './cases.ts'

test.each(cases)('$name', async ({ before, run, after, refused, result }) => {
  const { folder, agent } = await open(before)
  const [source, json] = [folder.text(), folder.json()]
  const batch = typeof run === 'function' ? await run(agent.id) : run
  if (refused) {
    expect(await agent.refused(batch)).toMatchObject({ code: refused, command: expect.any(Number) })
    expect(folder.text()).toBe(source)
    return
  }
  expect((await agent.run(batch, { mode: 'preview' })).diff).not.toBe('')
  expect(folder.text()).toBe(source)
  expect(await agent.run(batch)).toMatchObject({ changed: true, ...result })
  expect(await agentIn(folder).shown()).toBe(after)
  expect(folder.text()).toBe(pretty(folder.json()))
  expectPatchBetween(journalOf(folder).at(-2).patch, json, folder.json())
})

test.each([...commands.values()])('the example for $op has valid arguments', async ({ op, example }) => {
  const { agent } = await open('Nothing that an example names.')
  const outcome = await agent.run({ op, ...example }, { mode: 'preview' }).catch((failure) => failure.error)
  expect(outcome.code).not.toBe('INVALID_ARGUMENT')
})
