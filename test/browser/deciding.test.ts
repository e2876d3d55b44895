import { describe, expect, test } from 'vitest'
import { lacksChromium, opened } from '../support/browser.ts'
import { swap } from '../support/models.ts'
import { until } from '../support/servers.ts'
import { docx, para } from '../support/word.ts'

const TEXT = 'We sail at six.\n\nBring boots.\n\n- The hut sleeps four.\n- It is dry.\n'
const SWAPS = [swap('six', 'ten'), swap('boots', 'hats'), swap('four', 'five')]
const lines = (word) =>
  Array.from({ length: 100 }, (_, i) => `${word} ${i} of a text that goes on and on.`).join('\n\n')

async function withSuggestions(args = []) {
  const ann = await opened(TEXT, args)
  const claude = await ann.agent(args)
  await claude.run(SWAPS, { mode: 'suggest' })
  const cards = (count) => expect.poll(() => ann.page.getByRole('article').count()).toBe(count)
  await cards(3)
  const statuses = async () =>
    (await claude.read({ view: 'suggestions' })).suggestions.map(({ status }) => status).join()
  return { ...ann, claude, cards, statuses }
}

describe.skipIf(lacksChromium)('deciding in the page', () => {
  test.each([[[]], [['--review']]])('each Accept is one step of undo, which brings its card back: %j', async (args) => {
    const { page, cards, saved, press, statuses } = await withSuggestions(args)
    for (const left of [2, 1]) {
      await page.getByRole('button', { name: 'Accept', exact: true }).first().click()
      await cards(left)
    }
    await press('Control+z')
    await saved(TEXT.replace('six', 'ten'))
    await cards(2)
    expect(await statuses()).toBe('accepted,pending,pending')
    await press('Control+Shift+z')
    await cards(1)
    expect(await statuses()).toBe('accepted,accepted,pending')
  })

  test('a double click acts once', async () => {
    const { page, cards, saved, click, status } = await withSuggestions()
    const slowly = async (button, done) => {
      await button.click()
      await done()
      await button.hover()
      await page.mouse.down({ clickCount: 2 })
      await page.mouse.up({ clickCount: 2 })
      await page.waitForTimeout(400)
      await done()
    }
    await slowly(page.getByRole('button', { name: 'Accept', exact: true }).first(), () => cards(2))
    await click('Accept')
    await cards(1)
    await status('Saved')
    await click('History')
    const undo = page.getByRole('dialog').getByRole('button', { name: 'Undo' }).first()
    await slowly(undo, () => saved(TEXT.replace('six', 'ten')))
  })

  test('Reject all asks first, and can be undone', async () => {
    const { click, cards, statuses, check, saved } = await withSuggestions()
    await click('Reject all')
    await check('reject-all')
    expect(await statuses()).toBe('pending,pending,pending')
    await click('Yes, reject')
    await cards(0)
    await check('rejected')
    await click('Undo')
    await cards(3)
    await click('Accept all')
    await saved(TEXT.replace('six', 'ten').replace('boots', 'hats').replace('four', 'five'))
  })

  test('by keys, and Tab passes through a list on its way to a card', async () => {
    const { page, press, select, cards, statuses, saved } = await withSuggestions()
    await select('We', true)
    await press('Control+Alt+.', 'Control+Alt+.', 'Control+Alt+.', 'Control+Alt+,', 'Control+Alt+y')
    await cards(2)
    await page.locator('.stet-active', { hasText: 'five' }).waitFor()
    await press('Control+Alt+x')
    await cards(1)
    expect(await statuses()).toBe('pending,accepted,rejected')
    await select('It is', true)
    await page.locator('#side a').last().focus()
    await press('Tab', 'Tab', 'Enter')
    await saved(TEXT.replace('six', 'ten').replace('boots', 'hats'))
  })

  test('cards say it in plain words, and they and their text scroll to each other', async () => {
    const { page, agent, editor, check } = await opened(`Title\n\nSee the map.\n\n${lines('Line')}\n`)
    const claude = await agent()
    const commands = [
      { op: 'block.set', target: await claude.id('Title'), type: 'heading', attrs: { level: 2 } },
      { op: 'text.format', find: 'map', mark: 'link', attrs: { href: 'https://example.com/map' } },
      ...Array.from({ length: 20 }, (_, i) => swap(`Line ${i} `, `Row ${i} `)),
    ]
    await claude.run(commands, { mode: 'suggest' })
    await page.getByRole('article').getByText('heading 2').waitFor()
    await page.getByRole('article').getByText('link to https://example.com/map').waitFor()
    await check('cards')
    const isInView = (locator) =>
      until(async () => expect((await locator.boundingBox()).y).toSatisfy((y) => y > 80 && y < 780))
    const card = (n) => page.getByRole('article').filter({ hasText: ` ${n} of a` })
    await card(15).click({ position: { x: 100, y: 8 } })
    await isInView(editor.getByText(' 15 of a'))
    await isInView(card(15))
    await editor.locator('p', { hasText: ' 19 of a' }).locator('ins').click()
    await isInView(card(19))
    await check('far-card')
  })

  test('a waiting change shows where the person is, with all of its new text', async () => {
    const { page, agent, check, click, text } = await opened(`${lines('Old')}\n`)
    const claude = await agent(['--approve', 'all'])
    await claude.read()
    await page.evaluate(() => scrollTo(0, 2000))
    const content = Array.from({ length: 100 }, (_, i) => `## Zebra${i}`).join('\n\n')
    await claude.refused({ op: 'block.replace', target: 'doc', content })
    await page.locator('.stet-approval ins', { hasText: 'Zebra99' }).waitFor()
    expect((await page.getByRole('button', { name: 'Approve' }).boundingBox()).y).toSatisfy((y) => y > 0 && y < 800)
    await check('long-approval')
    await click('Approve')
    await until(() => expect(text()).toContain('Zebra99'))
  })

  test('a reply that is being written outlasts its thread being resolved', async () => {
    const { page, agent, text } = await opened(TEXT)
    const claude = await agent()
    await claude.comment({ op: 'createThread', find: 'boots', content: 'Which?' })
    const [{ id: threadId }] = await claude.threads()
    await page.getByLabel('Reply').click()
    await page.keyboard.type('The gre')
    await claude.comment({ op: 'resolveThread', threadId })
    await page.getByRole('article').getByText('Resolved').waitFor()
    await page.keyboard.type('en ones\n')
    await until(async () => expect((await claude.threads())[0]?.comments.at(-1).content).toBe('The green ones'))
    expect(text()).toBe(TEXT)
  })

  test("comments are edited and removed, and an agent's last word is seen and reopened", async () => {
    const { page, agent, select, press, click, check } = await opened(TEXT)
    const claude = await agent(['--user', 'bob'])
    const comments = (expected) =>
      until(async () =>
        expect((await claude.threads()).flatMap((one) => one.comments.map(({ content }) => content))).toEqual(expected),
      )
    await select('boots')
    await press('Control+Alt+m')
    await page.keyboard.type('Wich?\n')
    await click('Edit')
    await page.getByLabel('Reply').fill('Which?')
    await click('Save')
    await comments(['Which?'])
    await select('We', true)
    const [{ id: threadId }] = await claude.threads()
    await claude.comment([
      { op: 'createComment', threadId, content: 'The green ones.' },
      { op: 'resolveThread', threadId },
    ])
    await page.getByText('The green ones.').waitFor()
    await check('answered')
    await click('Close')
    await page.getByText('Resolved (1)').click()
    await page.getByText('The green ones.').waitFor()
    await check('resolved')
    await click('Reopen')
    await click('Remove')
    await comments(['The green ones.'])
  })

  test.each([
    ['doc.md', async () => 'We sail at six.\n\nIt is far.\n\nBring boots.\n'],
    ['doc.docx', () => docx(['We sail at six.', 'It is far.', 'Bring boots.'].map((text) => para(text)).join(''))],
  ])('a new comment in %s is on all the text that it was begun on', async (name, content) => {
    const { page, agent, editor, select, press, typeAfter } = await opened(await content(), [], { name })
    await select('sail at ', true)
    await editor.evaluate((element) => {
      getSelection().extend(
        document.createTreeWalker(element.querySelectorAll('p')[2], NodeFilter.SHOW_TEXT).nextNode(),
        5,
      )
      document.dispatchEvent(new Event('selectionchange'))
    })
    await press('Control+Alt+m')
    await typeAfter('We', ' all')
    await select('boots')
    await page.getByRole('textbox', { name: 'Comment' }).fill('Sure?')
    await press('Enter')
    const claude = await agent()
    await until(async () => expect(await claude.threads()).toMatchObject([{ quote: 'six.\nIt is far.\nBring' }]))
    await expect
      .poll(async () => (await editor.locator('.stet-commented').allTextContents()).filter(Boolean))
      .toEqual(['six.', 'It is far.', 'Bring'])
  })

  test('a finding is closed, dismissed, or its word added', async () => {
    const { page, click, editor, press, folder, check } = await opened('We definately go, and recieve a gift.\n')
    await click('Proofread')
    await page.getByText('Proofreading…').waitFor()
    const marks = editor.locator('.stet-spelling')
    await marks.first().click({ timeout: 40_000 })
    await check('finding')
    await press('Escape')
    await page.getByRole('article').waitFor({ state: 'detached' })
    await marks.first().click()
    await click('Dismiss')
    await marks.first().click()
    await click('Add to word list')
    await expect.poll(() => marks.count()).toBe(0)
    expect(folder.text('stet-words.txt')).toBe('recieve\n')
    await page.reload()
    await click('Proofread')
    await page.getByText('The proofreader has no findings.').waitFor()
  })
})
