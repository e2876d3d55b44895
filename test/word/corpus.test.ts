import { describe, expect, test } from 'vitest'
import { bodyOf, lacksCorpus } from '../support/stet.ts'
import {
  corpusFile,
  corpusFiles,
  DOCX,
  faultsIn,
  inOffice,
  lacksChecker,
  lacksOffice,
  openWord,
  partsOf,
  textsOf,
} from '../support/word.ts'

const WHOLE = { limit: 4_000_000 }
const revised = corpusFiles('revisions').filter((name) => !/-(?:Accepted|Rejected)\.docx$/.test(name))
const all = [
  ...corpusFiles(),
  ...['pairs', 'revisions'].flatMap((folder) => corpusFiles(folder).map((name) => `${folder}/${name}`)),
]

describe.skipIf(lacksCorpus)('real files', () => {
  test.each(all.filter((name) => !/ed\.docx$/.test(name)))(
    'writing back %s changes nothing, as shorthand or as JSON',
    async (name) => {
      const { agent, bytes, original } = await openWord(corpusFile(name))
      const shown = await agent.read(WHOLE)
      expect(shown).not.toContain('stet warning')
      for (const given of [{ content: bodyOf(shown) }, { nodes: await agent.nodes() }])
        expect((await agent.run({ op: 'block.replace', target: 'doc', ...given }, { mode: 'preview' })).diff).toBe('')
      expect(bytes()).toEqual(original)
    },
  )

  test.each(corpusFiles().filter((name) => name !== 'empty.docx'))(
    'one word in %s changes only its paragraph',
    async (name) => {
      const { agent, bytes, original } = await openWord(corpusFile(name))
      const target = /^ *\[#(\w+)\] (?![:|]).*\p{L}/mu.exec(await agent.read())?.[1]
      await agent.run(
        target ? { op: 'text.insert', target, content: 'Zebra' } : { op: 'block.insert', content: 'Zebra' },
      )
      const [before, after] = [await partsOf(original), await partsOf(bytes())]
      const changed = Object.keys(after).filter((part) => after[part] !== before[part])
      expect(changed).toHaveLength(1)
      const [old, now] = [before, after].map((parts) => parts[changed[0]].split(/(?=<w:p[ >])|(?<=<\/w:p>)/))
      expect(now.filter((piece) => !old.includes(piece))).toEqual([expect.stringContaining('Zebra')])
      await agent.run({ op: 'history.undo' })
      expect(bytes()).toEqual(original)
    },
  )
})

describe.skipIf(lacksChecker)('the files with revisions', () => {
  test('are all there', () => expect(revised).toHaveLength(40))

  test.each(revised)('%s gives its accepted and its rejected form', async (name) => {
    for (const [decision, ending] of [
      ['accept', 'Accepted'],
      ['reject', 'Rejected'],
    ]) {
      const [whole, single, model] = await Promise.all(
        [name, name, name.replace('.docx', `-${ending}.docx`)].map((one) =>
          openWord(corpusFile(`revisions/${one}`), { approve: 'none' }),
        ),
      )
      await whole.agent.run({ op: `suggestion.${decision}`, all: true })
      for (let left = await single.agent.suggestions(); left.length > 0; left = await single.agent.suggestions())
        await single.agent.run({ op: `suggestion.${decision}`, id: left.at(-1).id })
      const paths = [whole, single, model].map(({ folder }) => folder.path('doc.docx'))
      const [found, oneByOne, expected] = await textsOf(paths, 'accept')
      expect([found, oneByOne], decision).toEqual([expected, expected])
      const lines = async ({ agent }) => (await agent.shown({ format: 'text' })).split(/\s+/).filter(Boolean)
      expect(await lines(whole), decision).toEqual(await lines(model))
      for (const [part, xml] of Object.entries(await partsOf(whole.bytes())))
        expect(
          xml.match(
            /<w:(?:ins|del|move[FT]\w+|\w+Change|cell(?:Ins|Del|Merge)|del(?:Instr)?Text|customXml\w+Range\w+)[ />]/g,
          ),
          part,
        ).toBeNull()
      expect(await faultsIn(paths.slice(0, 2), `${DOCX}/revisions/${name}`)).toEqual([])
      await whole.other().run({ op: 'history.undo' })
      expect(whole.bytes()).toEqual(whole.original)
    }
  })
})

test.skipIf(lacksOffice)('at least 99% of list numbers are those of LibreOffice', { timeout: 600_000 }, async () => {
  const names = [...corpusFiles(), ...corpusFiles('pairs').map((name) => `pairs/${name}`)]
  const [seen, misses] = [
    await inOffice(
      names.map((name) => `${DOCX}/${name}`),
      '--accept',
    ),
    [],
  ]
  const squeezed = (text) => text.replace(/[^\p{L}\p{N}.()]/gu, '')
  let count = 0
  for (const [n, name] of names.entries()) {
    const shown = squeezed(await (await openWord(corpusFile(name))).agent.shown({ format: 'text' }))
    for (const [label, text] of seen[n].paragraphs.filter(([own]) => /[\p{L}\p{N}]/u.test(own) && own !== 'o')) {
      count++
      if (!shown.includes(squeezed(label + text.slice(0, 30)))) misses.push(`${name}: ${label} ${text.slice(0, 30)}`)
    }
  }
  expect(count).toBeGreaterThan(3000)
  expect(misses.length / count, misses.slice(0, 20).join('\n')).toBeLessThanOrEqual(0.01)
  // One file has most of the numbers, and must not hide the others.
  expect(misses.length, misses.join('\n')).toBeLessThan(5)
})
