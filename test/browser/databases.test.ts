import { describe, expect, test } from 'vitest'
import { lacksChromium, newPage, opened, personAt } from '../support/browser.ts'
import { paragraphs } from '../support/build.ts'
import { on, TASKS } from '../support/database.ts'
import { until } from '../support/servers.ts'
import { jwt, startService } from '../support/service.ts'
import { agentIn, folderWith } from '../support/stet.ts'

const ROWS = [
  { Name: 'Ferry', Status: 'Todo', Cost: 12, Due: '2027-03-01' },
  { Name: 'Hut', Status: 'Done', Cost: 40 },
  { Name: 'Bus', Status: 'Todo', Cost: 3 },
]
const CREATE = {
  ...TASKS,
  properties: [...TASKS.properties.slice(0, 3), { name: 'Due', type: 'date' }],
  rows: ROWS,
  position: 'start',
}

async function withTasks(...more) {
  const ann = await opened(paragraphs('After'))
  const claude = agentIn(ann.folder, { approve: 'none' })
  await claude.run([CREATE, ...more])
  await ann.editor.getByText('Ferry').waitFor()
  const has = (pattern) => until(async () => expect(await claude.shown()).toMatch(pattern))
  return { ...ann, claude, has, dialog: ann.page.getByRole('dialog') }
}

describe.skipIf(lacksChromium)('databases in the page', () => {
  test('rows are sorted, moved, filtered, and deleted one at a time', async () => {
    const { page, click, has, dialog, editor, check } = await withTasks()
    await click('Sort')
    await dialog.getByLabel('By').selectOption('Cost')
    await dialog.getByRole('button', { name: 'Sort' }).click()
    await has(/Bus.*Ferry.*Hut/s)
    await until(async () => expect(await editor.innerText()).toMatch(/Bus.*Ferry.*Hut/s))
    await page.getByLabel('Move the row down').first().click()
    await has(/Ferry.*Bus.*Hut/s)
    await click('Filter')
    await dialog.getByLabel('Property').selectOption('Cost')
    await dialog.getByLabel('Test').selectOption('>')
    await dialog.getByLabel('Value').fill('10')
    await check('filter')
    await click('Apply')
    await editor.getByText('Bus').waitFor({ state: 'hidden' })
    await check('filtered')
    await page.getByLabel('Delete the row').first().click()
    await editor.getByText('Ferry').waitFor({ state: 'detached' })
    await page.mouse.down({ clickCount: 2 })
    await page.mouse.up({ clickCount: 2 })
    await page.waitForTimeout(400)
    await has(/- \|\n\| Bus.*\n\| Hut/)
  })

  test('an option in use is renamed, and a button is made', async () => {
    const { page, click, has, dialog, check } = await withTasks()
    await click('Status')
    await dialog.getByLabel('Option', { exact: true }).first().fill('Open')
    await check('options')
    await click('Save')
    await has(/Ferry \| Open.*Hut \| Done.*Bus \| Open/s)
    await click('New property')
    await dialog.getByLabel('Name').fill('Finish')
    await dialog.getByLabel('Type').selectOption('button')
    await click('Add a step')
    await dialog.getByLabel('Property').selectOption('Status')
    await dialog.getByLabel('Value').fill('Done')
    await check('button')
    await click('Save')
    await page.locator('.databaseValue').getByRole('button', { name: 'Finish' }).first().click()
    await has(/Ferry \| Done/)
  })

  test("saving a button's dialog keeps a step that names its property in another spelling", async () => {
    const steps = [{ type: 'editRow', values: { status: 'Done' } }]
    const { page, click, has, dialog } = await withTasks(on('addProperty', { name: 'Finish', type: 'button', steps }))
    await page.getByRole('button', { name: 'Finish', exact: true }).first().click()
    await dialog.getByLabel('Name').fill('Close')
    await click('Save')
    await page.locator('.databaseValue').getByRole('button', { name: 'Close' }).first().click()
    await has(/Ferry \| Done/)
  })

  test('a row is filled in by keyboard', async () => {
    const { page, click, has, press, status } = await withTasks()
    await click('New row')
    await until(async () =>
      expect(await page.evaluate(() => !!getSelection().anchorNode?.closest?.('.databaseText'))).toBe(true),
    )
    await page.keyboard.type('Cab')
    await press('Control+a')
    await page.keyboard.type('Taxi')
    await press('Tab', 'ArrowDown', 'Tab')
    await page.keyboard.type('25')
    await press('Tab')
    await page.keyboard.type('04052027')
    await status('Enter saves')
    await press('Enter')
    await has(/title=Tasks.*\| Taxi \| Todo \| 25 \| 2027-04-05 \|.*After/s)
    await status('Saved')
  })

  test('a mistyped number or date leaves the old one, and dates are whole among many columns', async () => {
    const more = ['A', 'B', 'C', 'D'].map((name) => on('addProperty', { name, type: 'text' }))
    const { page, has, press, check, status } = await withTasks(...more)
    const [cost, due] = ['Cost', 'Due'].map((name) => page.getByLabel(name).first())
    await cost.fill('12e')
    await press('Enter')
    await page.getByText('a number, such as').waitFor()
    await expect.poll(() => cost.inputValue()).toBe('12')
    await due.focus()
    await press('Backspace', 'Enter')
    await page.getByText('not a whole date').waitFor()
    await expect.poll(() => due.inputValue()).toBe('2027-03-01')
    await status('Saved')
    await has(/Ferry \| Todo \| 12 \| 2027-03-01/)
    expect((await due.boundingBox()).width).toBeGreaterThan(125)
    await check('wide')
  })

  test('a locked database is deleted only after a question, and says in plain words what it refuses', async () => {
    const { page, select, press, dialog, has, click, claude } = await withTasks(on('lock'))
    await click('Cost')
    await dialog.getByLabel('Name').fill('Price')
    await click('Save')
    await page.getByText('is locked. Unlock it to change its properties.').waitFor()
    await click('Cancel')
    for (const answer of ['Cancel', 'Delete']) {
      await has(/Ferry/)
      await select('A', true)
      await press('ArrowLeft', 'Backspace', 'Backspace')
      await dialog.getByRole('button', { name: answer }).click()
    }
    await until(async () => expect(await claude.shown()).toBe('After'))
  })

  test('two people fill in one row', async () => {
    const ann = await withTasks()
    const bob = await ann.secondTab()
    await bob.page.getByLabel('Cost').first().fill('15')
    await ann.typeAfter('Ferry', ' to Hull')
    await ann.page.getByLabel('Status').first().selectOption('Done')
    await bob.editor.getByText('to Hull').waitFor()
    await bob.press('Enter')
    await ann.has(/Ferry to Hull \| Done \| 15/)
  })

  test("a button reaches the host's hooks, and a token that only reads changes nothing", async () => {
    const [folder, pressed] = [folderWith({ 'doc.json': paragraphs('After') }), []]
    await agentIn(folder).run([
      CREATE,
      on('addProperty', { name: 'Pay', type: 'button', steps: [{ type: 'action', name: 'pay' }] }),
    ])
    const { url } = await startService({
      roots: [folder.root],
      hooks: { buttons: { onAction: ({ name }) => pressed.push(name) } },
    })
    const { page, click, status, editor } = personAt(await newPage())
    const visit = async (level) =>
      page.goto(`${url}/?document=doc.json&token=${await jwt({ sub: 'ann', scope: `stet:${level} stet:person` })}`)
    await visit('write')
    await click('Pay')
    await until(() => expect(pressed).toEqual(['pay']))
    await visit('read')
    await status('Read only')
    expect([
      await editor.getAttribute('contenteditable'),
      await page.getByRole('button', { name: 'Pay' }).last().isDisabled(),
      await page.getByRole('button', { name: /Rename|New document|New row|Comment/ }).count(),
    ]).toEqual(['false', true, 0])
  })
})
