import { expect, test } from 'vitest'
import { lacksChromium, opened } from '../support/browser.ts'
import { until } from '../support/servers.ts'
import { agentIn } from '../support/stet.ts'
import { clause, docx, NUMBERING, run, tracked } from '../support/word.ts'
import { PICTURE } from '../word/random-commands.ts'

test.skipIf(lacksChromium)('a person reads, decides, replies and corrects words in a Word file', async () => {
  const body =
    clause('Fees', 0) +
    clause(run('Pay within ') + tracked('del', '30') + tracked('ins', '45') + run(' days.'), 1) +
    clause('in euros', 2)
  const { folder, page, editor, click, check, typeAfter, status } = await opened(
    await docx(body, { numbering: NUMBERING }),
    [],
    { name: 'doc.docx' },
  )
  const agent = agentIn(folder, {}, 'doc.docx')
  await agent.comment({ op: 'createThread', find: 'euros', content: 'Or dollars?' })
  await agent.run({ op: 'image.uploadFile', data: PICTURE, name: 'dot.png', alt: 'A dot' })
  await editor.locator('[data-number="1.1"] del', { hasText: '30' }).waitFor()
  await until(async () =>
    expect(await editor.getByAltText('A dot').evaluate(({ naturalWidth }) => naturalWidth)).toBe(1),
  )
  await page.getByText('Or dollars?').click()
  await check('word')
  await page.getByRole('textbox', { name: 'Reply' }).fill('Euros.')
  await click('Reply')
  await editor.getByText('45').click()
  await click('Accept')
  await until(async () => expect(await agent.suggestions()).toEqual([]))
  await typeAfter('Fees', ' due')
  await page.keyboard.press('Enter')
  await page.getByText('words within a paragraph').waitFor()
  await status('Saved')
  await until(async () =>
    expect(await agent.shown()).toMatch(/^1\. Fees due\n\n1\.1 Pay within 45 days\.\n\n\(a\) in euros/),
  )
  expect((await agent.threads())[0].comments.at(-1)).toMatchObject({ content: 'Euros.', userId: 'ann' })
})
