import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { yXmlFragmentToProsemirrorJSON } from 'y-prosemirror'
import * as Y from 'yjs'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { commandFrom, dice, documentFrom, schemaFrom, seeded } from '../support/arbitraries.ts'
import { attempt } from '../support/attempt.ts'
import { paragraphs } from '../support/build.ts'
import { canonical } from '../support/patches.ts'
import { seed } from '../support/servers.ts'
import { agentIn, CORPUS, folderWith, lacksCorpus } from '../support/stet.ts'

function load(bytes) {
  const ydoc = new Y.Doc({ gc: false })
  Y.applyUpdate(ydoc, bytes)
  return ydoc
}

const jsonOf = (ydoc) => yXmlFragmentToProsemirrorJSON(ydoc.getXmlFragment('default'))
const bytesOf = (ydoc) => Buffer.from(Y.encodeStateAsUpdate(ydoc))

function snapshotOf(json) {
  const ydoc = new Y.Doc({ gc: false })
  seed(ydoc.getXmlFragment('default'), json)
  return ydoc
}

function openSnapshot(bytes) {
  const folder = folderWith({ 'doc.yjs': bytes })
  return { folder, agent: agentIn(folder, {}, 'doc.yjs'), saved: () => readFileSync(folder.path('doc.yjs')) }
}

test('an edit keeps the history and the other roots, and merges with a copy edited elsewhere', async () => {
  const ydoc = snapshotOf(paragraphs('draft old text'))
  ydoc.getMap('meta').set('list', Y.Array.from([1, 2]))
  const version = Y.snapshot(ydoc)
  const text = ydoc.getXmlFragment('default').get(0).get(0)
  text.delete(0, 6)
  const { agent, saved } = openSnapshot(bytesOf(ydoc))
  expect((await agent.call('doc_list')).documents).toEqual([{ document: 'doc.yjs', title: 'old text' }])
  await agent.run({ op: 'text.replace', find: 'old', replace: 'new' })

  const edited = load(saved())
  expect(edited.getMap('meta').toJSON()).toEqual({ list: [1, 2] })
  expect(jsonOf(Y.createDocFromSnapshot(edited, version))).toEqual(paragraphs('draft old text'))
  text.insert(8, '!')
  Y.applyUpdate(ydoc, saved())
  expect(jsonOf(ydoc)).toEqual(paragraphs('new text!'))
})

test('other bytes are refused with the cause', async () => {
  const ydoc = snapshotOf(paragraphs('old'))
  const other = new Y.Doc()
  other.getText('plain').insert(0, 'old')
  const deep = new Y.Doc()
  for (let parent = deep.getXmlFragment('default'), level = 0; level < 1500; level++, parent = parent.get(0))
    parent.push([new Y.XmlElement('blockquote')])
  for (const [bytes, problem] of [
    [bytesOf(ydoc).subarray(0, 30), 'not a whole Yjs update'],
    [Buffer.alloc(0), 'not a whole Yjs update'],
    [Buffer.from(Y.encodeStateAsUpdateV2(ydoc)), 'v1 encoding'],
    [Buffer.concat([bytesOf(ydoc), bytesOf(other)]), 'more bytes follow'],
    [Buffer.from('{"type":"doc"}'), 'v1 encoding'],
    [bytesOf(other), 'no rich-text document'],
    [bytesOf(deep), 'too deep'],
  ]) {
    const { agent, saved } = openSnapshot(bytes)
    expect((await agent.refused({ op: 'block.insert', content: 'x' })).message).toContain(problem)
    expect(saved().equals(bytes)).toBe(true)
  }
})

/** What is left of a document in Yjs, which has no place for null, the root's attributes, or marks on other nodes than text. */
function asStored({ attrs, marks, content, ...node }) {
  const kept = Object.entries(node.type === 'doc' ? {} : (attrs ?? {})).filter(([, value]) => value !== null)
  return {
    ...node,
    attrs: Object.fromEntries(kept),
    marks: node.type === 'text' ? marks : [],
    content: content?.map(asStored),
  }
}

test('random batches do to a Yjs document what they do to a JSON one', async () => {
  const folder = folderWith()
  let compared = 0
  await fc.assert(
    fc.asyncProperty(dice, fc.context(), async (d, context) => {
      const spec = schemaFrom(d)
      const options = { declared: declareSchema(spec) }
      const ydoc = snapshotOf(documentFrom(d, spec))
      folder.write(bytesOf(ydoc), 'doc.yjs')
      const agent = agentIn(folder, options, 'doc.yjs')
      for (let round = 0; round < 6; round++) {
        const before = jsonOf(load(readFileSync(folder.path('doc.yjs'))))
        folder.write({ type: 'doc', content: await agent.nodes() })
        const page = await agent.read({ limit: 4_000_000 })
        expect(canonical(folder.json())).toEqual(canonical(before))
        const commands = d.many(1, 2, () => commandFrom(d, page))
        context.log(`${page}\n${JSON.stringify(commands)}`)
        const outcomes = await Promise.all([agent, agentIn(folder, options)].map((one) => attempt(one, commands)))
        const [code, codeInJson] = outcomes.map(({ refused }) => refused)
        expect(code).toBe(codeInJson)
        if (code === undefined) compared++
        expect(canonical(jsonOf(load(readFileSync(folder.path('doc.yjs')))))).toEqual(
          canonical(asStored(folder.json())),
        )
      }
    }),
    seeded(80),
  )
  expect(compared).toBeGreaterThan(100)
})

describe.skipIf(lacksCorpus)('the corpus', () => {
  test.each(['tiptap-document', 'tiptap-table', 'tiptap-text-style'])(
    '%s opens, writes back unchanged, and takes edits',
    async (name) => {
      const bytes = readFileSync(join(CORPUS, 'yjs', `${name}.bin`))
      const { folder, agent, saved } = openSnapshot(bytes)
      const before = jsonOf(load(bytes))
      expect(canonical({ type: 'doc', content: await agent.nodes() })).toEqual(canonical(before))
      expect((await agent.run({ op: 'block.replace', target: 'doc', content: await agent.read() })).changed).toBe(false)
      expect(readdirSync(folder.root)).toEqual(['doc.yjs'])

      const [word] = /\w{3,}/.exec(await agent.shown({ format: 'text' }))
      await agent.run({ op: 'text.replace', find: word, replace: 'Zzyzx', occurrence: 1 })
      const after = JSON.stringify(jsonOf(load(saved())))
      expect(after).toContain('Zzyzx')
      expect(after.replace('Zzyzx', word)).toBe(JSON.stringify(before))
    },
  )
})
