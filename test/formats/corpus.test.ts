import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { agentIn, bodyOf, CORPUS, folderWith, lacksCorpus } from '../support/stet.ts'

const names = existsSync(CORPUS) ? readdirSync(join(CORPUS, 'json')) : ['the corpus']
const WORD = /(?<![\p{L}\p{N}])\p{L}{3,}(?![\p{L}\p{N}])/gu
const WORDLESS = /^(?:adf-invalid-(?:empty-text|nested-table)|blocknote-table|sdoc-report-template|tiptap1-embed)\./

async function openCorpus(name) {
  const bytes = readFileSync(join(CORPUS, 'json', name))
  const folder = folderWith({ 'doc.json': bytes })
  const { documents } = await agentIn(folder).call('doc_list')
  expect(documents.length).toBeGreaterThan(0)
  return { bytes, folder, fields: documents.map(({ field }) => field) }
}

/** The file is the original with exactly one occurrence of the word replaced. */
function expectOneWordChanged(folder, bytes, word) {
  const [head, tail, extra] = folder.text().split('Zzyzx')
  expect(extra).toBeUndefined()
  expect(Buffer.from(head + word + tail).equals(bytes), `replacing ${word}`).toBe(true)
}

describe.skipIf(lacksCorpus).each(names)('%s', (name) => {
  test('reading, in every way, writes nothing', async () => {
    const { bytes, folder, fields } = await openCorpus(name)
    const agent = agentIn(folder)
    for (const field of fields) {
      for (const format of ['shorthand', 'markdown', 'text', 'json']) await agent.read({ field, format })
      await agent.read({ field, view: 'outline' })
      await agent.call('doc_describe', { document: 'doc.json', field })
    }
    await agent.call('doc_search', { query: 'e' })
    expect(readFileSync(folder.path()).equals(bytes)).toBe(true)
    expect(readdirSync(folder.root)).toEqual(['doc.json'])
  })

  test('writing back the shorthand, whole or block by block, changes nothing', async () => {
    const { bytes, folder, fields } = await openCorpus(name)
    const agent = agentIn(folder)
    for (const field of fields) {
      const page = await agent.read({ field, limit: 4_000_000 })
      expect(await agent.run({ op: 'block.replace', target: 'doc', content: page }, { field })).toMatchObject({
        changed: false,
      })
      const targets = [...page.matchAll(/\[#([a-z]{7})\] /g)]
      expect(targets.length > 0).toBe(bodyOf(page) !== '')
      for (const [, target] of targets) {
        const content = await agent.read({ field, target })
        expect(await agent.run({ op: 'block.replace', target, content }, { field }), content).toMatchObject({
          changed: false,
        })
      }
    }
    expect(readFileSync(folder.path()).equals(bytes)).toBe(true)
  })

  test('one word changed, by a quote or in the shorthand, changes only its bytes', async () => {
    const { bytes, folder, fields } = await openCorpus(name)
    const field = fields.at(-1)
    const texts = []
    JSON.stringify((await agentIn(folder).read({ field, format: 'json', limit: 4_000_000 })).blocks, (_, value) => {
      if (value?.type === 'text') texts.push(value.text)
      return value
    })
    const page = bodyOf(await agentIn(folder).read({ field, limit: 4_000_000 }))
    const words = [...new Set(texts.join(' ').match(WORD))]
    expect(words.length === 0).toBe(WORDLESS.test(name))
    for (const word of words.filter((_, i) => i % Math.ceil(words.length / 12) === 0)) {
      folder.write(bytes)
      await agentIn(folder).run({ op: 'text.replace', find: word, replace: 'Zzyzx', occurrence: 1 }, { field })
      expectOneWordChanged(folder, bytes, word)
      if (page.split(word).length > 2) continue
      folder.write(bytes)
      await agentIn(folder).run({ op: 'block.replace', target: 'doc', content: page.replace(word, 'Zzyzx') }, { field })
      expectOneWordChanged(folder, bytes, word)
    }
  })

  test('a paragraph can be added and removed again, leaving every byte', async () => {
    const { bytes, folder, fields } = await openCorpus(name)
    const agent = agentIn(folder)
    const { blocks } = await agent.run({ op: 'block.insert', content: 'Added **here**.' }, { field: fields[0] })
    expect(await agentIn(folder).shown({ field: fields[0] })).toMatch(/\n\nAdded \*\*here\*\*\.$/)
    await agent.run({ op: 'block.delete', target: blocks[0].id }, { field: fields[0] })
    expect(readFileSync(folder.path()).equals(bytes)).toBe(true)
  })
})

describe.skipIf(lacksCorpus)('declared editor contexts', () => {
  const declared = (name) => ({
    declared: declareSchema(
      JSON.parse(readFileSync(join(CORPUS, 'schemas', `tiptap-${name}.editor-context.json`), 'utf8')),
    ),
  })

  test('the rich one takes all its types, and checks values', async () => {
    const content = [
      '# Plan {textAlign=center}',
      ':::alert{type=warning}\nMind :mention[Ann]{id=u1} and $x^2$\n:::',
      ':::details{open=true}\n:::detailsSummary\nMore\n:::\n\n:::detailsContent\n:highlight[Hot]{color=red} :underline[now]\n:::\n:::',
      '$$\n\\frac{a}{b}\n$$',
      '- [x] done',
      '![Map](map.png)',
    ].join('\n\n')
    const agent = agentIn(folderWith(), declared('rich'))
    await agent.run({ op: 'doc.create', content })
    expect(await agent.shown()).toBe(content)
    expect(
      await agent.refused({ op: 'block.set', target: await agent.id('Mind'), attrs: { type: 'loud' } }),
    ).toMatchObject({
      code: 'SCHEMA_VIOLATION',
      allowed: ['info', 'warning', 'error', 'success'],
    })
    expect((await agent.refused({ op: 'block.set', target: await agent.id('Plan'), attrs: { size: 3 } })).code).toBe(
      'SCHEMA_VIOLATION',
    )
  })

  test('the starter kit refuses what it lacks, and says what it has', async () => {
    const agent = agentIn(folderWith(), declared('starter-kit'))
    await agent.run({ op: 'doc.create', content: 'Costs $x$.' })
    expect(await agent.shown({ format: 'text' })).toBe('Costs $x$.')
    expect(await agent.refused({ op: 'block.insert', content: '| a |\n| - |' })).toMatchObject({
      code: 'SCHEMA_VIOLATION',
      allowed: expect.arrayContaining(['heading']),
    })
    expect(await agent.refused({ op: 'table.deleteRow', target: 'abcdefg' })).toMatchObject({
      code: 'COMMAND_UNAVAILABLE',
      reason: 'schema',
    })
  })
})
