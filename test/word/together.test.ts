/** What belongs together in a Word file stays together when text is split, moved, undone or approved. */
import { describe, expect, test } from 'vitest'
import { agentIn } from '../support/stet.ts'
import { bookmark, clause, docx, field, NUMBERING, openWord, para, run, table, tracked } from '../support/word.ts'
import { PICTURE } from './random-commands.ts'

const SUGGEST = { mode: 'suggest' }
const ACCEPT = { op: 'suggestion.accept', all: true }
const replace = (find, text) => ({ op: 'text.replace', find, replace: text })
const character = (type) => `<w:r><w:fldChar w:fldCharType="${type}"/></w:r>`
const CONTENTS =
  para(`${character('begin')}<w:r><w:instrText>TOC</w:instrText></w:r>${character('separate')}${run('First entry')}`) +
  para(run('Last entry') + character('end'))
const control = (properties, text) =>
  `<w:sdt xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"><w:sdtPr>${properties}</w:sdtPr><w:sdtContent>${run(text)}</w:sdtContent></w:sdt>`

test('a clause is not deleted with a sub-clause that someone has changed since it was read', async () => {
  const body = clause('Fees', 0) + clause('Due monthly', 1) + clause('Law', 0)
  const { agent, other } = await openWord(docx(body, { numbering: NUMBERING }))
  await agent.read()
  const remove = { op: 'block.delete', target: await agent.id('Fees') }
  await other().run(replace('monthly', 'weekly'))
  expect(await agent.refused(remove)).toMatchObject({ code: 'CONFLICT', current: { text: 'Due weekly' } })
  await agent.read()
  await agent.run(remove)
  expect(await agent.shown()).toBe('1. Law')
})

test.each([{}, SUGGEST])("a word put before someone's replacement does not split it, with %j", async (options) => {
  const body = para(run('Pay within ') + tracked('del', 'thirty') + tracked('ins', 'sixty') + run(' days.'))
  const { agent } = await openWord(docx(body))
  await agent.run(replace('within', 'within about'), options)
  const theirs = (await agent.suggestions()).filter(({ userId }) => userId === 'Ann')
  expect(theirs).toMatchObject([{ before: 'thirty', after: 'sixty' }])
  await agent.run([{ op: 'suggestion.reject', id: theirs[0].id }])
  expect((await agent.read({ format: 'text' })).split('\n').at(-1)).toBe('Pay within about thirty days.')
})

describe('an undo after later work', () => {
  test('does not overwrite a later note', async () => {
    const { agent } = await openWord(undefined)
    await agent.run({ op: 'doc.create', content: 'First.\n\nSecond.[^a]\n\n[^a]: Old note.' })
    const { changeId } = await agent.run({ op: 'block.delete', target: await agent.id('Second') })
    await agent.run({ op: 'text.addFootnote', find: 'First.', content: 'New note.' })
    expect((await agent.refused({ op: 'history.undo', changeId })).code).toBe('CONFLICT')
    expect(await agent.shown()).toBe('First.[^1]\n\n[^1]: New note.')
  })

  test('repeats no id', async () => {
    const { other, body } = await openWord(docx(para('one') + para('two') + para('three')))
    await other().run(replace('one', 'uno'), SUGGEST)
    const { changeId } = await other().run(ACCEPT)
    await other().run(replace('three', 'tres'), SUGGEST)
    await other().run({ op: 'history.undo', changeId })
    expect(new Set((await body()).match(/w:id="\d+"/g)).size).toBe(4)
  })
})

test.each([
  ['apply', 0],
  ['suggest', 1],
])('a paragraph that is split keeps the fields and comments of both halves (%s)', async (mode, changes) => {
  const whole = `${bookmark('fee', run('The fee is due under '))}${field('REF a', '4.2')}${run('. Late payment bears interest, as in ')}${field('REF b', '9.1')}`
  const { agent, body } = await openWord(docx(para(whole) + para('End')))
  await agent.comment({ op: 'createThread', find: 'is due', content: 'When?' })
  const content = 'The fee is due under 4.2.\n\nLate payment bears interest, as in 9.1'
  await agent.run({ op: 'block.replace', target: await agent.id('The fee'), content }, { mode })
  expect(await agent.suggestions()).toHaveLength(changes)
  if (changes) await agent.run(ACCEPT)
  expect(await agent.shown({ format: 'text' })).toMatch(/under 4\.2\.\n+Late payment/)
  expect(await body()).toMatch(/"fee"\/><w:r>.*The fee.*REF a.*<\/w:p><w:p.*REF b/)
  expect(await agent.threads()).toMatchObject([{ quote: 'is due' }])
})

describe('a move', () => {
  test('of one end of a field is refused', async () => {
    const { agent } = await openWord(docx(CONTENTS + para('Text')))
    const error = await agent.refused({ op: 'block.move', target: await agent.id('First'), to: await agent.id('Text') })
    expect(error.message).toMatch(/one end of a field/)
  })

  test('leaves the start of a range before its end', async () => {
    const { agent, body } = await openWord(docx(`<w:p>${bookmark('b', `${run('One')}</w:p><w:p>${run('Two')}`)}</w:p>`))
    await agent.run({ op: 'block.move', target: await agent.id('One'), to: await agent.id('Two') })
    expect(await body()).toMatch(/Two.*bookmarkStart.*bookmarkEnd.*One/)
  })

  test('to another file takes its notes and pictures, and is refused with tracked changes', async () => {
    const { agent, folder } = await openWord(undefined)
    const there = agentIn(folder, {}, 'there.docx')
    await there.run({ op: 'doc.create', content: 'There.[^a]\n\n[^a]: Its own.' })
    await agent.run({ op: 'doc.create', content: '# Stays\n\nA\n\n# Goes\n\nHere.[^a]\n\n[^a]: Taken along.' })
    await agent.run({ op: 'image.uploadFile', data: PICTURE, name: 'dot.png', alt: 'Dot' })
    const move = { op: 'section.move', section: 'Goes', toDocument: 'there.docx' }
    await agent.run(replace('Here', 'Hither'), SUGGEST)
    expect((await agent.refused(move)).message).toMatch(/tracked changes/)
    await agent.run([ACCEPT])
    await agent.run(move)
    expect(await there.shown()).toMatch(/Hither\.\[\^2\]\n\n!\[Dot\]\(media.*\[\^1\]: Its own.*\[\^2\]: Taken along/s)
    expect(await agent.shown()).toBe('# Stays\n\nA')
  })
})

describe('an accepted deletion', () => {
  test('leaves two tables apart', async () => {
    const between = table(['a']).replace('<w:p/>', para('between'))
    const { agent, body } = await openWord(docx(between + table(['b']).replace('<w:p/>', para('z'))))
    await agent.run({ op: 'block.delete', target: await agent.id('between') }, SUGGEST)
    await agent.run(ACCEPT)
    expect((await body()).replace(/<w:tbl>.*?<\/w:tbl>/g, 'T')).toBe(`T<w:p/>T${para('z')}`)
  })

  test('takes a whole field that spans paragraphs', async () => {
    const { agent, body } = await openWord(docx(CONTENTS + para('Text')))
    await agent.run({ op: 'block.delete', target: await agent.id('First'), through: await agent.id('Last') }, SUGGEST)
    await agent.run(ACCEPT)
    expect(await body()).toBe(para('Text'))
  })
})

test('a control’s tick follows its text, and a locked control stays', async () => {
  const box = control('<w14:checkbox><w14:checked w14:val="0"/></w14:checkbox>', '☐')
  const { agent, body } = await openWord(
    docx(para(box) + para(run('Pick ') + control('<w:lock w:val="sdtLocked"/>', 'Red'))),
  )
  await agent.run(replace('☐', '☒'))
  expect(await body()).toContain('<w14:checked w14:val="1"/>')
  expect((await agent.refused(replace('Pick Red', 'Pick'))).code).toBe('FORBIDDEN')
})

test('new words run in the direction of their script', async () => {
  const { agent, body } = await openWord(docx(para(run('שלום', '<w:rtl/>')) + para('peace')))
  await agent.run([replace('peace', 'תודה'), replace('שלום', 'hello')])
  expect((await body()).split('</w:p>').map((one) => one.includes('<w:rtl/>'))).toEqual([false, true, false])
})

test('a template’s comments do not reach the new document', async () => {
  const { agent, folder } = await openWord(docx(para(run('Old ') + tracked('ins', 'body'))))
  await agent.comment({ op: 'createThread', find: 'Old', content: 'Private' })
  const made = agentIn(folder, {}, 'new.docx')
  await made.run({ op: 'doc.create', from: 'doc.docx', content: '# Offer' })
  expect([await made.shown(), await made.threads()]).toEqual(['# Offer', []])
})
