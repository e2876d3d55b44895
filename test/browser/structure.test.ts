import { describe, expect, test } from 'vitest'
import { lacksChromium, opened } from '../support/browser.ts'
import { doc, node, p } from '../support/build.ts'
import { until } from '../support/servers.ts'
import { agentIn, pretty } from '../support/stet.ts'

const task = (localId, text, ...nested) => node('taskItem', { localId, state: 'TODO' }, text, ...nested)
const unit = (id, block) => node('blockContainer', { id }, block)
const shows = (folder, expected) => until(async () => expect(await agentIn(folder).shown()).toBe(expected))

describe.skipIf(lacksChromium)('structure in the page', () => {
  const centred = { type: 'paragraph', marks: [{ type: 'alignment', attrs: { align: 'center' } }], ...p('Middle') }
  const columns = node(
    'layoutSection',
    undefined,
    node('layoutColumn', undefined, p('Left')),
    node('layoutColumn', undefined, p('Right')),
  )

  test.each([
    ['Markdown', 'doc.md', 'First\n\nTitle\n-----\n\n+ __a__\n+ b\n'],
    ['a faulty ADF page', 'doc.json', pretty({ version: 1, ...doc(p('First'), centred, columns) })],
  ])('deleting all of %s and undoing that gives its bytes back', async (_, name, source) => {
    const { press, select, text, saved } = await opened(source, [], { name })
    await select('First')
    await press('Control+a', 'Delete')
    await until(() => expect(text()).not.toContain('First'))
    await press('Control+z')
    await saved(source)
  })

  test('a selection or a paste across cells keeps the table, and a caret follows a retyped block', async () => {
    const source = '| ab | cd |\n| - | - |\n| ef | gh |\n\nthree four\n\nfive\n'
    const { page, press, paste, editor, select, saved, agent } = await opened(source)
    await select('a', true)
    await editor.evaluate((element) => {
      getSelection().extend(element.querySelectorAll('td p')[1].firstChild, 1)
      document.dispatchEvent(new Event('selectionchange'))
    })
    await press('Backspace')
    await paste({ 'text/plain': 'x\ny' })
    await editor.getByText('y').waitFor()
    await select('three', true)
    const claude = await agent()
    await claude.run({ op: 'block.set', target: await claude.id('three'), type: 'heading' })
    await editor.locator('h1').waitFor()
    await page.keyboard.type('X')
    await saved('| ax<br>y |  |\n| - | - |\n|  | h |\n\n# threeX four\n\nfive\n')
  })

  test('what cannot be saved is said, and holds nothing else back', async () => {
    const { page, typeAfter, status, saved } = await opened('<div>\nraw\n</div>\n\ntwo\n\nlast\n')
    await typeAfter('raw', '<script>')
    await status('Not saved: The HTML <script> could run a script')
    await typeAfter('last', ' word')
    await saved('<div>\nraw\n</div>\n\ntwo\n\nlast word\n')
    await status('Not saved')
    await page.keyboard.press('Control+z')
    await page.keyboard.press('Control+z')
    await status('Saved')
  })

  test('tasks in ADF are made, split, indented and left', async () => {
    const nested = node('taskList', { localId: 'm' }, task('n', 'Inner'))
    const { page, press, typeAfter, folder, editor, status } = await opened({
      version: 1,
      ...doc(node('taskList', { localId: 'l' }, task('a', 'One', nested)), p('End')),
    })
    await typeAfter('End', '\n[] Two\nThree')
    await press('Tab')
    await editor.locator('.tasks .tasks', { hasText: 'Three' }).waitFor()
    await page.keyboard.type('!')
    await typeAfter('Inner', '\nMore')
    await status('Saved')
    await until(async () =>
      expect(await agentIn(folder).shown({ format: 'markdown' })).toMatch(
        /Inner\n.*\] More\n\nEnd\n\n- \[ \] Two\n {2}- \[ \] Three!$/,
      ),
    )
    const ids = folder.text().match(/"localId": .*"/g)
    expect([ids.length, new Set(ids).size]).toEqual([9, 9])
  })

  test('blocks in BlockNote are split, joined and indented', async () => {
    const content = doc(
      node(
        'blockGroup',
        undefined,
        unit('a', p('One')),
        unit('b', p('Two')),
        unit('c', node('bulletListItem', undefined, 'Item')),
      ),
    )
    const { press, typeAfter, select, folder } = await opened(content)
    await select('One', true)
    await press('Delete')
    await typeAfter('Item', '\nUnder')
    await press('Tab')
    await shows(folder, 'OneTwo\n\n- Item\n  - Under')
    expect(new Set(folder.text().match(/"id": ".*"/g)).size).toBe(3)
  })
})
