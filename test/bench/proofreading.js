import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { LocalLinter } from 'harper.js'
import { binary } from 'harper.js/binary'
import { firstParagraphs, local, median, prose, report, STET, scratch, settle, start, timed } from './support.js'

const CORPUS = local('../../../shared/corpus/markdown')

export async function fixes() {
  const document = 'fixes.json'
  writeFileSync(join(scratch, document), JSON.stringify(prose(10_000), null, 2))
  const stet = await start([...STET, scratch])
  const times = { 1: [], 500: [] }
  for (let round = 0; round < 15; round++) {
    for (const count of [1, 500]) {
      const places = await firstParagraphs(stet, document, count)
      const given = places.map((place) => ({ ...place, replace: place.find.replace(' ', 's ') }))
      let result
      await settle()
      times[count].push(
        await timed(async () => {
          result = await stet.call('proofread_apply', { document, fixes: given })
        }),
      )
      if (JSON.parse(result).results.some(({ success }) => !success)) throw new Error(`The fixes went wrong: ${result}`)
    }
  }
  report('500 fixes in one call, 10,000 blocks, against one', median(times[500]), median(times[1]), 'ms', '<= 10')
  await stet.close()
}

/** Ways to get a word wrong. Each gives nothing for a word that it does not fit. */
const CONFUSED = { a: 'an', an: 'a', its: "it's", their: 'there', than: 'then', your: "you're", is: 'are', has: 'have' }
const FAULTS = [
  (word, at) => word.length > 4 && word.slice(0, at) + word[at + 1] + word[at] + word.slice(at + 2),
  (word, at) => word.length > 4 && word.slice(0, at) + word.slice(at + 1),
  (word, at) => word.length > 4 && word.slice(0, at) + word[at] + word.slice(at),
  (word, at) => word.length > 4 && `${word.slice(0, at)}${'aeiou'[at % 5]}${word.slice(at + 1)}`,
  (word) => word.length < 5 && `${word} ${word}`,
  (word) => Object.hasOwn(CONFUSED, word) && CONFUSED[word],
]

function textblocksOf(node) {
  if (/code/i.test(node.type) || !node.content) return []
  return node.content.some(({ type }) => type === 'text') ? [node] : node.content.flatMap(textblocksOf)
}
const textOf = (block) => block.content.map(({ type, text }) => text ?? (type === 'hardBreak' ? '\n' : '')).join('')

/** Puts one fault into each block of twelve words or more, outside code and links. */
function plant(blocks, random) {
  return blocks.flatMap((block, index) => {
    if (textOf(block).split(' ').length < 12) return []
    const choices = block.content.flatMap((leaf) =>
      leaf.marks?.some(({ type }) => ['code', 'link'].includes(type))
        ? []
        : [...(leaf.text ?? '').matchAll(/(?<= )[a-z]+(?= )/g)].flatMap(({ 0: word, index: at }) => {
            const wrong = FAULTS[index % FAULTS.length](word, 1 + Math.floor(random() * (word.length - 2)))
            return wrong && wrong !== word ? { leaf, at, word, wrong } : []
          }),
    )
    if (choices.length === 0) return []
    const { leaf, at, word, wrong } = choices[Math.floor(random() * choices.length)]
    leaf.text = leaf.text.slice(0, at) + wrong + leaf.text.slice(at + word.length)
    const from = textOf({ content: block.content.slice(0, block.content.indexOf(leaf)) }).length + at
    return { block, from, to: from + wrong.length }
  })
}

export async function checker() {
  if (!existsSync(CORPUS)) return console.error('The corpus is not here, so the checker is skipped.')
  const linter = new LocalLinter({ binary })
  const bare = async (block) => (await linter.lint(textOf(block), { language: 'plaintext' })).map((lint) => lint.span())
  const stet = await start([...STET, scratch])
  async function findings(document) {
    const all = []
    for (let cursor, isFirst = true; isFirst || cursor; isFirst = false) {
      const page = JSON.parse(await stet.call('proofread_check', { document, cursor }))
      all.push(...page.findings)
      cursor = page.next
    }
    return all
  }
  let seed = Number(process.env.STET_SEED ?? 1)
  const random = () => {
    seed = (seed * 48271) % 2147483647
    return seed / 2147483647
  }
  const totals = { ours: 0, bare: 0, caught: 0, kept: 0 }
  for (const name of readdirSync(CORPUS).filter((file) => !file.includes('japanese'))) {
    const [clean, faulty] = [`${name}.json`, `${name}.faulty.json`]
    const source = readFileSync(join(CORPUS, name), 'utf8').replace(/^---\r?\n.*?\n---/s, '')
    // Some files have directives of their own, which shorthand would take for nodes.
    const content = source.replace(/^[ \t]*:::.*$/gm, '')
    await stet.call('doc_execute', { document: clean, commands: [{ op: 'doc.create', content }] })
    const json = JSON.parse(readFileSync(join(scratch, clean), 'utf8'))
    const blocks = textblocksOf(json)
    const raised = findings(clean)
    totals.bare += (await linter.lint(content, { language: 'markdown' })).length
    totals.ours += (await raised).length

    const planted = plant(blocks, random)
    writeFileSync(join(scratch, faulty), JSON.stringify(json))
    // Each finding is replaced by a sign, which shows where in the document it points.
    const signs = (await findings(faulty)).map((finding) => ({ ...finding, replace: '☞' }))
    if (signs.length > 0) await stet.call('proofread_apply', { document: faulty, fixes: signs })
    const marked = textblocksOf(JSON.parse(readFileSync(join(scratch, faulty), 'utf8')))
    for (const { block, from, to } of planted) {
      const hits = (await bare(block)).filter(({ start: begin, end }) => begin < to && end > from)
      if (hits.length === 0) continue
      totals.caught++
      const unflagged = textOf(marked[blocks.indexOf(block)])
      const count = (text) => text.split(textOf(block).slice(from - 1, to + 1)).length
      if (count(unflagged) < count(textOf(block))) totals.kept++
    }
  }
  report('Flags on the corpus, against bare harper.js', totals.ours, totals.bare, 'flags', '<= 0.333')
  report('Planted faults found, of those that bare harper.js finds', totals.kept, totals.caught, 'faults', '>= 0.9')
  await stet.close()
}
