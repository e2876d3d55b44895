/** What shorthand hides survives a rewrite, however the text is rearranged. */
import { expect, test } from 'vitest'
import { doc, h, li, marked, node, p, table, td, tr, ul } from '../support/build.ts'
import { open } from '../support/stet.ts'

const citation = node('citation', { rids: ['r1'] })
const ref = (id) => node('footnoteRef', { id })
const person = (id, label) => node('mentionAtom', { id, label, dataRef: `ref-${id}` })
const commented = marked('x', { type: 'comment', attrs: { id: 'k' } })
const withId = (id, ...content) => node('paragraph', { id }, ...content)

test.each([
  [
    'a paragraph is split',
    doc(p('One is long enough. Two', citation, '.')),
    (text) => text.replace('. Two', '.\n\nTwo'),
    doc(p('One is long enough.'), p('Two', citation, '.')),
  ],
  [
    'a paragraph becomes an item',
    doc(withId('p1', 'See ', citation, commented)),
    (text) => text.replace('See', '- See'),
    doc(ul(node('listItem', undefined, withId('p1', 'See ', citation, commented)))),
  ],
  [
    'a quote is taken off',
    doc(node('blockquote', undefined, withId('p2', 'two', citation))),
    (text) => text.replace(/.*\n> (.*)two/, '$1three'),
    doc(withId('p2', 'three', citation)),
  ],
  [
    'paragraphs are joined',
    doc(p('a'), p('b', commented)),
    (text) => text.replace(/\n\n\[#\w+\]/, ''),
    doc(p('a b', commented)),
  ],
  [
    'sentences swap',
    doc(p('First', ref('f1'), ' Second', ref('f2'))),
    (text) => text.replace(/(First\S+) (\S+)/, '$2 $1'),
    doc(p('Second', ref('f2'), ' First', ref('f1'))),
  ],
  [
    'mentions swap',
    doc(p(person('u1', 'Ann'), ' met ', person('u2', 'Bo'))),
    (text) => text.replace(/(:m\S+) met (\S+)/, '$2 met $1'),
    doc(p(person('u2', 'Bo'), ' met ', person('u1', 'Ann'))),
  ],
])('when %s', async (_, before, rewrite, after) => {
  const { folder, agent } = await open(before)
  await agent.run({ op: 'block.replace', target: 'doc', content: rewrite(await agent.read()) })
  expect(folder.json()).toEqual(after)
})

const task = (text) => node('taskItem', { localId: text, state: 'TODO' }, text)

test.each([
  [
    'an attribute has values of several types',
    doc(...['normal', 1.5, true].map((lineHeight) => node('paragraph', { lineHeight }, 'a'))),
  ],
  ['spans are odd', doc(table(tr(td('a', { colspan: '2' })), tr(td('b', { colspan: 0 }), td('c', { rowspan: 0 }))))],
  [
    'lists nest directly',
    {
      ...doc(node('taskList', { localId: 'l' }, task('one'), node('taskList', { localId: 'm' }, task('two')))),
      version: 1,
    },
  ],
  [
    'only some items hold bare text',
    doc(ul(node('listItem', undefined, 'bare'), li('first', p('second'))), 'stray', h(1, 'x')),
  ],
  [
    'items carry their own tick',
    doc(
      node('bullet_list', undefined, node('list_item', { checked: true }, p('a'))),
      node('math_block', { value: 'x' }),
    ),
  ],
])('writing back any block changes nothing where %s', async (_, json) => {
  const { agent } = await open(json)
  for (const target of ['doc', ...(await agent.read()).match(/(?<=\[#)[a-z]{7}/g)]) {
    expect(
      (await agent.run({ op: 'block.replace', target, content: await agent.read({ target }) }, { mode: 'preview' }))
        .diff,
    ).toBe('')
    const nodes = (await agent.read({ target, format: 'json' })).blocks.map((block) => block.node)
    expect((await agent.run({ op: 'block.replace', target, nodes }, { mode: 'preview' })).diff).toBe('')
  }
})
