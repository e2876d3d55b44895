import { chmodSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect, test } from 'vitest'
import { paragraphs } from '../support/build.ts'
import { atTerminal, connect, lacksTerminal, runCli, withProgress } from '../support/client.ts'
import { agentIn, folderWith } from '../support/stet.ts'

const rename = { op: 'text.replace', find: 'Ferry', replace: 'Boat', all: true }

function library(count = 3, more = {}) {
  const names = Array.from({ length: count }, (_, i) => `docs/n${String(i).padStart(2, '0')}.${i % 2 ? 'json' : 'md'}`)
  const contents = names.map((name, i) => [
    name,
    name.endsWith('.md') ? `Ferry ${i}\r\n\r\n\`Ferry\`\r\n` : paragraphs(`Ferry ${i}`),
  ])
  const folder = folderWith({
    ...Object.fromEntries(contents),
    'docs/other.md': 'Nothing\n',
    'docs/package.json': '{"a":"Ferry"}',
    'out.md': 'Ferry\n',
    ...more,
  })
  const texts = () => names.map((name) => folder.text(name))
  return { folder, names, texts, before: texts(), renamed: texts().map((text) => text.replace('Ferry', 'Boat')) }
}

test('one call renames a term in 30 documents, and one undoes it', async () => {
  const { folder, names, texts, before, renamed } = library(30)
  const agent = await connect([folder.root], { document: 'docs' })
  const result = await agent.run(rename)
  expect(result).toMatchObject({
    changed: true,
    replaced: 30,
    skipped: 15,
    documents: names.map((document) => ({ document, replaced: 1 })),
  })
  expect([texts(), folder.text('out.md'), folder.text('docs/package.json')]).toEqual([
    renamed,
    'Ferry\n',
    '{"a":"Ferry"}',
  ])
  expect(readdirSync(folder.path('docs/.stet'))).not.toContain('other.md')
  await agentIn(folder, { user: 'someone' }, '.').run({ op: 'history.undo', changeId: result.changeId })
  expect(texts()).toEqual(before)
})

test('undo and redo without an id take the latest change, wherever it was', async () => {
  const { folder, texts, before, renamed } = library()
  const agent = agentIn(folder, {}, 'docs')
  await agent.run({ op: 'text.replace', find: 'Nothing', replace: 'Something' })
  await agent.run(rename)
  await agentIn(folder, {}, 'docs/n00.md').run({ op: 'history.undo' })
  expect((await agent.run({ op: 'history.undo' })).documents).toHaveLength(2)
  expect([texts(), folder.text('docs/other.md')]).toEqual([before, 'Something\n'])
  await agent.run({ op: 'history.redo' })
  expect(texts().slice(1)).toEqual(renamed.slice(1))
  expect(runCli(['undo', folder.path('docs')]).stdout).toContain('n02.md')
  expect(texts()).toEqual(before)
})

test('a glob chooses the files, and each command skips those without its text', async () => {
  const { folder, texts, before, renamed } = library(3, { 'docs/link.md': '[a](/old)\n' })
  const agent = agentIn(folder, {}, 'docs/*.md')
  const commands = [rename, { op: 'link.set', from: '/old', href: '/new' }]
  expect(await agent.run(commands, { mode: 'preview' })).toMatchObject({
    changed: false,
    diff: expect.stringContaining('docs/n02.md'),
  })
  expect(texts()).toEqual(before)
  await agent.run(commands)
  expect([texts(), folder.text('docs/link.md')]).toEqual([[renamed[0], before[1], renamed[2]], '[a](/new)\n'])
})

test.each([
  ['a text that no file has', [rename, { ...rename, find: 'Zeppelin' }], { code: 'NOT_FOUND', command: 1 }],
  [
    'an ambiguous quote in a late file',
    { ...rename, all: false, in: ['prose'] },
    { code: 'AMBIGUOUS', document: 'docs/z.md' },
  ],
  [
    'what one file cannot hold',
    { op: 'text.format', find: 'Ferry', all: true, mark: 'underline' },
    { code: 'SCHEMA_VIOLATION' },
  ],
  ['a command on blocks', { op: 'block.insert', content: 'x' }, { code: 'INVALID_ARGUMENT', argument: 'op' }],
  ['a block id', { ...rename, target: 'abcdefg' }, { code: 'INVALID_ARGUMENT', argument: 'target' }],
])('nothing is written for %s', async (_, commands, error) => {
  const { folder, texts, before } = library(3, { 'docs/z.md': 'Ferry, Ferry\n' })
  expect(await agentIn(folder, {}, 'docs').refused(commands)).toMatchObject(error)
  expect(texts()).toEqual(before)
})

test('a read-only file with a match stops all, and one that cannot be read is named', async () => {
  const { folder, texts, before, renamed } = library(3, { 'docs/broken.json': '{' })
  const agent = agentIn(folder, {}, 'docs')
  chmodSync(folder.path('docs/n02.md'), 0o444)
  expect([(await agent.refused(rename)).code, texts()]).toEqual(['FORBIDDEN', before])
  chmodSync(folder.path('docs/n02.md'), 0o644)
  expect([(await agent.run(rename)).warnings, texts()]).toEqual([
    expect.arrayContaining([expect.stringContaining('broken.json')]),
    renamed,
  ])
})

test('if a write fails, the files before it are restored', async () => {
  const { folder, texts, before } = library(3, { 'docs/z/last.md': 'Ferry\n' })
  writeFileSync(folder.path('docs/z/.stet'), 'in the way')
  const agent = agentIn(folder, {}, 'docs')
  expect(await agent.refused(rename)).toMatchObject({ document: 'docs/z/last.md' })
  expect(texts()).toEqual(before)
})

test('a repeated idempotency key gives the first result', async () => {
  const { folder, texts } = library()
  const insert = { op: 'text.insert', find: 'Ferry', occurrence: 1, content: '!' }
  const first = await agentIn(folder, {}, 'docs').run(insert, { idempotencyKey: 'k' })
  const after = texts()
  expect(await agentIn(folder, {}, 'docs').run(insert, { idempotencyKey: 'k' })).toMatchObject({
    changeId: first.changeId,
    documents: { length: 3 },
  })
  expect(texts()).toEqual(after)
})

test('under --review each file gets suggestions, which a person accepts for the folder', async () => {
  const { folder, texts, before, renamed } = library()
  const result = await agentIn(folder, { review: true }, 'docs').run(rename)
  expect([result.changed, result.documents.map(({ suggestionIds }) => suggestionIds.length), texts()]).toEqual([
    false,
    [1, 1, 1],
    before,
  ])
  expect(result.review).toContain(`stet review ${folder.path('docs')}`)
  expect(runCli(['review', folder.path('docs'), '--accept-all']).stdout).toBe('Decided on 3; 0 pending.\n')
  expect(texts()).toEqual(renamed)
})

test.each([true, false])('a person is asked once about all files, and answers %s', async (approve) => {
  const { folder, texts, before, renamed } = library()
  const client = new Client({ name: 'e2e', version: '1' }, { capabilities: { elicitation: {} } })
  const asked = []
  client.setRequestHandler(
    ElicitRequestSchema,
    ({ params }) => asked.push(params.message) && { action: 'accept', content: { approve } },
  )
  const agent = await connect([folder.root, '--approve', 'all'], { client, document: 'docs' })
  await agent.run(rename).catch(({ error }) => expect(error.code).toBe('APPROVAL_DENIED'))
  expect([asked, texts()]).toEqual([[expect.stringContaining('3 documents')], approve ? renamed : before])
})

test.skipIf(lacksTerminal)(
  'if one file needs approval all wait, and `stet approve` applies them as one change',
  async () => {
    const long = 'Ferry'.repeat(500)
    const folder = folderWith({ 'a.md': `${long}\n`, 'b.md': `${long}\n\n${'stays '.repeat(500)}` })
    const { approvalId, code } = await agentIn(folder, {}, '*.md').refused({
      op: 'text.replace',
      find: long,
      replace: 'x',
    })
    expect([code, folder.text('b.md')]).toEqual(['APPROVAL_REQUIRED', expect.stringContaining('Ferry')])
    expect(atTerminal(['approve', folder.path('*.md'), approvalId], 'y\n').status).toBe(0)
    expect(folder.text('a.md') + folder.text('b.md')).not.toContain('Ferry')
    expect((await agentIn(folder, {}, '.').run({ op: 'history.undo' })).documents).toHaveLength(2)
  },
)

test('proofreading a folder goes page by page, and gives the lines of Markdown', async () => {
  const folder = folderWith({
    'a.md': '# Plan\n\n- We go\n  to the ![x](y) harbor and\n  recieve it.\n',
    'b.json': paragraphs('A seperate page.'),
    'c.md': 'It is fine.\n',
  })
  const agent = await connect([folder.root, '--page-size', '1200'])
  const first = await agent.call('proofread_check', { document: '.' })
  const second = await agent.call('proofread_check', { document: '.', cursor: first.next })
  expect(first.findings).toMatchObject([{ document: 'a.md', find: 'recieve', line: 5 }])
  expect(second.findings).toMatchObject([{ document: 'b.json', find: 'seperate' }])
  const { results } = await agent.fix([...first.findings, ...second.findings], { document: 'a.md' })
  expect([results.map(({ success }) => success), folder.text('a.md')]).toEqual([
    [true, false],
    expect.stringContaining('\n  receive it.'),
  ])
})

test('a search of many files reports progress', async () => {
  const folder = folderWith()
  mkdirSync(folder.path('many'))
  for (let i = 0; i < 300; i++)
    writeFileSync(folder.path(`many/${i}.md`), `# Page ${i}\n\n${i === 299 ? 'needle' : 'hay'}\n`)
  const { client } = await connect([folder.root])
  const { result, reports } = await withProgress(client, 'doc_search', { query: 'needle' })
  expect([result.matches.length, reports[0]]).toEqual([1, { progress: 0, total: 300 }])
})
