import { rmSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { commandFrom, dice, documentFrom, schemaFrom, seeded, sourceFrom } from '../support/arbitraries.ts'
import { canonical } from '../support/patches.ts'
import { agentIn, folderWith } from '../support/stet.ts'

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
        if (
          await agent()
            .run([...commands, command], { mode: 'preview' })
            .catch(() => false)
        )
          commands.push(command)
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
