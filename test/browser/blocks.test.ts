/** Keys and pastes at the edges of callouts, lists and cells, and undo across what others change. */
import { renameSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { lacksChromium, opened } from '../support/browser.ts'
import { doc, node, p } from '../support/build.ts'
import { until } from '../support/servers.ts'
import { agentIn, pretty } from '../support/stet.ts'
import { docx, para, run } from '../support/word.ts'

const permissions = ['clipboard-read', 'clipboard-write']

/** Selects from before the first words to before the second. */
const selectBetween = (editor, ...words) =>
  editor.evaluate((element, ends) => {
    element.focus()
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
    const [from, to] = ends.map((end) => {
      while (!walker.currentNode.data?.includes(end) && walker.nextNode());
      return [walker.currentNode, walker.currentNode.data.indexOf(end)]
    })
    getSelection().setBaseAndExtent(...from, ...to)
    document.dispatchEvent(new Event('selectionchange'))
    return new Promise(requestAnimationFrame)
  }, words)

describe.skipIf(lacksChromium)('callouts and front matter', () => {
  const SOURCE = '---\na: b\n---\n\nUp front\n\n:::tip Title\n\nIn one\n\nIn two\n\n:::\n\nDown below\n'

  test.each([
    ['a deletion into a callout', ['front', 'one'], ['Delete'], /Up front(.*)In one/s, 'Up x$1one'],
    ['typing out of a callout', ['two', 'below'], [], /two(.*)Down /s, 'x$1'],
    ['Backspace after a callout', ['Down', 'Down'], ['Backspace'], 'two', 'twox'],
    ['Backspace after its title', ['In one', 'In one'], ['Backspace'], 'Title', 'Titlex'],
    ['Backspace after front matter', ['Up', 'Up'], ['Backspace'], 'Up', 'xUp'],
    ['Enter in its title', ['tle', 'tle'], ['Control+Alt+1', 'Enter'], 'In one', 'x\n\nIn one'],
    ['Enter twice at its end', ['two', 'two'], ['End', 'Enter', 'Enter'], 'Down', 'x\n\nDown'],
    [
      'pasting a part of it',
      ['two', 'below'],
      ['Control+c', 'Control+End', 'Enter', 'Control+v'],
      /$/,
      '\ntwo\n\nDown x\n',
    ],
  ])('keep their lines through %s', async (_, ends, keys, from, to) => {
    const { editor, press, saved } = await opened(SOURCE, [], { name: 'doc.mdx', permissions })
    await selectBetween(editor, ...ends)
    await press(...keys, 'x')
    await saved(SOURCE.replace(from, to))
  })
})

test.skipIf(lacksChromium)('a deletion that ends in code leaves the rest of it code, and is undone', async () => {
  const source = 'Run this\n\n```js\nfirst()\nsecond()\nthird()\n```\n'
  const { editor, press, saved } = await opened(source)
  await selectBetween(editor, 'this', 'second')
  await press('x')
  await saved('Run x\n\n```js\nsecond()\nthird()\n```\n')
  await press('Control+z')
  await saved(source)
})

describe.skipIf(lacksChromium)('pasting', () => {
  test('a list adds items to a list, cells fill cells, and words keep their spaces', async () => {
    const source = '* one\n\n| ab | cd |\n| - | - |\n| ef | gh |\n\nEnd\n'
    const { typeAfter, select, paste, saved } = await opened(source)
    await typeAfter('one', '\n')
    await paste({ 'text/plain': '- a\n- b\n' })
    const listed = source.replace('one', 'one\n* a\n* b')
    await saved(listed)
    await select('ef', true)
    await paste({ 'text/html': '<table><tr><td>1</td><td>2</td></tr></table>', 'text/plain': '1\t2' })
    const filled = listed.replace('ef | gh', '1 | 2')
    await saved(filled)
    await select('End', true)
    await paste({ 'text/plain': ' of *it*' })
    await saved(filled.replace('End', 'End of *it*'))
  })

  const unit = (id, text) => node('blockContainer', { id }, p(text))
  test.each([
    ['text across cells', 'doc.md', '| a One | b |\n| - | - |\n| c | d Two |\n', []],
    [
      'all of a BlockNote document',
      'doc.json',
      pretty(doc(node('blockGroup', undefined, unit('a', 'One'), unit('b', 'Two')))),
      ['Control+a'],
    ],
  ])('puts %s back where it was cut', async (_, name, source, keys) => {
    const { editor, press, text, saved } = await opened(source, [], { name, permissions })
    await selectBetween(editor, 'One', 'Two')
    await press(...keys, 'Control+x')
    await until(() => expect(text()).not.toContain('One'))
    await press('Control+v')
    await saved(source)
  })
})

describe.skipIf(lacksChromium)('undo', () => {
  test.each([
    ['brings a type that is new to the page', (text) => `${text}\nNote[^1] <b>x</b>\n\n[^1]: n\n\n> [!NOTE]\n> a\n`],
    ['makes the paragraph a heading', (text) => `# ${text}`],
    ['edits the paragraph and adds another', (text) => `${text.replace('One', 'A')}\nMore\n`],
  ])('takes typing back after another program %s', async (_, change) => {
    const { typeAfter, saved, folder, text, editor, press } = await opened('One red fox\n')
    await typeAfter('fox', ' runs')
    await saved('One red fox runs\n')
    const shown = await editor.innerHTML()
    // A plain write leaves the file empty for an instant, which the page could see.
    folder.write(change(text()), 'doc.tmp')
    renameSync(folder.path('doc.tmp'), folder.path('doc.md'))
    await until(async () => expect(await editor.innerHTML()).not.toBe(shown))
    await press('Control+z')
    await saved(change('One red fox\n'))
  })

  test('brings back a deleted script, which no edit could add', async () => {
    const source = 'One\n\n<script>\nrun()\n</script>\n\nTwo\n'
    const { select, press, text, saved, status } = await opened(source)
    await select('One', true)
    await press('Control+a')
    await press('Delete')
    await until(() => expect(text()).not.toContain('script'))
    await status('Saved')
    await press('Control+z')
    await saved(source)
  })

  test('a split task is joined by undo after it has got its id, and by Backspace', async () => {
    const task = node('taskItem', { localId: 'a', state: 'TODO' }, 'OneTwo')
    const source = pretty({ version: 1, ...doc(node('taskList', { localId: 'l' }, task)) })
    const { select, press, text, saved, status } = await opened(source, [], { name: 'doc.json' })
    for (const key of ['Control+z', 'Backspace']) {
      await select('One', true)
      await press('Enter')
      await until(() => expect(text()).toContain('"Two"'))
      await status('Saved')
      await press(key)
      await saved(source)
    }
  })

  test('brings a tab back to a Word file', async () => {
    const body = para(`${run('Fee one')}<w:r><w:tab/></w:r>${run('is two')}`)
    const { editor, press, folder } = await opened(await docx(body), [], { name: 'doc.docx' })
    const shown = () => agentIn(folder, {}, 'doc.docx').shown()
    await selectBetween(editor, 'one', 'two')
    await press('Backspace')
    await until(async () => expect(await shown()).toBe('Fee two'))
    await press('Control+z')
    await until(async () => expect(await shown()).toBe('Fee one\tis two'))
  })
})
