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
    expect((await added(doc(p('x')), 'a ![](x.png)')).nodes).toEqual([p('a'), node('image', { src: 'x.png' })])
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

describe("other editors' names and shapes", () => {
  const edited = async (json, commands) => {
    const { folder, agent } = await open(json)
    await agent.run(typeof commands === 'function' ? await commands(agent.id) : commands)
    return folder.json()
  }
  const row = (type, cell, ...texts) =>
    node(type, undefined, ...texts.map((text) => node(cell, undefined, text ? p(text) : p())))

  test('marks and code', async () => {
    const json = (second) =>
      doc(
        p(marked('a', 'emphasis'), ' ', second),
        node('code_fence', undefined, 'b'),
        node('bullet_list', undefined, node('list_item', undefined, p('x'))),
      )
    expect(await edited(json('b'), { op: 'text.format', find: 'b', mark: 'italic', all: true })).toEqual(
      json(marked('b', 'emphasis')),
    )
  })

  test.each([
    ['table_header_row', 'table_header', 'table_row', 'table_cell'],
    ['tr', 'th', 'tr', 'td'],
  ])('a table of %s', async (headRow, head, bodyRow, body) => {
    const grid = (top, bottom) =>
      doc(node('table', undefined, row(headRow, head, ...top), row(bodyRow, body, ...bottom)), node('hard_break'))
    const commands = async (id) => [
      { op: 'table.addColumn', target: await id('1'), cells: ['C', '3'] },
      { op: 'table.deleteColumn', target: await id('1'), column: "A's" },
    ]
    expect(await edited(grid(['A’s', 'B'], ['1', '2']), commands)).toEqual(grid(['B', 'C'], ['2', '3']))
  })

  test('a ragged table is filled up to a new column, and unknown rows are refused', async () => {
    const grid = (...rows) =>
      doc(node('table', undefined, ...rows.map((texts) => row('tableRow', 'tableCell', ...texts))))
    const add = async (id) => ({ op: 'table.addColumn', target: await id('A'), cells: ['C', 'c'] })
    expect(await edited(grid(['A', 'B'], ['1']), add)).toEqual(grid(['A', 'B', 'C'], ['1', '', 'c']))
    await expect(edited(doc(node('table', undefined, row('line', 'box', 'A'))), add)).rejects.toThrow(
      'COMMAND_UNAVAILABLE',
    )
  })

  test("a footnote's text is no part of the word before it", async () => {
    const json = (...parts) => doc(p(parts[0], node('footnote', undefined, parts[1]), parts[2]))
    expect(
      await edited(json('cat', 'Smith', ' a cat'), {
        op: 'text.replace',
        find: 'cat',
        replace: 'dog',
        all: true,
        wholeWord: true,
      }),
    ).toEqual(json('dog', 'Smith', ' a dog'))
    expect(
      await edited(json('claim', 'Smith', ' holds'), {
        op: 'text.replace',
        find: 'claimSmith holds',
        replace: 'point stands',
      }),
    ).toEqual(doc(p('point stands')))
  })

  test("a footnote's definition outlives its section while it is in use", async () => {
    const [use, used, unused] = [
      p('a', node('footnote_reference', { label: '1' })),
      ...['1', '2'].map((label) => node('footnote_definition', { label }, p('note'))),
    ]
    const json = doc(use, node('heading', { level: 1 }, 'Old'), used, unused)
    expect(await edited(json, { op: 'section.delete', section: 'Old' })).toEqual(doc(use, used))
    expect((await edited(json, { op: 'section.replace', section: 'Old', content: 'x' })).content.slice(2)).toEqual([
      p('x'),
      used,
    ])
  })

  test("an image gets BlockNote's attributes", async () => {
    const group = (...blocks) =>
      doc(
        node(
          'blockGroup',
          undefined,
          ...blocks.map((block) => node('blockContainer', { id: expect.any(String) }, block)),
        ),
      )
    const image = (url, name) => node('image', { url, name })
    const json = doc(node('blockGroup', undefined, node('blockContainer', { id: '0' }, image('a.png', 'a'))))
    expect(await edited(json, { op: 'block.insert', content: '![b](b.png)' })).toEqual(
      group(image('a.png', 'a'), image('b.png', 'b')),
    )
  })
})

test('a quote can be taken off its paragraphs', async () => {
  const { agent } = await open('> *a*\n>\n> b')
  await agent.run({ op: 'block.set', target: (await agent.read({ format: 'json' })).blocks[0].id, type: 'paragraph' })
  expect(await agent.shown()).toBe('*a*\n\nb')
})

test('a new row may have empty cells where cells hold their text directly', async () => {
  const cell = (text) => ({ type: 'table_cell', content: [{ type: 'text', text }] })
  const table = { type: 'table', content: [{ type: 'table_row', content: [cell('one'), cell('two')] }] }
  const { agent, folder } = await open({ type: 'doc', content: [table] })
  await agent.run({ op: 'table.addRow', target: await agent.id('one'), cells: ['x'] })
  expect(folder.json().content[0].content[1].content.map(({ content }) => content)).toEqual([
    cell('x').content,
    undefined,
  ])
})
