import { readFileSync } from 'node:fs'
import { extname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { diceFor, seeded } from '../support/arbitraries.ts'
import {
  ALL_MARKDOWN_FILES,
  blocksOf,
  corpusMarkdown,
  EXAMPLES,
  MARKDOWN_FILES,
  markdownFile,
  renderGfm,
} from '../support/markdown.ts'
import { CORPUS, lacksCorpus } from '../support/stet.ts'
import { checkEdit, EDITS, wordsIn } from './differential.ts'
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

  test.each(MARKDOWN_FILES)('a read and a write-back change no byte of %s', (name) =>
    writesBackUnchanged(corpusMarkdown(name)),
  )

  describe('edits change only what was asked, and mean the same to another parser', () => {
    const landed = new Map(Object.keys(EDITS).map((name) => [name, 0]))
    let [files, refused] = [0, 0]

    test.each(ALL_MARKDOWN_FILES.map((path, index) => [path, index]))('%s', async (path, index) => {
      const [source, dice] = [readFileSync(join(CORPUS, path), 'utf8'), diceFor(index)]
      const file = markdownFile(source, {}, `doc${extname(path)}`)
      const words = await wordsIn(source, file.agent)
      for (let round = 0; round < seeded(1).numRuns; round++) {
        // Awkward text in every file, and then the edits that have had the fewest turns.
        const rarest = [...landed.keys()].sort((a, b) => landed.get(a) - landed.get(b))
        let left = 3
        for (const name of ['awkward text', ...rarest]) {
          const hasLanded = left > 0 ? await checkEdit(file, words, name, dice) : undefined
          if (hasLanded) landed.set(name, landed.get(name) + 1)
          if (hasLanded === false) refused++
          if (hasLanded !== undefined) left--
        }
        if (round === 0 && left < 3) files++
      }
    })

    test('and enough of each kind landed', () => {
      const total = [...landed.values()].reduce((sum, count) => sum + count)
      expect([...landed].filter(([, count]) => count < 3)).toEqual([])
      expect(files).toBeGreaterThan(ALL_MARKDOWN_FILES.length * 0.8)
      expect(refused).toBeLessThan(total / 20)
    })
  })

  describe.each(EXAMPLES)('example $example', ({ markdown, example }) => {
    test('is written back unchanged', () => writesBackUnchanged(markdown))
    test('takes a word', () => replacesWords(markdown, 3))
    // Example 173 is a <style> that is never closed, so nothing can come after it.
    test('takes and loses a block', () => insertsAndDeletes(markdown, 3, example === 173 ? 'before' : 'after'))
  })
})
