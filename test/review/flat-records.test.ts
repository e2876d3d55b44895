/** fixtures/flat is what Stet 0.1.0 stored about text in containers, attachments and literals. */
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { prosemirrorToYDoc } from 'y-prosemirror'
import * as Y from 'yjs'
import { markdownSchema } from '../../src/document/schema/markdown.ts'
import { answerTo } from '../../src/engine/edit/ask.ts'
import { execute } from '../../src/engine/edit/execute.ts'
import { Call } from '../../src/engine/session/call.ts'
import { Caller } from '../../src/engine/session/caller.ts'
import { Workspace } from '../../src/engine/workspace.ts'
import { MarkdownSource } from '../../src/formats/markdown/source.ts'
import { toPage } from '../../src/server/editor-backend/page-copy.ts'
import { schemaFrom } from '../../src/server/editor-backend/page-schema.ts'
import { PageTypes } from '../../src/server/editor-backend/page-types.ts'
import { EditingSessions } from '../../src/server/editor-backend/sessions.ts'
import { agentIn, folderWith, PROJECT } from '../support/stet.ts'
import { crashedPage } from '../support/typists.ts'

function stored(document = 'guide.md') {
  const folder = folderWith()
  cpSync(join(PROJECT, 'fixtures/flat/files'), folder.root, { recursive: true })
  cpSync(join(PROJECT, 'fixtures/flat/state'), folder.path('.stet'), { recursive: true })
  const person = new Caller(new Workspace({ roots: [folder.root] }), 'ann', '')
  const text = () => folder.text(document)
  return { folder, person, text, before: text(), agent: agentIn(folder, {}, document) }
}

const quotesOf = async (agent) => (await agent.threads()).map(({ quote, blockId }) => blockId && quote)
const QUOTES = [
  'The goat',
  'Meal time',
  'Cold frames',
  'Dig',
  'owner',
  'area',
  'Warm',
  expect.stringMatching(/^!!! note/),
  'bites',
]

test('threads are on their words, also after an edit has stored them again', async () => {
  const { agent, folder } = stored()
  expect(await quotesOf(agent)).toEqual(QUOTES)
  await agent.run({ op: 'text.replace', find: 'at noon.', replace: 'at dusk.', all: true })
  await agent.comment({ op: 'createThread', find: 'the pen', content: 'New' })
  expect(await quotesOf(agentIn(folder, {}, 'guide.md'))).toEqual([...QUOTES, 'the pen'])
  expect(await quotesOf(stored('parts.mdx').agent)).toEqual(['pump'])
})

const suggested = (text) =>
  `${text.replace('hay', 'straw').replace('Open them', 'Lift them').replace('Dig', 'Rake').replace('gardener', 'farmer').replace('Goats', 'Sheep').replace('^sow\n', '^sow\n- Weed\n')}\n!!! danger\n\n    Shut the gate.\n`

test('suggestions are pending, and land as they would have, together or one by one', async () => {
  const { agent, text, before } = stored()
  expect((await agent.suggestions()).map(({ status }) => status)).toEqual(Array(7).fill('pending'))
  await agent.run({ op: 'suggestion.accept', all: true })
  expect(text()).toBe(suggested(before))

  const again = stored()
  for (const { id } of await again.agent.suggestions())
    await agentIn(again.folder, {}, 'guide.md').run({ op: 'suggestion.accept', id })
  expect(again.text()).toBe(suggested(before))

  const parts = stored('parts.mdx')
  await parts.agent.run({ op: 'suggestion.accept', all: true })
  expect(parts.text()).toBe(parts.before.replace('red', 'blue'))
})

test('each change in the history can be taken back', async () => {
  for (const [reason, expected] of [
    ['Size', (text) => text.replace('large', 'small')],
    ['Titles', (text) => text.replace('Meal time', 'Feeding time').replace('Warm days', 'Hot days')],
    ['Prune', (text) => `${text}\n??? question "Old"\n\n    Nobody asks this.\n`],
  ]) {
    const { agent, text, before } = stored()
    const { changeId } = (await agent.read({ view: 'history' })).changes.find((change) => change.reason === reason)
    await agent.run({ op: 'history.undo', changeId })
    expect(text()).toBe(expected(before))
    await agent.run({ op: 'history.redo' })
    expect(text()).toBe(before)
  }
})

test('a waiting change can be approved', async () => {
  const { person, text, before } = stored()
  const { records } = await person.use('guide.md', {}, (document) => document.read())
  await execute(
    new Call(person),
    answerTo([{ document: 'guide.md', approval: [...records.approvals.values()][0] }], true),
  )
  expect(text()).toBe(before.replace('fresh', 'clean').replace('Cold', 'Glass'))
})

test("typing that a page's state holds, and that never reached the file, is saved", async () => {
  const { person, folder, text, before } = stored()
  const { doc } = MarkdownSource.parse(Buffer.from(before), { isMdx: false, isFlat: true, maxDepth: 100 })
  const { spec } = PageTypes.of(markdownSchema(), doc)
  const ydoc = prosemirrorToYDoc(schemaFrom(spec).nodeFromJSON({ ...toPage(doc), type: 'doc' }), 'default')
  ydoc.getMap('meta').set('schema', JSON.stringify(spec))
  const type = (fragment) => {
    const source = fragment.get(1).get(0)
    source.insert(source.toString().indexOf('hay'), 'dry ')
  }
  folder.write(crashedPage(Y.encodeStateAsUpdate(ydoc), type), '.stet/guide.md/page.json')
  await new EditingSessions().open(person, { document: 'guide.md' })
  expect(text()).toBe(before.replace('hay', 'dry hay'))
})
