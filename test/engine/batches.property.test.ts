import fc from 'fast-check'
import { Node, Schema } from 'prosemirror-model'
import { expect, test } from 'vitest'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { commandFrom, dice, documentFrom, idsIn, schemaFrom, seeded, sourceFrom } from '../support/arbitraries.ts'
import { attempt } from '../support/attempt.ts'
import { doc, h, li, node, p, table, td, tr, ul } from '../support/build.ts'
import { expectPatchBetween } from '../support/patches.ts'
import { agentIn, folderWith, journalOf } from '../support/stet.ts'

test('a batch gives a valid document that its patch reproduces and its inverse restores, or changes nothing', async () => {
  const folder = folderWith()
  const landed = new Set()
  await fc.assert(
    fc.asyncProperty(dice, fc.context(), async (d, context) => {
      const spec = schemaFrom(d)
      const declared = d.chance(60) ? declareSchema(spec) : undefined
      folder.write(sourceFrom(d, documentFrom(d, spec)))
      const agent = agentIn(folder, { declared })
      for (let round = 0; round < 8; round++) {
        const [source, before] = [folder.text(), folder.json()]
        const page = await agent.read({ limit: 4_000_000 })
        const commands = d.many(1, d.chance(30) ? 3 : 1, () => commandFrom(d, page))
        context.log(`${JSON.stringify(before)}\n${page}\n${JSON.stringify(commands)}`)
        const result = await attempt(agent, commands)
        if (!result.changed) {
          expect(folder.text()).toBe(source)
          continue
        }
        for (const { op } of commands) landed.add(op)
        const after = folder.json()
        if (declared) Node.fromJSON(new Schema(spec), after).check()
        expectPatchBetween(journalOf(folder).at(-2).patch, before, after, declared)
        // What this process holds is what is on disk.
        expect(await agent.nodes()).toEqual(await agentIn(folder, { declared }).nodes())
        for (const { id } of result.blocks) await agentIn(folder, { declared }).read({ target: id })
      }
    }),
    seeded(100),
  )
  // Which of the 21 commands find something to do depends on the seed.
  expect(landed.size).toBeGreaterThan(16)
})

test('blocks that a command does not name keep their bytes', async () => {
  const folder = folderWith()
  let landed = 0
  await fc.assert(
    fc.asyncProperty(dice, async (d) => {
      const spec = schemaFrom(d)
      const [head, middle, tail] = [0, 1, 2].map(() => documentFrom(d, spec).content)
      const fence = (text) => h(1, text)
      folder.write(sourceFrom(d, doc(...head, fence('OPEN'), p('inside'), ...middle, fence('CLOSE'), ...tail)))
      const agent = agentIn(folder)
      const page = await agent.read({ limit: 4_000_000 })
      const inside = page.slice(page.indexOf('OPEN'), page.lastIndexOf('[#', page.indexOf('CLOSE')))
      const command = commandFrom(d, inside)
      fc.pre(command.target !== 'doc')
      const before = folder.text()
      await attempt(agent, command.find ? { ...command, target: d.pick(idsIn(inside)) } : command)
      const after = folder.text()
      if (after !== before) landed++
      expect(after.slice(0, after.indexOf('OPEN'))).toBe(before.slice(0, before.indexOf('OPEN')))
      expect(after.slice(after.indexOf('CLOSE'))).toBe(before.slice(before.indexOf('CLOSE')))
    }),
    seeded(150),
  )
  expect(landed).toBeGreaterThan(30)
})

test('a stale id never lands on another block, in a process that saw the change', async () => {
  const folder = folderWith()
  const outcomes = { landed: 0, refused: 0 }
  await fc.assert(
    fc.asyncProperty(dice, async (d) => {
      // The model follows each block by identity, which the file does not show.
      let blocks = d.many(2, 7, () => ({ text: d.pick(['same', 'same', 'twin', `own ${d.int(0, 99)}`]) }))
      const save = () => folder.write(doc(...blocks.map(({ text }) => p(text))))
      save()
      const agent = agentIn(folder)
      const known = idsIn(await agent.read()).map((id, i) => ({ id, block: blocks[i], named: blocks[i].text }))

      for (let step = d.int(1, 3); step > 0 && blocks.length > 1; step--) {
        const index = d.int(0, blocks.length - 1)
        const action = d.pick(['delete', 'insert', 'edit'])
        const text = action === 'edit' ? `edited ${step}` : d.pick(['same', 'twin'])
        const target = known.find(({ block }) => block === blocks[index])?.id
        const commands = {
          delete: { op: 'block.delete', target },
          insert: { op: 'block.insert', target, position: 'before', content: text },
          edit: { op: 'block.replace', target, content: text },
        }
        const byAgent = target && d.chance(50)
        if (byAgent && (await attempt(agent, commands[action])).refused) continue
        if (action === 'delete') blocks[index].left = step
        if (action === 'edit') blocks[index].text = text
        else blocks = blocks.toSpliced(index, ...(action === 'delete' ? [1] : [0, { text, came: step }]))
        if (!byAgent) save()
        expect(folder.json()).toEqual(doc(...blocks.map((block) => p(block.text))))
        await agent.read(d.chance(50) ? {} : { view: 'outline' })
      }

      const { id, block, named } = d.pick(known)
      const result = await attempt(agent, { op: 'block.set', target: id, attrs: { textAlign: 'right' } })
      outcomes[result.refused ? 'refused' : 'landed']++
      if (result.refused) expect(result.refused).toBe('CONFLICT')
      else {
        const hit = blocks[folder.json().content.findIndex((stored) => stored.attrs)]
        // Removing a block and later adding its only equal, as read or as last edited, is how a move or an undo looks.
        // Steps count down.
        const isRestored =
          hit.came < block.left &&
          [named, block.text].includes(hit.text) &&
          blocks.filter(({ text }) => text === hit.text).length === 1
        if (!isRestored) expect(hit).toBe(block)
      }
    }),
    seeded(300),
  )
  expect(Math.min(outcomes.landed, outcomes.refused)).toBeGreaterThan(30)
})

test("no command removes what someone added since the caller's read", async () => {
  const folder = folderWith()
  let conflicts = 0
  await fc.assert(
    fc.asyncProperty(dice, async (d) => {
      const json = doc(
        h(1, 'A'),
        p('a1'),
        ul(li('i1'), li('i2', ul(li('i3')))),
        h(2, 'B'),
        table(tr(td('c1'), td('c2')), tr(td('c3'), td('c4'))),
        h(1, 'C'),
        node('blockquote', undefined, p('q1')),
        p('p2'),
      )
      folder.write(json)
      const agent = agentIn(folder)
      const page = await agent.read()

      const parents = []
      JSON.stringify(
        json,
        (_, value) => void (value?.content && value.type !== 'tableRow' && parents.push(value)) ?? value,
      )
      const parent = d.pick(parents)
      const added =
        { paragraph: 'PERSON', heading: 'PERSON', bulletList: li('PERSON'), table: tr(td('PERSON'), td('PERSON')) }[
          parent.type
        ] ?? p('PERSON')
      if (added === 'PERSON') parent.content[0].text += ' PERSON'
      else parent.content.splice(d.int(parent.type === 'listItem' ? 1 : 0, parent.content.length), 0, added)
      folder.write(json)
      const count = () => folder.text().split('PERSON').length

      // Neither looking elsewhere nor editing elsewhere counts as having seen it.
      if (d.chance(50)) await agent.call('doc_search', { query: 'p2' })
      if (d.chance(50)) await agent.run({ op: 'block.insert', content: 'own' })
      const expected = count()
      for (let tries = 0; tries < 6; tries++) {
        const command = commandFrom(d, page)
        if (!/replace|delete|setCell/.test(command.op)) continue
        const { refused } = await attempt(agent, command)
        expect(count(), JSON.stringify(command)).toBe(expected)
        // A conflict shows the current text, after which the agent may do as it likes with that block.
        if (refused === 'CONFLICT') return void conflicts++
      }
    }),
    seeded(400),
  )
  expect(conflicts).toBeGreaterThan(30)
})
