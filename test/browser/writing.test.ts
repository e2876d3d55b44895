import { existsSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { lacksChromium, opened, PNG } from '../support/browser.ts'
import { paragraphs } from '../support/build.ts'
import { until } from '../support/servers.ts'

const LONG = Array.from({ length: 60 }, (_, i) => `Line ${i}.\n\n`).join('')

describe.skipIf(lacksChromium)('writing in the page', () => {
  test('code is opened with its language, and takes spaces and Tab', async () => {
    const { typeAfter, press, page, saved, editor } = await opened('Start\n')
    await typeAfter('Start', '\n```js\nif (a)\n    b()\n')
    await press('Tab')
    await page.keyboard.type('c()')
    await saved('Start\n\n```js\nif (a)\n    b()\n  c()\n```\n')
    await press('Shift+Tab')
    await saved('Start\n\n```js\nif (a)\n    b()\nc()\n```\n')
    await press('Escape', 'Tab')
    expect(await editor.evaluate((element) => element === document.activeElement)).toBe(false)
  })

  test('a new table takes the caret, and Tab in its last cell adds a row', async () => {
    const { typeAfter, press, page, text, editor, check } = await opened('Start\n\nEnd\n')
    await typeAfter('Start', '\n/')
    await check('slash')
    await page.keyboard.type('tab\n')
    await editor.locator('table').waitFor()
    await until(async () => expect(await page.evaluate(() => !!getSelection().anchorNode.closest?.('th'))).toBe(true))
    await page.keyboard.type('a')
    await press(...Array(9).fill('Tab'))
    await page.keyboard.type('z')
    await until(() => expect(text()).toMatch(/^Start\n\n\| a +\|.*\n(?:.*\n){3}\| z +\| +\| +\|\n\nEnd\n$/))
  })

  test('a slash that names no block stays text', async () => {
    const { typeAfter, saved } = await opened('Start\n')
    await typeAfter('Start', '\n/usr/bin\n/head\nTitle')
    await saved('Start\n\n/usr/bin\n\n# Title\n')
  })

  test('a redo with nothing to redo does nothing, and an undone cut keeps wrapped lines', async () => {
    const source = 'One two\nthree four\nfive.\n\nEnd\n'
    const { typeAfter, select, editor, press, saved, text, shows } = await opened(source)
    await typeAfter('End', '!')
    await editor.dispatchEvent('keydown', { key: 'z', keyCode: 90, ctrlKey: true, shiftKey: true })
    await shows('One two three four five.\nEnd!')
    await select('One two three four five.')
    await press('Control+x')
    await until(() => expect(text()).toBe('End!\n'))
    await press('Control+z')
    await saved(source.replace('End', 'End!'))
  })

  test('a line end inside a tag outlasts typing, and code with several lines becomes text', async () => {
    const source = 'See <a\nhref="a.md">this</a> now.\n\n```\none\ntwo\n```\n'
    const { typeAfter, select, press, saved } = await opened(source)
    await typeAfter('now', ' too')
    await select('two', true)
    await press('Control+Alt+0')
    await saved('See <a\nhref="a.md">this</a> now too.\n\none\\\ntwo\n')
  })

  const DOCS =
    '<b style="font-weight:normal" id="docs-internal-guid-1"><p><span>Plain </span><span style="font-weight:700">bold</span></p></b>'
  test.each([
    ['Markdown', { 'text/plain': '## Gear\n\n- [x] **Boots**\n- [ ] Hat' }, '## Gear\n\n- [x] **Boots**\n- [ ] Hat'],
    ['plain lines', { 'text/plain': 'one\ntwo' }, 'one\n\ntwo'],
    ['from Google Docs', { 'text/html': DOCS, 'text/plain': 'Plain bold' }, 'Plain **bold**'],
    [
      'pictures, ticks, numbers and code',
      {
        'text/html':
          '<p><img src="https://example.com/a.png" alt="A"></p><ul><li><input type="checkbox" checked> Done</li></ul><ol start="4"><li>Four</li></ol><pre><code class="language-py">x = 1</code></pre>',
        'text/plain': 'x',
      },
      '![A](https://example.com/a.png)\n\n- [x] Done\n\n4. Four\n\n```py\nx = 1\n```',
    ],
    [
      'a merged cell',
      { 'text/html': '<table><tr><td colspan="2">a</td></tr><tr><td>b</td><td>c</td></tr></table>', 'text/plain': 'a' },
      /\| a +\| +\|[\s\S]*\| b +\| c +\|/,
    ],
  ])('pastes %s', async (_, data, expected) => {
    const { typeAfter, paste, text, status } = await opened('Start\n\nEnd\n')
    await typeAfter('Start', '\n')
    await paste(data)
    await until(() => expect(text()).toMatch(expected))
    await typeAfter('End', '!')
    await until(() => expect(text()).toMatch(typeof expected === 'string' ? `Start\n\n${expected}\n\nEnd!\n` : /End!/))
    await status('Saved')
  })

  test('keys that follow a paste come after it', async () => {
    const { select, paste, page, saved } = await opened('Take the red one.\n')
    await page.route('**/paste', (route) => setTimeout(() => route.continue(), 300))
    await select('red')
    await paste({ 'text/plain': '**blue**' })
    await page.keyboard.type(' big')
    await saved('Take the **blue** big one.\n')
  })

  test('Ctrl+K changes a whole link, and one picture is added twice', async () => {
    const { select, press, page, saved, click, text } = await opened('See [the **big** map](a.md) now.\n')
    await select('bi', true)
    await press('Control+k')
    await page.getByLabel('Address').fill('b.md')
    await press('Enter')
    await saved('See [the **big** map](b.md) now.\n')
    for (const count of [1, 2]) {
      const choosing = page.waitForEvent('filechooser')
      await click('Image')
      await (await choosing).setFiles({ name: 'map.png', mimeType: 'image/png', buffer: PNG })
      await until(() => expect(text().match(/assets/g)).toHaveLength(count))
    }
  })

  test('links open their targets, and Back returns', async () => {
    const files = { 'notes/gear.md': `# Gear\n\n${LONG}## Warm things\n\nHats.\n` }
    const content = `[Down](#the-end)\n\n${LONG}## The end\n\n[Gear](notes/gear.md#warm-things), [[gear|kit]] and [none](no.md)\n`
    const { page, editor } = await opened(content, [], { files })
    const isSeen = (text) =>
      until(async () => expect((await editor.getByText(text).boundingBox()).y).toSatisfy((y) => y > 80 && y < 800))
    await page.getByLabel('Find a document').fill('gear')
    await editor.getByText('Down').click()
    await isSeen('The end')
    await editor.getByText('Gear', { exact: true }).click()
    await isSeen('Warm things')
    await page.goBack()
    await isSeen('The end')
    await page
      .locator('#side')
      .getByRole('link', { name: /gear\.md/ })
      .waitFor()
    expect(await page.getByLabel('Find a document').inputValue()).toBe('gear')
    await editor.getByText('none').click()
    await page.getByText('leads to no document').waitFor()
    await editor.getByText('kit').click()
    await page.waitForURL(/gear\.md$/)
  })

  test('documents are made, renamed, deleted and brought back, and the list follows the disk', async () => {
    const { page, click, folder, select, saved, check, editor } = await opened('Start\n')
    const answer = async (opener, value) => {
      await click(opener)
      await page.getByRole('dialog').getByRole('textbox').fill(value)
      await page.keyboard.press('Enter')
    }
    folder.write('# From outside\n', 'other.md')
    await page.getByRole('link', { name: /From outside/ }).waitFor()
    await select('Start', true)
    await answer('Sub-page', 'Packing list')
    await saved('Start\n\n[Packing list](doc/packing-list.md)\n')
    await editor.locator('h1', { hasText: 'Packing list' }).waitFor()
    await page.locator('#name').getByRole('link', { name: 'doc.md' }).waitFor()
    await answer('Rename', 'doc/bags')
    await saved('Start\n\n[Packing list](doc/bags.md)\n')
    await page.waitForURL(/bags/)
    await answer('New document', 'Ideas')
    await editor.locator('h1', { hasText: 'Ideas' }).waitFor()
    await click('Delete')
    await check('delete')
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click()
    await page.getByText('Ideas.md has been deleted').waitFor()
    expect(existsSync(folder.path('Ideas.md'))).toBe(false)
    await click('Undo')
    await page.waitForURL(/Ideas/)
    await answer('Rename', 'other')
    await page.getByText('other.md exists already').waitFor()
    await page.goto(page.url().replace('Ideas', 'gone'))
    await page.getByText('There is no document "gone.md".', { exact: true }).waitFor()
  })

  test("a sub-page's link follows its heading and its name", async () => {
    const { page, click, select, typeAfter, text, status } = await opened(paragraphs('Start'))
    await select('Start', true)
    await click('Sub-page')
    await page.keyboard.type('Gear\n')
    await page.waitForURL(/gear/)
    await typeAfter('Gear', ' list')
    await until(() => expect(text()).toContain('"label": "Gear list"'))
    await status('Saved')
    await click('Rename')
    await page.getByRole('dialog').getByRole('textbox').fill('doc/kit')
    await page.keyboard.press('Enter')
    await page.waitForURL(/kit/)
    await page.locator('#name').getByRole('link').click()
    await page.locator('.page-link', { hasText: 'Gear list' }).click()
    await page.locator('.ProseMirror h1', { hasText: 'Gear list' }).waitFor()
  })

  test('containers look like callouts and tabs, and front matter like properties', async () => {
    const source =
      '---\ntitle: Trip\ntags:\n  - sea\n---\n\n# Trip\n\n!!! warning "Tides"\n\n    Mind the **causeway**.\n\n=== "Ferry"\n\n    At six.\n\n=== "Bus"\n\n    At ten.\n\n:::tip[Cheap]\nBook early.\n:::\n\n> [!NOTE]\n> Bring cash.\n\n> [!danger] Cliffs\n> Keep back, see [[Safety]].\n'
    const { editor, check, typeAfter, saved } = await opened(source)
    const counts = ['.callout.warning', '.callout.tab', '.callout.tip', '.callout.danger', '.property'].map((part) =>
      editor.locator(part).count(),
    )
    expect(await Promise.all(counts)).toEqual([1, 2, 1, 1, 2])
    await check('containers')
    await typeAfter('Tides', ' today')
    await typeAfter('sea', 'side\ndraft: true')
    await saved(source.replace('Tides', 'Tides today').replace('sea', 'seaside\ndraft: true'))
  })
})
