import { Client as Client2 } from '@modelcontextprotocol/client'
import { StdioClientTransport as Stdio2 } from '@modelcontextprotocol/client/stdio'
import { expect, onTestFinished, test } from 'vitest'
import { doc, h, p, paragraphs } from '../support/build.ts'
import { connect, STET, serve, withProgress } from '../support/client.ts'
import { folderWith, journalOf, withoutIds } from '../support/stet.ts'

test.each([
  ['by default', {}],
  ['probing for the newest revision', { versionNegotiation: { mode: 'auto' } }],
])('the 2.x client edits, %s', async (_, options) => {
  const folder = folderWith({ 'doc.json': paragraphs('old') })
  const client = new Client2({ name: 'second', version: '2' }, options)
  await client.connect(new Stdio2({ command: process.execPath, args: [STET, 'mcp', folder.root, '--user', 'u1'] }))
  onTestFinished(() => client.close())
  const commands = [{ op: 'text.replace', find: 'old', replace: 'new' }]
  await client.callTool({ name: 'doc_execute', arguments: { document: 'doc.json', commands, reason: 'Update' } })
  expect(folder.json()).toEqual(paragraphs('new'))
  expect(journalOf(folder)[0]).toMatchObject({ version: 1, user: 'u1', agent: 'second', reason: 'Update' })
})

test('documents are resources', async () => {
  const folder = folderWith({
    'a b/50%#?.json': doc(h(1, 'Plan'), p('Go')),
    'two.json': [paragraphs('x'), paragraphs('y')],
    'package.json': { name: 'x' },
  })
  const { client } = await connect([folder.root])
  const { resources } = await client.listResources()
  expect(resources.map((resource) => resource.title)).toEqual(['Plan', 'x', 'y'])
  const texts = await Promise.all(
    resources.map(async ({ uri }) => withoutIds((await client.readResource({ uri })).contents[0].text)),
  )
  expect(texts).toEqual(['# Plan\n\nGo', 'x', 'y'])
  await expect(client.readResource({ uri: 'stet:///missing.json' })).rejects.toMatchObject({ code: -32002 })
  await expect(client.readResource({ uri: 'stet:///%2E%2E%2Foutside.json' })).rejects.toThrow('outside what is served')
})

test('a search of many files reports rising progress', async () => {
  const folder = folderWith(
    Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`${i}.json`, paragraphs(`text ${i}`)])),
  )
  const { client } = await connect([folder.root])
  const { reports } = await withProgress(client, 'doc_search', { query: 'text 299' })
  expect(reports[0]).toEqual({ progress: 0, total: 300 })
  expect(reports.map((report) => report.progress)).toEqual(
    [...new Set(reports.map((report) => report.progress))].sort((a, b) => a - b),
  )
})

test('a cancelled batch writes nothing', async () => {
  const { folder, agent } = await serve(paragraphs(...Array.from({ length: 3000 }, (_, i) => `x ${i}`)))
  const before = folder.text()
  const commands = Array.from({ length: 999 }, (_, i) => ({
    op: 'text.replace',
    all: true,
    find: 'xy'[i % 2],
    replace: 'yx'[i % 2],
  }))
  const controller = new AbortController()
  const options = { signal: controller.signal, onprogress: () => controller.abort() }
  await expect(
    agent.client.callTool({ name: 'doc_execute', arguments: { document: 'doc.json', commands } }, undefined, options),
  ).rejects.toThrow(/abort/i)
  // Calls for a file run in turn, so this one returns only when the batch has stopped.
  await agent.read()
  expect(folder.text()).toBe(before)
})
