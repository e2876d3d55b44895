/** Written numbers and marks in a real contract mean what their writer meant, whatever stands near them. */
import { describe, expect, test } from 'vitest'
import { atTerminal, lacksTerminal } from '../support/client.ts'
import { clause, corpusFile, docx, faultsIn, lacksChecker, openWord, para } from '../support/word.ts'

describe.skipIf(lacksChecker)('after a numbered clause', () => {
  test.each([
    'Steps:\n\n1. Send\n2. Check\n3. Pay',
    '| Item | Fee |\n| --- | --- |\n| Setup | 1.5 |\n| (a) Run | 2.5 days |',
    'Client pays:\n\n(a) travel;\n\n(b) lodging.',
    '1.5',
  ])('%j reads back as it was written', async (content) => {
    const { agent, other, folder, original } = await openWord(corpusFile('cross-references.docx'))
    const [before, later] = [await agent.shown({ section: '3.2' }), await agent.shown({ section: '4' })]
    await agent.run({ op: 'section.append', section: '3.2', content })
    const lines = (text) => text.split(/\n+/)
    expect(lines(await other().shown({ section: '3.2' }))).toEqual([...lines(before), ...lines(content)])
    expect(await other().shown({ section: '4' })).toBe(later)
    folder.write(original, 'original.docx')
    expect(await faultsIn([folder.path('doc.docx')], folder.path('original.docx'))).toEqual([])
  })
})

test('a bold cell of a new table makes no other cell bold', async () => {
  const content = '| A | B |\n| --- | --- |\n| **Ann** | one |\n| Ben | two |'
  const { agent } = await openWord(docx(para('Intro')))
  await agent.run({ op: 'block.insert', content })
  expect(await agent.shown()).toContain('| **Ann** | one |\n| Ben | two |')
})

test('a link without an address is its words', async () => {
  const { agent, body } = await openWord(docx(para('Intro')))
  await agent.run({ op: 'block.insert', content: 'See [this]() here.' })
  expect([await agent.shown(), (await body()).includes('r:id')]).toEqual(['Intro\n\nSee this here.', false])
})

describe.skipIf(lacksTerminal)('lettered items after other text', () => {
  const letters =
    '<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%1)"/></w:lvl>'
  const numbering = `<w:abstractNum w:abstractNumId="0">${letters}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>`
  const items = [...'abcdefgh'].map((letter) => clause(`Item ${letter}`, 0)).join('')

  test.each(['(a) travel;\n\n(b) lodging.', '(i) ninth;\n\n(j) tenth.'])(
    '%j keep their letters when a person approves them later',
    async (content) => {
      const { other, folder } = await openWord(docx(items + para('Other text'), { numbering }))
      await other({ approve: 'all' }).refused({ op: 'block.insert', content })
      atTerminal(['approve', folder.path('doc.docx')], 'y\n')
      expect((await other().shown()).split('Other text')[1].trim()).toBe(content)
    },
  )
})
