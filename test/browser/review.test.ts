import { describe, expect, test } from 'vitest'
import { lacksChromium, opened, PNG } from '../support/browser.ts'
import { doc, marked, p, paragraphs } from '../support/build.ts'
import { on, TASKS } from '../support/database.ts'
import { edit, modelServer, swap } from '../support/models.ts'
import { until } from '../support/servers.ts'
import { journalOf } from '../support/stet.ts'

const TRIP = `# A weekend on the island

The ferry leaves at six on Friday, from the north quay. We should be there half an hour early, as the queue is long in summer.

## What to bring

- [x] Boots and a raincoat
- [ ] Cash for the bus

## Costs

| Item | Each |
| ---- | ---- |
| Ferry | 12 |
| Hut | 40 |

The hut is very very close to the beach, and sleeps four.
`
const files = { 'budget.md': '# Budget\n', 'notes.md': '# Meeting notes\n' }

async function withModel(script, content = TRIP, args = [], options = {}) {
  const model = await modelServer('openai', ...script)
  return { model, ...(await opened(content, ['--base-url', model.baseUrl, '--model', 'm', ...args], options)) }
}

describe.skipIf(lacksChromium)('review in the page', () => {
  test("an editor's tracked changes are shown and decided like suggestions", async () => {
    const tracked = (text, id, type, userId) => marked(text, { type: 'suggestion', attrs: { id, type, userId } })
    const { agent, page, editor, click, check, text } = await opened(
      doc(
        p(
          'We sail at ',
          tracked('six', 't1', 'replaceDeletion', 'ann'),
          tracked('ten', 't1', 'replaceInsertion', 'ann'),
        ),
        p('Bring ', tracked('warm ', 't2', 'add', 'bob'), 'boots', tracked(' and hats', 't3', 'delete', 'bob'), '.'),
      ),
      [],
      { name: 'doc.json' },
    )
    await (await agent()).run(swap('sail', 'leave'), { mode: 'suggest' })
    await expect.poll(() => editor.locator('.stet-removed').allTextContents()).toEqual(['sail', 'six', ' and hats'])
    expect(await editor.locator('.stet-added').allTextContents()).toEqual(['ten', 'warm '])
    await check('tracked')
    await page.locator('[data-card="t3"]').getByRole('button', { name: 'Reject' }).click()
    await expect.poll(text).not.toContain('t3')
    await click('Accept all')
    await expect.poll(() => JSON.parse(text())).toEqual(paragraphs('We leave at ten', 'Bring warm boots and hats.'))
  })

  test('typing inside suggested bold, or in a block whose deletion is suggested, keeps the mark', async () => {
    const { agent, page, editor, select, saved } = await opened(
      'Bring warm boots today.\n\nThe hut sleeps four.\n\nEnd.\n',
    )
    const claude = await agent()
    const commands = [
      { op: 'text.format', find: 'warm boots', mark: 'bold' },
      { op: 'block.delete', target: await claude.id('hut') },
    ]
    const { suggestionIds } = await claude.run(commands, { mode: 'suggest' })
    const shown = () => Promise.all(suggestionIds.map((id) => editor.locator(`[data-stet~="${id}"]`).allTextContents()))
    await expect.poll(shown).toEqual([['warm boots'], ['The hut sleeps four.']])
    for (const word of ['warm', 'hut']) {
      await select(word)
      await page.keyboard.press('ArrowRight')
      await page.keyboard.type('s')
    }
    await saved('Bring warms boots today.\n\nThe huts sleeps four.\n\nEnd.\n')
    await claude.comment({ op: 'createThread', find: 'End', content: 'Seen' })
    await page.getByText('Seen').waitFor()
    expect(await shown()).toEqual([['warms boots'], ['The huts sleeps four.']])
  })

  test('suggestions, threads, an approval and the history', async () => {
    const { agent, page, editor, click, saved, select, check, text } = await opened(TRIP, [], {
      name: 'trip.md',
      files,
    })
    const claude = await agent()
    await claude.run(swap('Friday', 'Saturday'))
    await claude.run(
      [
        { ...swap('six', 'ten'), reason: 'The winter timetable has no early boat.' },
        { ...swap('very very close to', 'beside'), reason: 'Shorter.' },
      ],
      { mode: 'suggest' },
    )
    await claude.comment({
      op: 'createThread',
      find: 'Cash for the bus',
      content: 'The bus takes cards now. Drop this?',
    })
    await editor.locator('ins', { hasText: 'beside' }).waitFor()
    await page.getByText('takes cards').waitFor()
    await check('review')
    await page.emulateMedia({ colorScheme: 'dark' })
    await page.setViewportSize({ width: 420, height: 760 })
    await check('narrow-dark')
    await page.setViewportSize({ width: 1360, height: 800 })
    await page.getByRole('article').filter({ hasText: 'winter' }).getByRole('button', { name: 'Accept' }).click()
    await page.getByText('winter').waitFor({ state: 'detached' })
    await click('Reject')
    const accepted = TRIP.replace('six on Friday', 'ten on Saturday')
    await saved(accepted)
    await page.getByLabel('Reply').fill('<b>Keep</b> it')
    await click('Reply')
    await page.getByText('<b>Keep</b> it').waitFor()
    await click('Resolve')
    await select('queue')
    await page.keyboard.press('Control+Alt+m')
    await page.keyboard.type('How long?\n')
    await until(async () =>
      expect(await claude.threads()).toMatchObject([
        { quote: 'queue', comments: [{ content: 'How long?', userId: 'ann' }] },
      ]),
    )
    expect((await (await agent(['--approve', 'all'])).refused(swap('four', 'five'))).code).toBe('APPROVAL_REQUIRED')
    await page.getByText('Waiting for you').waitFor()
    await check('approval-dark')
    await click('Approve')
    await saved(accepted.replace('four', 'five'))
    await click('History')
    await page.getByRole('dialog').getByText('five').waitFor()
    await check('history')
    await page.getByRole('dialog').getByRole('button', { name: 'Undo' }).first().click()
    await until(() => expect(text()).toBe(accepted))
  })

  test('proofreading, a table and a picture', async () => {
    const { page, editor, click, saved, select, check, text } = await opened(
      'We definately go.\n\n| a | b |\n| - | - |\n| one | two |\n\n![Far](https://example.com/a.png)\n',
    )
    await click('Proofread')
    await editor.locator('.stet-spelling').click({ timeout: 40_000 })
    await check('proofread')
    await click('definitely')
    await select('two', true)
    await page.getByLabel('Change the table').selectOption('Delete column')
    await saved('We definitely go.\n\n| a |\n| - |\n| one |\n\n![Far](https://example.com/a.png)\n')
    await select('go', true)
    const choosing = page.waitForEvent('filechooser')
    await click('Image')
    await (await choosing).setFiles({ name: 'map.png', mimeType: 'image/png', buffer: PNG })
    await until(async () =>
      expect(await editor.locator('img[src*="assets"]').evaluate(({ naturalWidth }) => naturalWidth)).toBe(1),
    )
    expect(text()).toMatch(/go\.\n\n!\[\]\(assets\//)
  })

  test("a database's cells, lock, form and buttons", async () => {
    const { agent, page, click, typeAfter, check, model } = await withModel([], paragraphs('Our plan'))
    const claude = await agent()
    const steps = [
      { type: 'confirm', message: 'Really pay?' },
      { type: 'editRow', values: { Cost: 0 } },
      { type: 'messageAgent', message: 'Write a receipt' },
    ]
    await claude.run([
      TASKS,
      on('addProperty', { name: 'Due', type: 'date' }),
      on('addProperty', { name: 'Pay', type: 'button', steps }),
    ])
    const has = (pattern) => until(async () => expect(await claude.shown()).toMatch(pattern))
    await page.getByLabel('Status').first().selectOption('Done')
    await typeAfter('Ferry', ' to Hull')
    await has(/\| Ferry to Hull \| Done \| 12 \|/)
    await click('Lock')
    await has(/locked=true/)
    await click('Share form')
    await page.getByLabel('Takes answers').check()
    await click('Save')
    await click('Fill in')
    await page.getByRole('dialog').getByLabel('Name').fill('Taxi')
    await check('form')
    await click('Submit')
    await has(/\| Taxi \|/)
    await page.getByRole('button', { name: 'Show the page' }).nth(1).click()
    await check('database')
    await click('Pay')
    for (const question of ['Really pay?', 'in your name: Write a receipt']) {
      await page.getByText(question).waitFor()
      await click('Continue')
    }
    await has(/\| Taxi \| {2}\| 0 \|/)
    await until(() => expect(model.requests[0].body.messages.at(-1).content).toMatch(/Write a receipt.*row w\w+/s))
  })
})

describe.skipIf(lacksChromium)('Ask AI', () => {
  const SUMMARY = edit({
    op: 'block.insert',
    section: 'Costs',
    position: 'before',
    content: 'Pack light, since the path is steep and long.',
  })

  test('a streamed run shows its words before they land, and is stopped and discarded', async () => {
    const { page, editor, select, click, text, saved, check, model } = await withModel([
      { calls: [edit(swap('six', 'ten'))] },
      { calls: [SUMMARY], drop: 4, finish: 'hang' },
    ])
    await select('north quay')
    await page.keyboard.press('Control+j')
    await check('ask')
    await page.keyboard.type('Later, please\n')
    await editor.locator('.stet-ghost', { hasText: 'Pack light' }).waitFor()
    await check('streaming')
    expect([text(), model.requests[0].body.messages[1].content]).toEqual([
      TRIP.replace('six', 'ten'),
      expect.stringContaining('"north quay"'),
    ])
    await click('Stop')
    await model.requests[1].closed
    await page.getByText('Stopped.').waitFor()
    await check('stopped')
    await click('Discard')
    await saved(TRIP)
    await until(async () =>
      expect([await editor.locator('.stet-ghost').count(), await page.getByRole('dialog').count()]).toEqual([0, 0]),
    )
  })

  test('asks for approval, follows up, and one Cmd+Z takes back the whole run', async () => {
    const script = [
      { calls: [edit(swap('six', 'ten')), edit(swap('four', 'five'))] },
      { text: 'Moved <i>it</i>.' },
      { status: 429, body: { error: { message: 'Slow down' } } },
    ]
    const { page, folder, typeAfter, click, saved, check } = await withModel(script, TRIP, ['--approve', 'all'])
    await typeAfter('summer.', ' Mine.\n')
    await page.keyboard.type(' ')
    await click('Make it shorter')
    for (const word of ['ten', 'five']) {
      await page.getByRole('dialog').locator('ins', { hasText: word }).waitFor()
      await check('question')
      await click('Allow')
    }
    await page.getByText('Moved <i>it</i>.').waitFor()
    await page.getByRole('textbox', { name: 'Ask AI' }).fill('More')
    await click('Send')
    await page.getByText(/too many requests.*Slow down/).waitFor()
    await click('Keep')
    const mine = TRIP.replace('summer.', 'summer. Mine.')
    const press = async (keys, expected) => {
      for (const key of keys) await page.keyboard.press(key)
      await saved(expected)
    }
    const [undo, redo, edited] = ['Control+z', 'Control+Shift+z', mine.replace('six', 'ten').replace('four', 'five')]
    await press([undo], mine)
    await press([redo], edited)
    // Keys come faster than the server answers.
    await press([undo, redo, undo], mine)
    await until(() => expect(journalOf(folder, 'doc.md').filter((line) => line.undoes)).toHaveLength(10))
    await press([undo], TRIP)
  })

  test('writes one text, with reasoning and a limit', async () => {
    const { page, select, click, saved, check, model } = await withModel(
      [{ thinking: 'A pier is shorter.', text: 'far too long for the limit' }],
      'From the north quay.\n',
    )
    await page.goto(`${page.url()}&limit=25`)
    await select('north quay')
    await click('Ask AI')
    await page.getByLabel('Task', { exact: true }).selectOption('write')
    await page.getByRole('switch').check()
    await page.getByLabel('Reasoning level').selectOption('high')
    await click('Make it shorter')
    await page.getByText('36 / 25').waitFor()
    await page.getByText('A pier is shorter.').waitFor()
    await check('write')
    expect([
      await page.getByRole('button', { name: 'Replace' }).isDisabled(),
      model.requests[0].body.reasoning_effort,
    ]).toEqual([true, 'high'])
    await page.getByLabel('Result').fill('pier')
    await click('Replace')
    await saved('From the pier.\n')
  })

  test('shows placeholders while a model is silent, never scrolls while it works, and stays in the window', async () => {
    let answer = () => {}
    const finish = new Promise((resolve) => {
      answer = resolve
    })
    const long = Array.from({ length: 60 }, (_, i) => `Line ${i}.`).join('\n\n')
    const { page, select, editor } = await withModel(
      [async () => finish.then(() => ({ calls: [edit({ op: 'block.insert', content: `${long}\n\nEnd` })] }))],
      `${long}\n`,
      [],
      { reducedMotion: 'reduce' },
    )
    await select('Line 30.')
    await page.keyboard.press('Control+j')
    await page.keyboard.type('Go\n')
    await page.locator('.stet-placeholders').waitFor()
    const top = await page.evaluate(() => scrollY)
    expect(await page.evaluate(() => document.getAnimations().length)).toBe(0)
    answer()
    await editor.getByText('End').waitFor()
    expect([top > 0, await page.evaluate(() => scrollY)]).toEqual([true, top])
    await page.evaluate(() => scrollTo(0, 4000))
    await until(async () => expect((await page.getByRole('dialog').boundingBox()).y).toBe(16))
  })

  test('does not open in read-only mode', async () => {
    const { page, status, editor } = await withModel([], TRIP, ['--read-only'])
    await status('Read only')
    // Once the page has the review state, which it then names in each poll, the key opens the bar at once or never.
    await page.waitForRequest((request) => request.url().endsWith('/review') && 'since' in request.postDataJSON())
    await editor.press('Control+j')
    expect([
      await page.getByRole('dialog').count(),
      await page.getByRole('button', { name: 'Ask AI' }).count(),
    ]).toEqual([0, 0])
  })
})
