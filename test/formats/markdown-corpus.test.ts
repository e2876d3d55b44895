import { describe, expect, test } from 'vitest'
import { blocksOf, corpusMarkdown, EXAMPLES, MARKDOWN_FILES, markdownFile, renderGfm } from '../support/markdown.ts'
import { lacksCorpus } from '../support/stet.ts'
import { refusalOnly } from './refusals.ts'

const topBlocks = async (agent) => (await agent.read({ format: 'json', limit: 4_000_000 })).blocks
const spread = (items, count) => items.filter((_, i) => i % Math.ceil(items.length / count) === 0)

async function writesBackUnchanged(source) {
  const { agent, text } = markdownFile(source)
  for (const format of ['shorthand', 'markdown']) {
    const content = await agent.read({ format, limit: 4_000_000 })
    expect((await agent.run({ op: 'block.replace', target: 'doc', content })).changed, content.slice(0, 500)).toBe(
      false,
    )
  }
  expect((await agent.run({ op: 'block.replace', target: 'doc', nodes: await agent.nodes() })).changed).toBe(false)
  expect(text()).toBe(source)
}

/** A link that was named by its own text gains that name as its label. */
const withoutLabels = (text) => text.replace(/\](?:\[(?:\\.|[^\]])*\])+/g, ']')

async function replacesWords(source, count) {
  const { agent, text, folder } = markdownFile(source)
  const shown = (await agent.shown({ format: 'text' })).replace(/\S*(?::\/\/|www\.|@|\w:\w)\S*/g, '')
  const isMarkup = (word) => new RegExp(`<[/!?[]*${word}`).test(source)
  const words = [...new Set(shown.match(/(?<![\p{L}\p{N}_'’])\p{L}{2,}(?![\p{L}\p{N}_'’])/gu))].filter(
    (word) => source.includes(word) && !isMarkup(word),
  )
  for (const word of spread(words, count)) {
    folder.write(source, 'doc.md')
    await agent.run({
      op: 'text.replace',
      find: word,
      replace: 'Zyzzyva',
      wholeWord: true,
      occurrence: 1,
      in: ['prose', 'code'],
    })
    expect(text()).toContain('Zyzzyva')
    const restored = text().replace('Zyzzyva', word)
    if (restored === source) continue
    expect(withoutLabels(restored), word).toBe(withoutLabels(source))
    expect(renderGfm(restored)).toBe(renderGfm(source))
  }
  return words.length
}

const isSeparator = (block) => block === '{"type":"html","value":"<!-- -->"}'

async function insertsAndDeletes(source, count, position = 'after') {
  const { agent, text, folder } = markdownFile(source)
  const before = blocksOf(source)
  const [added] = blocksOf('Zyzzyva')
  for (const index of spread([...(await topBlocks(agent)).keys()], count)) {
    folder.write(source, 'doc.md')
    await agent.run({ op: 'block.insert', target: (await topBlocks(agent))[index].id, content: 'Zyzzyva', position })
    const inserted = blocksOf(text())
    expect(
      inserted.filter((block) => block !== added),
      text().slice(0, 500),
    ).toEqual(before)
    expect(inserted).toContain(added)

    folder.write(source, 'doc.md')
    const { id } = (await topBlocks(agent))[index]
    const outcome = await agent.run({ op: 'block.delete', target: id }).catch(refusalOnly)
    if (outcome.code)
      expect(outcome).toMatchObject({ code: 'SCHEMA_VIOLATION', message: expect.stringContaining('still in use') })
    else {
      const left = blocksOf(text()).filter((block) => !isSeparator(block) || !outcome.warnings)
      const from = left.findIndex((block, i) => block !== before[i])
      expect(left, text().slice(0, 500)).toEqual(
        before.toSpliced(from < 0 ? left.length : from, before.length - left.length),
      )
      expect(before.length - left.length).toBeGreaterThanOrEqual(isSeparator(before[index]) ? 0 : 1)
    }
  }
}

describe.skipIf(lacksCorpus)('the corpus', () => {
  test('has its files and examples', () => expect([MARKDOWN_FILES.length, EXAMPLES.length]).toEqual([14, 680]))

  describe.each(MARKDOWN_FILES)('%s', (name) => {
    const source = corpusMarkdown(name)
    const isLong = source.length > 100_000
    test('a read and a write-back change no byte', () => writesBackUnchanged(source))
    test('replacing one word changes only that word', async () =>
      expect(await replacesWords(source, isLong ? 5 : 25)).toBeGreaterThan(0))
    test('inserting or deleting a block leaves the others as they were', () =>
      insertsAndDeletes(source, isLong ? 1 : 4))
  })

  describe.each(EXAMPLES)('example $example', ({ markdown, example }) => {
    test('is written back unchanged', () => writesBackUnchanged(markdown))
    test('takes a word', () => replacesWords(markdown, 3))
    // Example 173 is a <style> that is never closed, so nothing can come after it.
    test('takes and loses a block', () => insertsAndDeletes(markdown, 3, example === 173 ? 'before' : 'after'))
  })
})
