import { readdirSync, rmSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { lacksChromium, newPage, opened, personAt, spawnOpen } from '../support/browser.ts'
import { doc, marked, node, p, paragraphs } from '../support/build.ts'
import { swap } from '../support/models.ts'
import { seeded, startServer, until } from '../support/servers.ts'
import { folderWith, pretty } from '../support/stet.ts'

const TRIP = paragraphs('The ferry leaves at six.', 'Bring boots.')

describe.skipIf(lacksChromium)('the page', () => {
  test('a person types while an MCP client in another process edits, and both survive', async () => {
    const { agent, typeAfter, select, page, shows, saved, status, folder } = await opened(TRIP)
    const claude = await agent()
    await select('ferry')
    await page.getByLabel('Find a document').focus()
    await until(async () =>
      expect((await claude.read({ view: 'selection' })).selections).toMatchObject([
        { text: 'ferry', user: { id: 'ann' }, focused: false },
      ]),
    )
    expect(readdirSync(folder.root)).toEqual(['doc.json'])
    await typeAfter('The ferry', ' to')
    const editing = claude.run([swap('six', 'ten'), { op: 'block.insert', position: 'start', content: 'First.' }])
    await page.keyboard.type(' Hull', { delay: 60 })
    await editing
    await page.getByRole('img', { name: 'Claude is here' }).waitFor()
    await page.keyboard.type(' now')
    await shows('First.\nThe ferry to Hull now leaves at ten.\nBring boots.')
    await saved(pretty(paragraphs('First.', 'The ferry to Hull now leaves at ten.', 'Bring boots.')))
    await status('Saved')
  })

  test('what the editor lacks survives, and so does a type that arrives while it is open', async () => {
    const mention = { ...node('mention', { id: 'u', label: 'Bo' }), marks: [{ type: 'bold' }] }
    const odd = {
      ...doc(
        { ...p('Ask ', mention, marked(' today', 'glow')), own: 1 },
        node('x-widget', { size: 2 }, p('<img src=x>')),
      ),
      attrs: { lang: 'en' },
    }
    const { typeAfter, saved, page, folder, editor } = await opened(odd)
    await editor.locator('[data-label="x-widget"]', { hasText: '<img src=x>' }).waitFor()
    await typeAfter('Ask', ' only')
    const typed = pretty(odd).replace('Ask ', 'Ask only ')
    await saved(typed)
    const json = JSON.parse(typed)
    json.content.unshift(node('gadget', { a: 1 }, marked('New', 'shine')))
    folder.write(json)
    await editor.locator('[data-label="gadget"]').waitFor()
    await page.keyboard.type(' dear')
    await saved(pretty(json).replace('only', 'only dear'))
  })

  test('Markdown keeps its source, while a person passes through spaces and empty paragraphs', async () => {
    const source = 'Title\n=====\n\nThe __ferry__ leaves\nat six.\n\n* boots\n'
    const { typeAfter, saved, page, status } = await opened(source)
    await typeAfter('six.', ' Or ')
    await saved(source.replace('six.', 'six. Or'))
    await status('Saved')
    await page.keyboard.type('ten.\n')
    await status('Saved')
    await page.keyboard.type('## Gear\n**Warm** things')
    await typeAfter('boots', '\nhats')
    await until(() => status('Saved'))
    await saved(
      'Title\n=====\n\nThe __ferry__ leaves\nat six. Or ten.\n\n## Gear\n\n__Warm__ things\n\n* boots\n* hats\n',
    )
  })

  test.each([
    ['that is stopped', 'SIGTERM', () => {}],
    ['that is killed', 'SIGKILL', () => {}],
    ['without its state', 'SIGKILL', (folder) => rmSync(folder.path('.stet'), { recursive: true })],
  ])('typing outlasts a server %s, and nothing doubles', async (_, signal, meanwhile) => {
    const { typeAfter, status, server, restart, saved, shows, folder, page } = await opened(TRIP)
    await typeAfter('The ferry', ' to Hull')
    await status('Saved')
    await page.keyboard.type(' today')
    await server.stop(signal)
    await typeAfter('boots', ' and hats')
    await status('Offline')
    meanwhile(folder)
    folder.change('six', 'ten')
    await restart()
    await status('Saved')
    await page.keyboard.type(' too')
    await saved(pretty(paragraphs('The ferry to Hull today leaves at ten.', 'Bring boots and hats too.')))
    await shows('The ferry to Hull today leaves at ten.\nBring boots and hats too.')
  })

  test.each([
    ['before any save', false],
    ['after one', true],
  ])('typing in a block that someone removed meanwhile is kept, %s', async (_, hasSaved) => {
    const { typeAfter, status, server, restart, folder, text } = await opened(TRIP)
    if (hasSaved) await typeAfter('boots', '!')
    await status('Saved')
    await server.stop()
    await typeAfter('six', ' sharp')
    folder.write(doc(node('heading', { level: 2 }, 'No boat today'), folder.json().content[1]))
    await restart()
    await until(() =>
      expect(
        text()
          .match(/No boat today|The ferry leaves at six sharp\.|Bring/g)
          .sort(),
      ).toEqual(['Bring', 'No boat today', 'The ferry leaves at six sharp.']),
    )
  })

  test('the list of documents says when it cannot be loaded, and comes back', async () => {
    const { page, server, restart } = await opened(TRIP)
    await server.stop()
    await page.getByPlaceholder('Find a document').fill('do')
    await page.getByText('The list could not be loaded').waitFor()
    await restart()
    await page.getByPlaceholder('Find a document').fill('doc')
    await page.getByRole('link', { name: /doc\.json/ }).waitFor()
  })

  test('a live document is edited through Stet', async () => {
    const server = await startServer('hocuspocus')
    const peer = await seeded(server, doc(p('The ferry'), node('widget', { a: 1 })))
    const { page, typeAfter, shows } = personAt(await newPage())
    await page.goto((await spawnOpen('collab:doc', ['--collab', server.url], folderWith().root)).url)
    await typeAfter('ferry', ' leaves')
    peer.fragment.get(0).get(0).insert(0, 'Yes. ')
    await until(() =>
      expect(peer.fragment.toString()).toBe('<paragraph>Yes. The ferry leaves</paragraph><widget a="1"></widget>'),
    )
    await shows('Yes. The ferry leaves')
    await page.getByRole('link', { name: 'collab:doc' }).waitFor()
  })

  test('can be written in by keyboard alone', async () => {
    const { page, saved, editor, status } = await opened('')
    const { keyboard } = page
    while (!(await editor.evaluate((element) => element === document.activeElement))) await keyboard.press('Tab')
    await keyboard.type('# Plan\n[] Book')
    for (const key of ['Control+Enter', 'Enter', 'Control+b']) await keyboard.press(key)
    await keyboard.type('Pack\n\nSee ')
    await keyboard.press('Control+k')
    await keyboard.type('https://example.com\n')
    await saved('# Plan\n\n- [x] Book\n- [ ] **Pack**\n\nSee <https://example.com>\n')
    await status('Saved')
    await page.getByRole('button', { name: 'Documents and outline' }).focus()
    for (const key of ['ArrowLeft', 'Enter']) await keyboard.press(key)
    await page.getByText('No model is set up').waitFor()
    await keyboard.press('Escape')
    expect(await editor.evaluate((element) => element === document.activeElement)).toBe(true)
  })
})
