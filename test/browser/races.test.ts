import { describe, expect, test } from 'vitest'
import { lacksChromium, opened } from '../support/browser.ts'
import { swap } from '../support/models.ts'
import { until } from '../support/servers.ts'
import { agentIn } from '../support/stet.ts'
import { expectTyping, forget, interfere, MEETING, runFor } from '../support/typists.ts'

const [START, END] = ['We meet on Monday. Bring the red folder.\n', '\nThe end.\n']
const TYPED = 'We meet on Monday. Ok.\n\nRoom four.\n\nAsk Ann. Bring the red folder.\n'

describe.skipIf(lacksChromium)('typing that races with other changes', () => {
  test.each([
    ['an agent replaces a word', ({ claude }) => claude.run(swap('red', 'BLUE')), TYPED.replace('red', 'BLUE') + END],
    [
      'an agent moves a paragraph',
      async ({ claude }) => claude.run({ op: 'block.move', target: await claude.id('The end'), position: 'start' }),
      `The end.\n\n${TYPED}`,
    ],
    [
      'another program makes a heading',
      ({ folder, text }) => folder.write(`## ${text()}`, 'doc.md'),
      `## ${TYPED}${END}`,
    ],
    [
      'a second tab presses Enter',
      ({ other }) => other.typeAfter('We meet', '\n'),
      TYPED.replace('meet ', 'meet\n\n') + END,
    ],
  ])('while %s', async (_, meanwhile, expected) => {
    const ann = await opened(START + END)
    const [claude, other] = [await ann.agent(), await ann.secondTab()]
    await ann.select('Monday.', true)
    await ann.page.keyboard.type(' Ok.\nRo', { delay: 110 })
    await Promise.all([
      meanwhile({ ...ann, claude, other }),
      ann.page.keyboard.type('om four.\nAsk Ann.', { delay: 110 }),
    ])
    await ann.saved(expected)
    await ann.status('Saved')
  })

  test('spaces and items that are typed while Stet is down', async () => {
    const { typeAfter, page, saved, status, server, folder, restart } = await opened('Say\n\n- milk\n')
    await typeAfter('Say', ' Hello ')
    await saved('Say Hello\n\n- milk\n')
    await status('Saved')
    await server.stop()
    await page.keyboard.type('world')
    await typeAfter('milk', '\neggs\nbread\njam')
    await status('Offline')
    forget(folder)
    await restart()
    await saved('Say Hello world\n\n- milk\n- eggs\n- bread\n- jam\n')
  })

  test.each(process.env.STET_REQUIRE_ALL ? [0, 1, 4] : [0])(
    'run %i of the simulation',
    { timeout: 120_000 },
    async (seed) => {
      const [run, ann] = [runFor(seed, 120), await opened(MEETING)]
      const [people, { folder }] = [[ann, await ann.secondTab()], ann]
      const place = { folder, name: 'doc.md', agent: agentIn(folder, { approve: 'none' }, 'doc.md') }
      for (const [who, words] of run.places.entries()) await people[who].select(words, true)
      let { server } = ann
      for (const event of run.events) {
        if (event.kind === 'key') await people[event.who].page.keyboard.type(event.key)
        else if (event.kind === 'network') await ann.page.waitForTimeout(90)
        else if (event.kind === 'restart' || event.kind === 'forget') {
          await server.stop()
          if (event.kind === 'forget') forget(folder)
          server = await ann.restart()
        } else await interfere(event, place)
      }
      for (const { status } of people) await status('Saved')
      await until(async () => expectTyping(await place.agent.shown({ format: 'text' }), run))
    },
  )

  test('an input method composes while an agent edits the same paragraph', async () => {
    const { page, select, agent, saved } = await opened(START)
    const [claude, devtools] = [await agent(), await page.context().newCDPSession(page)]
    const compose = (text) =>
      devtools.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length })
    await select('Monday.', true)
    await compose('に')
    await claude.run(swap('red', 'BLUE'))
    await page.waitForTimeout(700)
    await compose('にほん')
    await devtools.send('Input.insertText', { text: '日本' })
    await saved('We meet on Monday.日本 Bring the BLUE folder.\n')
  })

  test("two people see each other's carets, and each undoes only their own typing", async () => {
    const ann = await opened(START)
    const bob = await ann.secondTab()
    await ann.typeAfter('We', ' all')
    await bob.typeAfter('red', ' new')
    await ann.shows('We all meet on Monday. Bring the red new folder.')
    await ann.page.getByRole('img', { name: 'ann is here' }).waitFor()
    await ann.check('carets')
    await ann.press('Control+z')
    await ann.saved(START.replace('red', 'red new'))
    await bob.page.close()
    await expect.poll(() => ann.page.getByRole('img', { name: 'ann is here' }).count()).toBe(0)
  })
})
