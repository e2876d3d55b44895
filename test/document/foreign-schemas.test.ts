/** Edited ADF and BlockNote documents, judged by their makers' own schemas. */

import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { BlockNoteEditor } from '@blocknote/core'
import Ajv from 'ajv-draft-04'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { refusalOnly } from '../formats/refusals.ts'
import { commandFrom, dice, idsIn, seeded } from '../support/arbitraries.ts'
import { doc, node, p } from '../support/build.ts'
import { agentIn, CORPUS, folderWith, lacksCorpus, open } from '../support/stet.ts'

const adfSchema = join(
  createRequire(import.meta.url).resolve('@atlaskit/adf-schema/package.json'),
  '../dist/json-schema/v1/full.json',
)
const isAdf = new Ajv({ strict: false }).compile(JSON.parse(readFileSync(adfSchema, 'utf8')))
const { pmSchema } = BlockNoteEditor.create()

const FAMILIES = {
  adf: { blank: { version: 1, ...doc(p('Start')) }, isValid: isAdf, id: 'localId' },
  blocknote: {
    blank: doc(node('blockGroup', undefined, node('blockContainer', { id: 'first' }, p('Start')))),
    id: 'id',
    isValid(json) {
      const ids = []
      try {
        const loaded = pmSchema.nodeFromJSON(json)
        loaded.check()
        loaded.descendants((inner) => void (inner.type.name === 'blockContainer' && ids.push(inner.attrs.id)))
      } catch (error) {
        // ProseMirror refuses a document with a RangeError.
        if (error instanceof RangeError) return false
        throw error
      }
      return !ids.includes(null)
    },
  },
}

const MARKDOWN = [
  '# ant bee',
  'ant **bee** *cod* ~~doe~~ `eel` [fox](https://a.example)\\\nant',
  '- ant\n  - bee\n  - doe\n- cod',
  '3. ant\n4. bee',
  '- [x] ant\n  - [ ] bee\n- [ ] cod',
  '> ant bee',
  '```js\nant\n```',
  '---',
  '![ant](https://a.example/i.png)',
  '| ant | bee |\n| --- | --- |\n| cod | doe |',
].join('\n\n')

const HTML =
  '<h2><img src="https://a.example/i.png">a<sub>b</sub><mark>c</mark></h2><blockquote><h3>q</h3><table><tr><td>t</table></blockquote><table><tr><td><ul><li>a</ul><table><tr><td>in</table></table><details><summary>s</summary>d</details><ul><li><input type=checkbox><h4>t</h4><pre>c</pre><ol><li>n</ol></ul><p style="text-align:center"><span style="color:red"><code>r</code></span></p>'

describe.each(Object.entries(FAMILIES))('%s', (name, { blank, isValid, id }) => {
  test("Markdown becomes the family's own nodes, with fresh ids, and reads back the same", async () => {
    const { agent, folder } = await open(blank)
    expect((await agent.run({ op: 'block.insert', content: MARKDOWN })).warnings).toBeUndefined()
    expect(isValid(folder.json())).toBe(true)
    const ids = [...folder.text().matchAll(new RegExp(`"${id}": "(.*)"`, 'g'))].map((match) => match[1])
    expect([ids.length > 4, new Set(ids).size]).toEqual([true, ids.length])
    expect(await agent.shown({ format: 'markdown' })).toBe(`Start\n\n${MARKDOWN}`)
  })

  test('what the family forbids is refused', async () => {
    const { agent } = await open(blank)
    await agent.run({ op: 'block.insert', content: '| h |\n| - |\n| b |' })
    const inCell = { op: 'table.setCell', target: await agent.id('b'), column: 'h', content: 'a\n\n- b' }
    const command = name === 'adf' ? { op: 'block.insert', content: '> # H' } : inCell
    expect((await agent.refused(command)).code).toBe('SCHEMA_VIOLATION')
  })

  test('the validator refuses Tiptap nodes', () => {
    expect(isValid({ ...blank, content: [node('horizontalRule')] })).toBe(false)
  })

  test('HTML is fitted to what may stand where', async () => {
    const { agent, folder } = await open(blank)
    await agent.run({ op: 'html.insert', content: HTML })
    expect(isValid(folder.json())).toBe(true)
    expect((await agent.shown({ format: 'text' })).replace(/\s|https\S*png/g, '')).toBe('Startabcqtainsdtcnr')
  })

  test.each([
    ['- a\n- b\n- c', async (id) => ({ op: 'list.indent', target: await id('b') }), '- a\n  - b\n- c'],
    ['- a\n  - b\n  - c', async (id) => ({ op: 'list.outdent', target: await id('b') }), '- a\n- b\n  - c'],
    ['- a\n- b', async (id) => ({ op: 'list.outdent', target: await id('b') }), '- a\n\nb'],
    ['- [ ] a\n- [ ] b', async (id) => ({ op: 'list.indent', target: await id('b') }), '- [ ] a\n  - [ ] b'],
    ['- [ ] b', async (id) => ({ op: 'block.set', target: await id('b'), attrs: { checked: true } }), '- [x] b'],
    ['1. b\n2. c', async (id) => ({ op: 'block.insert', target: await id('b'), content: '2. x' }), '1. b\n2. x\n3. c'],
    ['- b\n- c', async (id) => ({ op: 'block.replace', target: await id('b'), content: 'x' }), '- x\n- c'],
    ['b', async (id) => ({ op: 'block.set', target: await id('b'), type: 'bulletList' }), '- b'],
    [
      '| h |\n| - |\n| b |',
      async (id) => ({ op: 'table.addColumn', target: await id('b'), cells: ['i', 'c'] }),
      '| h | i |\n| --- | --- |\n| b | c |',
    ],
    [
      '| h |\n| - |\n| b |',
      async (id) => ({ op: 'table.addRow', target: await id('b'), cells: ['c'] }),
      '| h |\n| --- |\n| b |\n| c |',
    ],
    [
      '| h |\n| - |\n| b |',
      async (id) => ({ op: 'table.setCell', target: await id('b'), column: 'h', content: '*c*' }),
      '| h |\n| --- |\n| *c* |',
    ],
  ])('list and table commands work: %#', async (content, command, after) => {
    const { agent, folder } = await open(blank)
    await agent.run({ op: 'block.replace', target: 'doc', content })
    await agent.run(await command(agent.id))
    expect([await agent.shown({ format: 'markdown' }), isValid(folder.json())]).toEqual([after, true])
  })

  async function staysValid(documents) {
    const folder = folderWith()
    const landed = new Set()
    const property = fc.asyncProperty(dice, async (d) => {
      folder.write(d.pick(documents))
      const agent = agentIn(folder, { approve: 'none' })
      await agent.run({ op: 'block.insert', content: MARKDOWN })
      for (let round = 0; round < 10; round++) {
        const page = await agent.read({ limit: 4_000_000 })
        if (idsIn(page).length === 0) break
        const command = commandFrom(d, page)
        const result = await agent.run(command).catch(refusalOnly)
        if (result.changed) landed.add(command.op)
        const valid = isValid(folder.json())
        expect(valid, `${page}\n${JSON.stringify(command)}`).toBe(true)
      }
    })
    await fc.assert(property, seeded(25))
    expect(landed.size).toBeGreaterThan(15)
  }

  test('any command leaves a valid document', () => staysValid([blank]))

  test.skipIf(lacksCorpus)('any command leaves the valid documents of the corpus valid', () => {
    const files = readdirSync(join(CORPUS, 'json')).filter((file) => file.startsWith(name))
    const valid = files
      .map((file) => JSON.parse(readFileSync(join(CORPUS, 'json', file), 'utf8')))
      .filter((json) => isValid(json))
    expect(valid.length).toBeGreaterThan(1)
    return staysValid(valid)
  })
})
