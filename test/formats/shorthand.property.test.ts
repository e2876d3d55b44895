import fc from 'fast-check'
import { expect, test } from 'vitest'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { dice, documentFrom, schemaFrom, seeded } from '../support/arbitraries.ts'
import { agentIn, bodyOf, folderWith, nextOf } from '../support/stet.ts'

function setUp(d, folder, awkward) {
  const spec = schemaFrom(d)
  const json = documentFrom(d, spec, awkward)
  folder.write(json)
  return { json, agent: agentIn(folder, { declared: d.chance(50) ? declareSchema(spec) : undefined }) }
}

/** Shorthand escapes half a surrogate pair, so a page is always fit to send back. */
const writeBack = (agent, target, content) => agent.run({ op: 'block.replace', target, content }, { mode: 'preview' })

test('writing back what was read changes nothing, for the document and for each block', async () => {
  const folder = folderWith()
  await fc.assert(
    fc.asyncProperty(dice, fc.context(), async (d, context) => {
      const { json, agent } = setUp(d, folder, true)
      const page = await agent.read({ limit: 4_000_000 })
      context.log(`${JSON.stringify(json)}\n${page}`)
      expect((await writeBack(agent, 'doc', page)).diff).toBe('')
      const [, target] = d.pick([...page.matchAll(/^[ >]*\[#([a-z]{7})\] /gm)].filter(([, id]) => id !== 'abcdefg'))
      const block = await agent.read({ target })
      context.log(block)
      expect((await writeBack(agent, target, block)).diff).toBe('')
    }),
    seeded(400),
  )
})

test('writing it back with one word changed changes that word alone', async () => {
  const folder = folderWith()
  await fc.assert(
    fc.asyncProperty(dice, async (d) => {
      const { json, agent } = setUp(d, folder, d.chance(50))
      const texts = []
      JSON.stringify(json, (_, value) => void (value?.type === 'text' && texts.push(value)) ?? value)
      fc.pre(texts.length > 0)
      d.pick(texts).text += ' zebra '
      folder.write(json)
      const before = folder.text()
      const page = await agent.read({ limit: 4_000_000 })
      await agent.run({ op: 'block.replace', target: 'doc', content: page.replace('zebra', 'quagga') })
      expect(folder.text()).toBe(before.replace('zebra', 'quagga'))
    }),
    seeded(150),
  )
})

test('pages of any size add up to the whole, each within its limit', async () => {
  const folder = folderWith()
  await fc.assert(
    fc.asyncProperty(dice, async (d) => {
      const { agent } = setUp(d, folder, false)
      const format = d.pick(['shorthand', 'markdown', 'text'])
      const limit = d.int(200, 600)
      let joined = ''
      let cursor: string | undefined
      do {
        const page = await agent.read({ format, limit, cursor })
        expect(Buffer.byteLength(page.replace(/\n<!-- stet warning.*/, ''))).toBeLessThanOrEqual(limit)
        joined += bodyOf(page)
        cursor = nextOf(page)
      } while (cursor)
      const squeeze = (text) => text.replace(/\s/g, '')
      expect(squeeze(joined)).toBe(squeeze(bodyOf(await agent.read({ format, limit: 4_000_000 }))))
    }),
    seeded(100),
  )
})
