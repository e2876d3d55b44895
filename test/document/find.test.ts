import { expect, test } from 'vitest'
import { paragraphs } from '../support/build.ts'
import { open } from '../support/stet.ts'

const filler = Array.from({ length: 400 }, (_, i) => `Filler text ${i}`)

test.each([
  ['harbour', 'The HARBOUR', { ignoreCase: true }],
  ['kelvin', '\u212Aelvin', { ignoreCase: true }],
  ['cafe\u0301 noir', 'café noir', {}],
  ['café noir', 'cafe\u0301 noir', {}],
  ["it's 10 km", 'it’s 10\u00a0km', {}],
  ['日本', 'これは日本語', { wholeWord: true }],
  ['word '.repeat(2000), `A ${'word '.repeat(2000)}`, {}],
])('case %#: a long document finds it every time, also after edits', async (query, text, options) => {
  const { agent } = await open(paragraphs(...filler, text, ...filler))
  const count = async () => (await agent.call('doc_search', { query, ...options })).matches.length
  expect([await count(), await count()]).toEqual([1, 1])
  await agent.run({ op: 'block.insert', nodes: paragraphs(text).content, position: 'start' })
  expect(await count()).toBe(2)
  await agent.run({ op: 'text.replace', find: 'Filler text 399', replace: text, occurrence: 2 })
  expect(await count()).toBe(3)
})

test.each([
  ['cafe', 'cafe\u0301'],
  ['\u00a0', 'a b'],
  ['’', "'"],
  ['a.c', 'abc'],
])('%j does not find %j', async (query, text) => {
  const { agent } = await open(paragraphs(text))
  expect((await agent.call('doc_search', { query })).matches).toEqual([])
})

test('a match has its section, and addresses are searched on request', async () => {
  const { agent } = await open('# Links\n\n- see [old](https://old.example)')
  const search = async (args) => (await agent.call('doc_search', { query: 'old', ...args })).matches
  expect(await search()).toEqual([
    { document: 'doc.json', id: /\[#(\w+)\] - /.exec(await agent.read())[1], text: 'see old', section: 'Links' },
  ])
  expect(await search({ in: ['urls'] })).toMatchObject([{ text: 'https://old.example' }])
})
