/** Documents that are stored as something else than their tree. */
import { BlockNoteEditor } from '@blocknote/core'
import { expect, test } from 'vitest'
import { doc, p } from '../support/build.ts'
import { agentIn, folderWith } from '../support/stet.ts'

const swap = (find, replace) => ({ op: 'text.replace', find, replace })
const exported = (initialContent) => JSON.parse(JSON.stringify(BlockNoteEditor.create({ initialContent }).document))
const BLOCKS = exported([
  { type: 'heading', props: { level: 2 }, content: 'Trip' },
  {
    type: 'paragraph',
    content: [
      { type: 'text', text: 'We sail\nat six ', styles: { bold: true, textColor: 'red' } },
      { type: 'link', href: 'https://a.test', content: 'from here' },
    ],
    children: [{ type: 'checkListItem', props: { checked: true }, content: 'Boots' }],
  },
  { type: 'image', props: { url: 'a.png' } },
  { type: 'codeBlock', content: 'a\nb' },
  {
    type: 'table',
    content: {
      type: 'tableContent',
      headerRows: 1,
      columnWidths: [120, undefined],
      rows: [{ cells: ['Day', 'Cost'] }, { cells: ['Monday', '4'] }],
    },
  },
])

function open(text) {
  const folder = folderWith({ 'doc.json': text })
  return { folder, agent: agentIn(folder, {}, 'doc.json') }
}

test("BlockNote's blocks are listed, and an edit changes only its words", async () => {
  const text = JSON.stringify({ title: 'Plan', body: BLOCKS }, null, '\t')
  const { folder, agent } = open(text)
  expect((await agent.call('doc_list', {})).documents).toMatchObject([{ document: 'doc.json', title: 'Plan' }])
  await agent.run([swap('six', 'ten'), swap('here', 'there'), swap('Monday', 'Friday'), swap('Boots', 'Hats')])
  expect(folder.text('doc.json')).toBe(
    text.replace('six', 'ten').replace('from here', 'from there').replace('Monday', 'Friday').replace('Boots', 'Hats'),
  )
  await agent.run({ op: 'history.undo' })
  expect(folder.text('doc.json')).toBe(text)
})

test('BlockNote reads new blocks, formats and rows as they were meant', async () => {
  const { folder, agent } = open(JSON.stringify(BLOCKS, null, 2))
  const content = '- One *two*\n  - [three](https://b.test)\n\n| A | B |\n| - | - |\n| 1 | 2 |\n\n![](b.png)'
  const ids = [...(await agent.read()).matchAll(/^\[#(\w+)\] ?(.*)/gm)]
  const idOf = (text) => ids.find(([, , line]) => line.includes(text))[1]
  await agent.run([
    { op: 'block.insert', content },
    { op: 'text.format', find: 'We', mark: 'italic' },
    { op: 'block.move', target: idOf('```'), to: idOf('Trip') },
    { op: 'block.delete', target: idOf('a.png') },
  ])
  const stored = JSON.parse(folder.text('doc.json'))
  expect(exported(stored)).toMatchObject(stored)
  expect(stored.map(({ type }) => type).join(' ')).toBe('heading codeBlock paragraph table bulletListItem table image')
  expect([stored[0], stored[1], stored[3], stored[2].children]).toEqual([
    BLOCKS[0],
    BLOCKS[3],
    BLOCKS[4],
    BLOCKS[1].children,
  ])
  expect(await agentIn(folder, {}, 'doc.json').shown()).toBe(await agent.shown())
})

const block = (id, type, more = {}) => ({ id, type, props: {}, ...more, children: more.children ?? [] })
const line = (text) => block(text, 'paragraph', { content: [{ type: 'text', text, styles: {} }] })

test('a moved block keeps what its tree does not show', async () => {
  const [first, custom] = [line('First'), block('e', 'embed', { props: { url: 'u', size: null } })]
  const { folder, agent } = open(JSON.stringify([first, line('Second'), custom]))
  const [, id] = /\[#(\w+)\] :::embed/.exec(await agent.read())
  await agent.run({ op: 'list.indent', target: id })
  expect(JSON.parse(folder.text('doc.json'))).toEqual([first, { ...line('Second'), children: [custom] }])
})

test('an emptied column keeps a paragraph, since BlockNote refuses it without', async () => {
  const columns = ['Left', 'Right'].map((text) => block(`in${text}`, 'column', { children: [line(text)] }))
  const { folder, agent } = open(JSON.stringify([block('all', 'columnList', { children: columns })]))
  await agent.run({ op: 'block.delete', target: /\[#(\w+)\] Left/.exec(await agent.read())[1] })
  expect(JSON.parse(folder.text('doc.json'))[0].children).toMatchObject([
    { children: [{ id: expect.any(String), type: 'paragraph', content: [] }] },
    columns[1],
  ])
})

test('a cell beside a merged one is of its own column', async () => {
  const tall = { type: 'tableCell', props: { rowspan: 2 }, content: 'Monday' }
  const rows = [{ cells: [tall, 'Bus'] }, { cells: ['Ferry'] }]
  const content = { type: 'tableContent', headerCols: 1, columnWidths: [100, 200], rows }
  const { folder, agent } = open(JSON.stringify(exported([{ type: 'table', content }])))
  const before = JSON.parse(folder.text('doc.json'))[0].content
  await agent.run({ op: 'table.deleteRow', target: /\[#(\w+)\] \| Monday/.exec(await agent.read())[1] })
  expect(JSON.parse(folder.text('doc.json'))[0].content.columnWidths).toEqual(before.columnWidths)
})

test('malformed blocks are refused with their place', async () => {
  const { agent } = open(JSON.stringify([{ ...BLOCKS[0], content: [null] }]))
  expect(await agent.refused(swap('a', 'b'))).toMatchObject({ code: 'INVALID_DOCUMENT', line: 1 })
})

test("ADF in Confluence's string is edited there, and keeps its escapes", async () => {
  const value = JSON.stringify({ version: 1, ...doc(p('The "café" opens at six.')) })
  const text = JSON.stringify({ title: 'Trip', body: { atlas_doc_format: { value } } }).replace('é', '\\u00e9')
  const { folder, agent } = open(text)
  await agent.run(swap('six', 'ten'))
  expect(folder.text('doc.json')).toBe(text.replace('six', 'ten'))
  await agent.run({ op: 'block.insert', content: 'Say "hi" 🌊' })
  expect(JSON.parse(JSON.parse(folder.text('doc.json')).body.atlas_doc_format.value).content[1]).toEqual(
    p('Say "hi" 🌊'),
  )
})
