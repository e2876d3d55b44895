import { describe, expect, test } from 'vitest'
import { invert } from '../../src/document/patch/patch.ts'
import { doc, h, li, marked, p, paragraphs, ul } from '../support/build.ts'
import { applyPatch } from '../support/patches.ts'
import { journalOf, open } from '../support/stet.ts'

async function patchOf(json, commands) {
  const { folder, agent } = await open(json)
  await agent.run(typeof commands === 'function' ? await commands(agent.id) : commands)
  return journalOf(folder)[0].patch
}

const rewrite = (content) => ({ op: 'block.replace', target: 'doc', content })
const textOf = (side) => side.content.map((node) => node.text).join('')

describe('diff', () => {
  test('a paragraph rewritten to fix two words gives two splices', async () => {
    const patch = await patchOf(
      paragraphs('intro', 'Teh ferry leaves at sicks today.'),
      rewrite('intro\n\nThe ferry leaves at six today.'),
    )
    expect(patch.map(({ kind, a, b }) => [kind, textOf(a), textOf(b)])).toEqual([
      ['text', 'Teh', 'The'],
      ['text', 'sicks', 'six'],
    ])
  })

  test('formatting, a type and a new order are each their own kind of hunk', async () => {
    const patch = await patchOf(
      paragraphs('one word', 'two', 'three', 'four'),
      rewrite('four\n\none **word**\n\n# two\n\nthree'),
    )
    expect(patch.map((hunk) => hunk.kind).sort()).toEqual(['marks', 'move', 'shell'])
  })
})

describe('rebase', () => {
  const before = paragraphs('First things.', 'Take the ferry at six, or walk.', 'Last things.')
  const edit = { op: 'text.replace', find: 'six', replace: 'ten' }

  test.each([
    ['blocks were added around it', ['New.', 'First things.', 'New too.', 'Take the ferry at six, or walk.']],
    ['it was moved', ['Last things.', 'First things.', 'Take the ferry at six, or walk.']],
    [
      'its paragraph was edited elsewhere',
      ['First things.', 'Please take the big ferry at six, or run.', 'Last things.'],
    ],
    ['it and a neighbour were edited', ['First of all.', 'Take the ferry at six, or fly home.', 'Last things.']],
  ])('carries a text edit over when %s', async (_, texts) => {
    expect(applyPatch(await patchOf(before, edit), paragraphs(...texts))).toEqual(
      paragraphs(...texts.map((text) => text.replace('six', 'ten'))),
    )
  })

  test('picks the occurrence by its context', async () => {
    const changed = (time) =>
      paragraphs('First things.', `All six of us: Take the ferry at ${time}, or walk.`, 'Last things.')
    expect(applyPatch(await patchOf(before, edit), changed('six'))).toEqual(changed('ten'))
  })

  test.each([
    ['the word was changed', p('Take the ferry at nine, or walk.')],
    ['the word became part of another', p('Take the ferry at sixteen, or walk.')],
    ['the word was formatted', p('Take the ferry at ', marked('six', 'bold'), ', or walk.')],
  ])('reports the current text when %s', async (_, block) => {
    const patch = await patchOf(before, edit)
    expect(() => applyPatch(patch, doc(...before.content.with(1, block)))).toThrow(
      expect.objectContaining({
        code: 'CONFLICT',
        details: { current: block.content.map((node) => node.text).join('') },
      }),
    )
  })

  test('does not settle for a similar neighbour or a twin', async () => {
    const similar = await patchOf(paragraphs('Item 1 is red', 'Item 2 is red', 'Item 3 is red'), {
      op: 'text.replace',
      find: 'red',
      replace: 'blue',
      occurrence: 2,
    })
    expect(() => applyPatch(similar, paragraphs('Item 1 is red', 'Item 3 is red'))).toThrow('no longer there')
    const twin = await patchOf(paragraphs('a', 'same', 'b', 'same'), {
      op: 'text.replace',
      find: 'same',
      replace: 'x',
      occurrence: 1,
    })
    expect(() => applyPatch(twin, paragraphs('a', 'b', 'same'))).toThrow('no longer there')
  })

  test('removes only unchanged blocks, and keeps what was added among them', async () => {
    const patch = await patchOf(doc(h(1, 'A'), p('one'), p('two'), h(1, 'B')), { op: 'section.delete', section: 'A' })
    expect(applyPatch(patch, doc(h(1, 'A'), p('one'), p('added'), p('two'), h(1, 'B')))).toEqual(
      doc(p('added'), h(1, 'B')),
    )
    expect(() => applyPatch(patch, doc(h(1, 'A'), p('one more'), p('two'), h(1, 'B')))).toThrow('has been changed')
  })

  test('inserts beside an edited block, and its inverse takes back only its own part', async () => {
    const patch = await patchOf(doc(ul(li('one'), li('three'))), async (id) => ({
      op: 'block.insert',
      target: await id('one'),
      content: '- two',
    }))
    expect(applyPatch(patch, doc(ul(li('zero'), li('one!'), li('three'))))).toEqual(
      doc(ul(li('zero'), li('one!'), li('two'), li('three'))),
    )
    expect(applyPatch(invert(patch), doc(ul(li('one'), li('two'), li('three'), li('four'))))).toEqual(
      doc(ul(li('one'), li('three'), li('four'))),
    )
  })
})
