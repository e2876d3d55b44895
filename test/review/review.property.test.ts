import { rmSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { commandFrom, dice, documentFrom, idsIn, schemaFrom, seeded, sourceFrom } from '../support/arbitraries.ts'
import { attempt } from '../support/attempt.ts'
import { doc, li, node, p, ul } from '../support/build.ts'
import { canonical } from '../support/patches.ts'
import { agentIn, folderWith, withoutIds } from '../support/stet.ts'

/** New nodes get random ids in some families. */
const meaningOf = (folder) =>
  canonical(JSON.parse(JSON.stringify(folder.json()).replace(/"localId":"[\da-f-]{36}"/g, '"localId":"new"')))

test('suggest and accept equals apply, suggest and reject changes nothing, and undo restores every byte', async () => {
  const folder = folderWith()
  let checked = 0
  await fc.assert(
    fc.asyncProperty(dice, fc.context(), async (d, context) => {
      const spec = schemaFrom(d)
      const options = { declared: d.chance(50) ? declareSchema(spec) : undefined }
      const source = sourceFrom(d, documentFrom(d, spec))
      for (const name of ['.stet', 'doc.json.stet.json']) rmSync(folder.path(name), { recursive: true, force: true })
      folder.write(source)
      // Every step is a new process, which has only what was stored.
      const agent = () => agentIn(folder, options)
      const page = await agent().read({ limit: 4_000_000 })
      const commands = []
      for (const command of d.many(3, 5, () => commandFrom(d, page))) {
        if (!(await attempt(agent(), [...commands, command], { mode: 'preview' })).refused) commands.push(command)
      }
      context.log(`${page}\n${JSON.stringify(commands)}`)
      if (commands.length === 0 || !(await agent().run(commands)).changed) return
      const applied = meaningOf(folder)
      await agent().run({ op: 'history.undo' })
      expect(folder.text()).toBe(source)

      await agent().run(commands, { mode: 'suggest' })
      await agent().run({ op: 'suggestion.reject', all: true })
      expect(folder.text()).toBe(source)

      const { suggestionIds } = await agent().run(commands, { mode: 'suggest' })
      expect(folder.text()).toBe(source)
      const order = d.chance(50) ? suggestionIds : suggestionIds.toReversed()
      for (const choice of d.chance(50) ? [{ all: true }] : order.map((id) => ({ id })))
        await agent().run({ op: 'suggestion.accept', ...choice })
      expect(meaningOf(folder)).toEqual(applied)
      checked++
    }),
    seeded(150),
  )
  expect(checked).toBeGreaterThan(100)
})

test('one suggestion of a rewrite, accepted alone, neither loses nor doubles text that the rewrite keeps', async () => {
  const folder = folderWith()
  const NEW = ['## Many other words come here', 'Many other words come here', '> Many other words come here']
  let checked = 0
  await fc.assert(
    fc.asyncProperty(dice, fc.context(), async (d, context) => {
      const tags = []
      const tag = (n = tags.length) => tags[tags.push(`one${n} two${n} three${n}.`) - 1]
      const list = () => ul(...d.many(1, 4, () => li(tag())))
      const quote = () => node('blockquote', undefined, ...d.many(1, 3, () => p(tag())))
      for (const name of ['.stet', 'doc.json.stet.json']) rmSync(folder.path(name), { recursive: true, force: true })
      folder.write(doc(...d.many(3, 6, () => d.pick([list, list, quote, () => p(tag())])())))
      const agent = agentIn(folder)
      const page = await agent.read()
      const lines = withoutIds(page).split('\n')
      const somewhere = () => d.int(0, lines.length - 1)
      d.many(1, 2, () => lines.splice(somewhere(), 0, ...lines.splice(somewhere(), 1)))
      d.many(1, 2, () => lines.splice(somewhere(), 0, '', d.pick(NEW), ''))
      const command = d.chance(30)
        ? { op: 'block.replace', target: d.pick(idsIn(page)), content: d.pick(NEW) }
        : { op: 'block.replace', target: 'doc', content: lines.join('\n') }
      context.log(`${page}\n${command.target}\n${command.content}`)
      // Some of these leave a quote with nothing in it.
      fc.pre((await attempt(agent, command)).changed === true)
      const isOnce = (one) => folder.text().split(one).length === 2
      const kept = tags.filter(isOnce)
      await agent.run({ op: 'history.undo' })

      const { suggestionIds } = await agentIn(folder).run(command, { mode: 'suggest' })
      await agent.run({ op: 'suggestion.accept', id: d.pick(suggestionIds) })
      expect(kept.filter((one) => !isOnce(one))).toEqual([])
      if (suggestionIds.length > 1) checked++
    }),
    seeded(150),
  )
  expect(checked).toBeGreaterThan(30)
})
