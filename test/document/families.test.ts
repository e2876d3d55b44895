import { describe, expect, test } from 'vitest'
import { declareSchema } from '../../src/document/schema/declared.ts'
import { doc, link, marked, node, p } from '../support/build.ts'
import { open } from '../support/stet.ts'

const added = async (json, content, options) => {
  const { agent } = await open(json, options)
  const { warnings } = await agent.run({ op: 'block.insert', content })
  return { nodes: (await agent.nodes()).slice(json.content.length), warnings }
}

describe("new content gets the document's own types", () => {
  test('ProseMirror basic', async () => {
    const item = node(
      'list_item',
      undefined,
      p(marked('a', 'strong'), node('hard_break'), node('image', { src: 'x.png' })),
    )
    expect((await added(doc(p(marked('x', 'em'))), '3. **a**<br>![](x.png)')).nodes).toEqual([
      node('ordered_list', { order: 3 }, item),
    ])
  })

  test('Tiptap, where an image is a block', async () => {
    expect((await added(doc(p('x')), 'a ![](x.png)')).nodes).toEqual([p('a '), node('image', { src: 'x.png' })])
  })

  test('Tiptap 1', async () => {
    const { nodes } = await added(doc(p(marked('x', 'bold')), node('horizontal_rule')), '- [x] *a*')
    expect(nodes).toEqual([node('todo_list', undefined, node('todo_item', { done: true }, p(marked('a', 'italic'))))])
  })

  test('cells that hold text directly, in a table with a body', async () => {
    const grid = (text) =>
      node(
        'table',
        undefined,
        node('table_body', undefined, node('table_row', undefined, node('table_cell', undefined, text))),
      )
    const { folder, agent } = await open(doc(grid('a')))
    await agent.run({ op: 'table.setCell', target: await agent.id('a'), columnIndex: 1, content: 'b' })
    await agent.run({ op: 'block.insert', content: '| c |\n| - |' })
    expect(folder.json()).toEqual(doc(grid('b'), grid('c')))
  })
})

test('a recognised schema is widened with what the document holds, and no further', async () => {
  const json = doc(node('callout', { tone: 'warm' }, p(marked('x', 'glow'), node('chip', { label: 'c' }))))
  const { nodes } = await added(json, ':::callout{tone=cold}\n# :glow[y] :chip[d]\n:::')
  expect(nodes).toEqual([
    node(
      'callout',
      { tone: 'cold' },
      node('heading', { level: 1 }, marked('y', 'glow'), ' ', node('chip', { label: 'd' })),
    ),
  ])
  const { agent } = await open(json)
  expect(await agent.refused({ op: 'block.insert', nodes: [node('sidebar', undefined, p('x'))] })).toMatchObject({
    code: 'SCHEMA_VIOLATION',
  })
  expect((await agent.call('doc_describe', { document: 'doc.json' })).schema.nodes.callout).toEqual({
    content: 'paragraph',
    attrs: ['tone'],
  })
})

test('a document of no known family takes text edits and rewrites', async () => {
  const book = (text) =>
    node(
      'book',
      undefined,
      node('chapter', { n: 1 }, node('line', undefined, 'The ', node('ref', { to: 1 }, text), '.'), node('line')),
    )
  const { folder, agent } = await open(book('old word'))
  await agent.run({ op: 'text.replace', find: 'The old', replace: 'The new' })
  await agent.run({ op: 'block.replace', target: 'doc', content: (await agent.read()).replace('word', 'term') })
  expect(folder.json()).toEqual(book('new term'))
})

test('marks that the schema cannot combine are settled with a warning', async () => {
  expect(await added(doc(p('x')), '[`a`](/a)')).toEqual({
    nodes: [p(marked('a', link('/a')))],
    warnings: [expect.stringContaining('code was left out')],
  })
})

test('an invalid document opens with a warning, and an edit may not add to its faults', async () => {
  const declared = declareSchema({
    nodes: { doc: { content: 'paragraph+' }, paragraph: { content: 'text*' }, text: {} },
  })
  const { agent } = await open(doc(p('old', { type: 'text', text: '' }), node('stranger', undefined, 'odd')), {
    declared,
  })
  expect(await agent.read()).toMatch(/\n<!-- stet warning: .*a text node is empty.*stranger.* -->\n/)
  await agent.run([
    { op: 'text.replace', find: 'odd', replace: 'even' },
    { op: 'block.insert', content: 'fine' },
  ])
  expect((await agent.refused({ op: 'block.insert', content: ':::stranger\nmore\n:::' })).code).toBe('SCHEMA_VIOLATION')
  expect(await agent.shown({ format: 'text' })).toBe('old\n\neven\n\nfine')
})
