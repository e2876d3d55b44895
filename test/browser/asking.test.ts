import { describe, expect, test } from 'vitest'
import { lacksChromium, opened } from '../support/browser.ts'
import { edit, modelServer, swap } from '../support/models.ts'

const TEXT = 'Take the ferry.\n\nBring a coat.\n'

async function asking(wire, ...script) {
  const model = await modelServer(wire, ...script)
  const ann = await opened(TEXT, ['--provider', wire, '--base-url', model.baseUrl, '--model', 'm'])
  const ask = async (prompt, task = 'edit') => {
    await ann.press('Control+j')
    await ann.page.getByLabel('Task', { exact: true }).selectOption(task)
    await ann.page.getByRole('textbox', { name: 'Ask AI' }).fill(prompt)
    await ann.click('Send')
  }
  const buttons = () => ann.page.locator('.stet-ask > footer button').allTextContents()
  return { ...ann, model, ask, offers: (names) => expect.poll(buttons).toEqual(names) }
}

describe.skipIf(lacksChromium)('Ask AI, when things change or fail', () => {
  test.each(['openai', 'anthropic'])('a text stays with the selection that it was asked for: %s', async (wire) => {
    const { select, ask, editor, click, saved, offers } = await asking(wire, { text: 'two hats' })
    await select('a coat')
    await ask('Other', 'write')
    await offers(['Replace', 'Insert', 'Append', 'Close'])
    await select('ferry')
    expect([await editor.locator('.stet-selected').innerText(), await editor.locator('p').last().innerText()]).toEqual([
      'a coat',
      'Bring a coattwo hats.',
    ])
    await click('Replace')
    await saved(TEXT.replace('a coat', 'two hats'))
  })

  test('an empty paragraph, which Markdown does not store, is where the model writes', async () => {
    const { typeAfter, ask, model, click, saved } = await asking('openai', { text: 'Seen.' }, { text: 'It is cheap.' })
    await typeAfter('ferry.', '\n')
    await ask('Go on')
    await click('Close')
    expect(model.requests[0].body.messages[1].content).toMatch(/empty line after this block.*Take the ferry/s)
    await ask('Go on', 'write')
    await click('Insert')
    await saved('Take the ferry.\n\nIt is cheap.\n\nBring a coat.\n')
  })

  test('a failed request keeps its prompt, and text that is cut off is not offered', async () => {
    const script = [
      { status: 400, body: { error: { message: 'No' } } },
      { text: 'two h', end: 'length' },
      { text: 'two hats' },
    ]
    const { page, select, ask, click, saved, offers, check } = await asking('openai', ...script)
    await select('a coat')
    await ask('Other', 'write')
    await offers(['Retry', 'Close'])
    expect(await page.getByRole('textbox', { name: 'Ask AI' }).inputValue()).toBe('Other')
    await click('Retry')
    await page.getByText(/cut off/).waitFor()
    await offers(['Retry', 'Close'])
    await check('cut-off')
    await click('Retry')
    await click('Replace')
    await saved(TEXT.replace('a coat', 'two hats'))
  })

  test('a run is followed up and discarded after a restart', async () => {
    const script = [{ calls: [edit(swap('coat', 'hat'))] }, { text: 'Done.' }, { calls: [edit(swap('ferry', 'bus'))] }]
    const { page, select, ask, click, saved, offers, server, restart } = await asking('anthropic', ...script)
    await select('Bring', true)
    await ask('Change it')
    await offers(['Keep', 'Discard'])
    await server.stop()
    await restart()
    await page.getByRole('textbox', { name: 'Ask AI' }).fill('More')
    await click('Send')
    await saved('Take the bus.\n\nBring a hat.\n')
    await click('Discard')
    await saved(TEXT)
  })
})
