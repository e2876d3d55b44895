import { renameSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { Call } from '../../src/engine/session/call.ts'
import { Caller } from '../../src/engine/session/caller.ts'
import { Workspace } from '../../src/engine/workspace.ts'
import { callTool } from '../../src/tools/index.ts'
import { doc, link, marked, p, paragraphs } from '../support/build.ts'
import { atTerminal, connect, lacksTerminal } from '../support/client.ts'
import { library, turnOn } from '../support/library.ts'
import { swap } from '../support/models.ts'
import { agentIn, folderWith, open } from '../support/stet.ts'

describe('warnings', () => {
  test('go to the call that they are about, while another runs beside it', async () => {
    const folder = folderWith({ 'a.md': 'ferry\n', 'b.md': 'bus\n', 'c.docx': '' })
    const caller = new Caller(new Workspace({ roots: [folder.root] }), 'ann', 'bot')
    const reads = []
    const call = new Call(caller, undefined, undefined, async () => {
      reads.push(await callTool(new Call(caller), 'doc_read', { document: 'b.md' }))
      return true
    })
    Object.assign(caller.workspace.options, { approve: 'all' })
    const edit = await callTool(call, 'doc_execute', { document: '.', commands: [swap('ferry', 'boat')] })
    expect(reads[0].text).not.toContain('left out')
    expect(JSON.parse(edit.text).warnings).toEqual([expect.stringContaining('1 Word file was left out')])
  })

  test('are given by thread_edit too', async () => {
    const folder = folderWith({ 'a.md': 'Take the ferry.\n' })
    const operations = [{ op: 'createThread', find: 'ferry', content: 'Which?' }]
    await agentIn(folder).call('thread_edit', { document: 'a.md', operations })
    renameSync(folder.path('a.md'), folder.path('b.md'))
    folder.write('A new page.\n', 'a.md')
    operations[0].find = 'page'
    const { warnings } = await agentIn(folder).call('thread_edit', { document: 'a.md', operations })
    expect(warnings).toEqual([expect.stringContaining('go with b.md')])
  })
})

describe('an undo that needs approval', () => {
  test('keeps an edit that is in its batch', async () => {
    const { doc, text } = await library('Take the ferry at six.\n', { approve: 'all', approver: () => true })
    const agent = turnOn(doc)
    await agent.run(swap('ferry', 'boat'))
    await agent.run([{ op: 'history.undo' }, swap('six', 'ten')])
    expect(text()).toBe('Take the ferry at ten.\n')
  })

  test.skipIf(lacksTerminal)('brings back the same bytes, after it has waited', async () => {
    const text = '{"type":"doc","content":[{"type":"paragraph","content":[{"type":"text","text":"A \\u0066erry"}]}]}'
    const folder = folderWith({ 'doc.json': text })
    await agentIn(folder).run(swap('ferry', 'boat'))
    const { approvalId } = await agentIn(folder, { approve: 'all' }).refused({ op: 'history.undo' })
    atTerminal(['approve', folder.path(), approvalId], 'y\n')
    expect(folder.text()).toBe(text)
  })
})

test.each([
  ['history', 'changes', {}],
  ['suggestions', 'suggestions', { mode: 'suggest' }],
])('a cursor of the view %s needs no view', async (view, key, options) => {
  const words = Array.from({ length: 12 }, (_, n) => `word${n}x`)
  const { agent } = await open(paragraphs(...words))
  for (const word of words) await agent.run(swap(word, 'other'), options)
  const { next } = await agent.read({ view, limit: 1000 })
  expect((await agent.read({ cursor: next }))[key]).toEqual((await agent.read({ view, cursor: next }))[key])
})

test('the result counts decided suggestions, and names the threads that got a reply', async () => {
  const { agent } = await open(paragraphs('Take the ferry.', 'At six.'))
  await agent.run([swap('ferry', 'boat'), swap('six', 'ten')], { mode: 'suggest' })
  expect((await agent.run({ op: 'suggestion.reject', all: true })).decided).toBe(2)
  const [{ threadId }] = await agent.comment({ op: 'createThread', find: 'At', content: 'Too early' })
  expect((await agent.run({ ...swap('six', 'ten'), threadId, reason: 'Later now' })).repliedTo).toEqual([threadId])
})

test('an unsafe link in a block does not excuse another that begins like it', async () => {
  const href = `data:text/html;base64,${'A'.repeat(40)}`
  const { agent } = await open(doc(p(marked('Old', link(href)), ' and new')))
  expect((await agent.refused({ op: 'link.set', find: 'new', href: `${href}B` })).code).toBe('SCHEMA_VIOLATION')
})

test('link.set refuses a target together with a section', async () => {
  const { agent } = await open('# Trip\n\n[Map](https://a.example)')
  const command = { op: 'link.set', from: 'https://a.example', href: 'https://b.example', section: 'Trip' }
  expect((await agent.refused({ ...command, target: await agent.id('Map') })).argument).toBe('section')
})

test('an attribute in shorthand may hold a control character', async () => {
  const { agent } = await open(paragraphs('A'))
  await agent.run({ op: 'block.insert', content: ':mention[x]{id="a\vb"}' })
  expect((await agent.nodes())[1].content[0].attrs.id).toBe('a\vb')
})

test('a moved section keeps its own note, where the other page has one of that name', async () => {
  const folder = folderWith({
    'a.md': '# A\n\n## Way\n\nGo[^Straße].\n\n[^Straße]: Ours.\n',
    'b.md': '# B\n\nStay[^Straße].\n\n[^Straße]: Theirs.\n',
  })
  await agentIn(folder, {}, 'a.md').run({ op: 'section.move', section: 'Way', toDocument: 'b.md' })
  expect(folder.text('b.md')).toMatch(/Go\[\^Straße-2\].*\[\^Straße-2\]: Ours/s)
})

test.each([
  ['---\ntitle: Trip # draft\n---\n', 'Trip'],
  ["---\ntitle: 'It''s'\n---\n", "It's"],
  ['+++\n[author]\ntitle = "Dr"\n+++\n\n# Notes\n', 'Notes'],
])('the title of %j is %s', async (text, title) => {
  const { documents } = await agentIn(folderWith({ 'a.md': text })).call('doc_list')
  expect(documents).toEqual([{ document: 'a.md', title }])
})

test('a resource whose name has a bare percent sign is read', async () => {
  const { client } = await connect([folderWith({ '100%.md': 'Whole\n' }).root])
  expect((await client.readResource({ uri: 'stet:///100%.md' })).contents[0].text).toContain('Whole')
})
