/** Accepting a suggestion gives what the direct edit gives, and rejecting it gives what was there, beyond the words. */
import { expect, test } from 'vitest'
import { bookmark, clause, docx, field, NUMBERING, openWord, para, run, table } from '../support/word.ts'

const SUGGEST = { mode: 'suggest' }
const decide = (agent, verdict) => agent.run({ op: `suggestion.${verdict}`, all: true })
const outline = (xml) =>
  xml
    .replace(/<w:bookmarkStart[^>]*>/g, '[')
    .replace(/<w:bookmarkEnd[^>]*>/g, ']')
    .replace(/<\/w:p>|<w:p\/>/g, '¶')
    .replace(/<[^>]*>/g, '')

const LAST =
  '<w:pageBreakBefore/><w:numPr><w:ilvl w:val="1"/><w:numId w:val="1"/></w:numPr><w:rPr><w:sz w:val="16"/></w:rPr>'

test.each([
  { op: 'block.replace', content: '## Reserved for now.\n\n## Second.' },
  { op: 'block.replace', content: 'Reserved for now.\n\nSecond.' },
  { op: 'block.insert', content: '## Second.' },
])('rejecting %j at the end gives the last paragraph its properties back', async (command) => {
  const before = para(run('Intro', '<w:b/>')) + para('The last clause is for now.', LAST)
  const { agent, body } = await openWord(docx(before, { numbering: NUMBERING }), { approve: 'none' })
  await agent.run({ ...command, target: await agent.id('last clause') }, SUGGEST)
  await decide(agent, 'reject')
  expect((await body()).match(/<w:pPr>.*<\/w:pPr>/)[0]).toBe(`<w:pPr>${LAST}</w:pPr>`)
})

const MARKED =
  para('One') + para(run('The ') + bookmark('fees', run('fees')) + run(' are due')) + para('Three') + para('Four')

test.each([
  ['deletion', { op: 'block.delete' }, 'One¶Three¶Four¶'],
  ['move', { op: 'block.move', position: 'start' }, 'The [fees] are due¶One¶Three¶Four¶'],
  ['move to the end', { op: 'block.move', position: 'end' }, 'One¶Three¶Four¶The [fees] are due¶'],
])('an accepted %s leaves no bookmark in the next paragraph', async (_, command, expected) => {
  const { agent, body } = await openWord(docx(MARKED), { approve: 'none' })
  for (const [verdict, result] of [
    ['reject', outline(MARKED)],
    ['accept', expected],
  ]) {
    await agent.run({ ...command, target: await agent.id('fees') }, SUGGEST)
    await decide(agent, verdict)
    expect(outline(await body())).toBe(result)
  }
})

test('a bookmark follows a move that has been edited since, and its two ends stay in order', async () => {
  const split =
    para('One') +
    para(`<w:bookmarkStart w:id="1" w:name="both"/>${run('Two')}`) +
    para(`${run('Three')}<w:bookmarkEnd w:id="1"/>`) +
    para('Four') +
    para('Five')
  const move = async (agent, words, position) =>
    agent.run({ op: 'block.move', target: await agent.id(words), position }, SUGGEST)
  const [edited, swapped] = await Promise.all([MARKED, split].map((xml) => openWord(docx(xml), { approve: 'none' })))
  await move(edited.agent, 'fees', 'start')
  await edited.agent.run({ op: 'text.replace', find: 'due', replace: 'payable' }, SUGGEST)
  await move(swapped.agent, 'Three', 'start')
  await move(swapped.agent, 'Two', 'end')
  for (const { agent } of [edited, swapped]) await decide(agent, 'accept')
  expect(outline(await edited.body())).toBe('The [fees] are payable¶One¶Three¶Four¶')
  expect(outline(await swapped.body())).toBe('Three[¶One¶Four¶Five¶]Two¶')
})

test('accepting a deletion warns of a cross-reference to it', async () => {
  const { agent } = await openWord(docx(MARKED + para(field('REF fees', 'them'))), { approve: 'none' })
  await agent.run({ op: 'block.delete', target: await agent.id('are due') }, SUGGEST)
  expect((await decide(agent, 'accept')).warnings).toEqual([expect.stringContaining('"fees"')])
})

test('a comment follows an accepted move', async () => {
  const { agent, other } = await openWord(docx(MARKED), { approve: 'none' })
  await agent.comment({ op: 'createThread', find: 'are', content: 'When?' })
  await agent.run({ op: 'block.move', target: await agent.id('fees'), position: 'start' }, SUGGEST)
  expect((await decide(agent, 'accept')).warnings).toBeUndefined()
  expect(await other().threads()).toMatchObject([{ quote: 'are', blockText: 'The fees are due' }])
})

test.each(['accept', 'reject'])('to %s adds no paragraph after a table in a content control', async (verdict) => {
  const control = `<w:sdt><w:sdtContent>${para('Title')}${table(['a']).replace(/<w:p\/>$/, '')}</w:sdtContent></w:sdt>`
  const { agent, body } = await openWord(docx(para('Pay now') + control + para('End')), { approve: 'none' })
  await agent.run({ op: 'text.replace', find: 'now', replace: 'later' }, SUGGEST)
  await decide(agent, verdict)
  expect(outline(await body())).toBe(`Pay ${verdict === 'accept' ? 'later' : 'now'}¶Title¶a¶End¶`)
})

const control = (properties, text) =>
  `<w:sdt><w:sdtPr>${properties}</w:sdtPr><w:sdtContent>${run(text)}</w:sdtContent></w:sdt>`

test.each(['accept', 'reject'])('to %s words in and beside a content control keeps the control', async (verdict) => {
  const { agent, body } = await openWord(docx(para(run('old and ') + control('<w:text/>', 'the old name'))), {
    approve: 'none',
  })
  await agent.run({ op: 'text.replace', find: 'old', replace: 'new', all: true }, SUGGEST)
  await decide(agent, verdict)
  expect(outline(/<w:sdtContent>.*<\/w:sdtContent>/.exec(await body())[0])).toBe(
    `the ${verdict === 'accept' ? 'new' : 'old'} name`,
  )
})

test.each([
  [{ op: 'block.delete' }, '1'],
  [{ op: 'text.replace', find: '☒', replace: '☐' }, '0'],
])('a checkbox is ticked again when %j is rejected', async (command, pending) => {
  const box = control(
    '<w14:checkbox xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"><w14:checked w14:val="1"/></w14:checkbox>',
    '☒',
  )
  const { agent, body } = await openWord(docx(para(box + run(' Agreed')) + para('End')), { approve: 'none' })
  const tick = async () => /checked w14:val="(.)"/.exec(await body())[1]
  await agent.run({ ...command, target: await agent.id('Agreed') }, SUGGEST)
  expect(await tick()).toBe(pending)
  await decide(agent, 'reject')
  expect(await tick()).toBe('1')
})

test.each([run('X'), '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>'])(
  'a decision leaves a checkbox with a sign of its own ticked: %s',
  async (sign) => {
    const box = `<w:sdt><w:sdtPr><w14:checkbox xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"><w14:checked w14:val="1"/><w14:checkedState w14:val="0058"/></w14:checkbox></w:sdtPr><w:sdtContent>${sign}</w:sdtContent></w:sdt>`
    const { agent, body } = await openWord(docx(para(box + run(' Agreed')) + para('End')), { approve: 'none' })
    await agent.run({ op: 'block.delete', target: await agent.id('Agreed') }, SUGGEST)
    await decide(agent, 'reject')
    expect(await body()).toContain('<w14:checked w14:val="1"/>')
  },
)

test('a link on the middle of a word is tracked', async () => {
  const { agent } = await openWord(docx(para('The Customer pays')), { approve: 'none' })
  await agent.run({ op: 'link.set', find: 'to', href: 'https://example.org/' }, SUGGEST)
  await decide(agent, 'reject')
  expect(await agent.shown()).toBe('The Customer pays')
})

test('a cross-reference goes when the phrase that ends in it is replaced', async () => {
  const { agent, body } = await openWord(docx(para(run('Pay under Section ') + field('REF fees', '3.1') + run(' now'))))
  const { warnings } = await agent.run({ op: 'text.replace', find: 'Section 3.1', replace: 'Schedule B' })
  expect([outline(await body()), warnings]).toEqual(['Pay under Schedule B now¶', undefined])
})

test('an item is found by the number of its clause, also if it is in a list of its own', async () => {
  const letters =
    '<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%1)"/></w:lvl>'
  const numbering = `<w:abstractNum w:abstractNumId="1">${letters}</w:abstractNum>${NUMBERING}<w:num w:numId="3"><w:abstractNumId w:val="1"/></w:num>`
  const clauses = [
    clause('Terms', 0),
    clause('First', 0, 3),
    clause('Fees', 0),
    clause('Late', 1),
    clause('Second', 0, 3),
  ]
  const { agent } = await openWord(docx(clauses.join(''), { numbering }))
  expect(await agent.shown({ section: '1(a)' })).toBe('(a) First')
  for (const section of ['1(b)', '2(b)'])
    expect((await agent.refusal('doc_read', { document: 'doc.docx', section })).code).toBe('NOT_FOUND')
})
