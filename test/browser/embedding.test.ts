import { once } from 'node:events'
import { createServer } from 'node:http'
import { buildSync } from 'esbuild'
import { expect, onTestFinished, test } from 'vitest'
import { lacksChromium, newPage, personAt, spawnOpen } from '../support/browser.ts'
import { paragraphs } from '../support/build.ts'
import { edit, modelServer, swap } from '../support/models.ts'
import { seeded, startServer, until } from '../support/servers.ts'
import { jwt, SECRET, SERVER_CLAIMS, spawnService, startService } from '../support/service.ts'
import { folderWith, liveAgent, PROJECT } from '../support/stet.ts'

const APP = `
import { HocuspocusProvider } from '@hocuspocus/provider'
import { Editor, Extension } from '@tiptap/core'
import { Collaboration } from '@tiptap/extension-collaboration'
import { StarterKit } from '@tiptap/starter-kit'
import { agentOf, askPlugin, reviewPlugin, stetClient } from 'stet-mcp/editor'
import 'stet-mcp/editor.css'

const { collab, url, token } = Object.fromEntries(new URLSearchParams(location.search))
const client = stetClient({ url, token, document: 'collab:doc' })
const Stet = Extension.create({ name: 'stet', addProseMirrorPlugins: () => [reviewPlugin(client), askPlugin(client, window.askOptions)] })
const provider = new HocuspocusProvider({ url: collab, name: 'doc', token: 'good' })
window.agent = agentOf(new Editor({
  element: document.body.appendChild(document.createElement('main')),
  extensions: [StarterKit.configure({ undoRedo: false, trailingNode: false }), Collaboration.configure({ document: provider.document }), Stet],
}).view)`

async function openApp(flags, beforehand = () => {}) {
  const [js, css] = buildSync({
    stdin: { contents: APP, resolveDir: PROJECT },
    bundle: true,
    write: false,
    outdir: 'out',
  }).outputFiles
  const site = createServer((request, response) =>
    response.end(
      request.url === '/app.js'
        ? js.text
        : `<!doctype html><meta charset=utf-8><style>${css.text}</style><body><script src=/app.js></script>`,
    ),
  )
  await once(site.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => site.close().closeAllConnections())
  const [origin, server] = [`http://127.0.0.1:${site.address().port}`, await startServer('hocuspocus')]
  await seeded(server, paragraphs('The ferry leaves at six.', 'Bring boots.'))
  const { url } = await spawnService(['--collab', server.url, '--allow-origin', origin, ...flags], {
    STET_JWT_SECRET: SECRET,
  })
  const person = personAt(await newPage())
  const token = await jwt({ ...SERVER_CLAIMS, sub: 'ann', scope: 'stet:write stet:person' })
  await person.page.addInitScript(beforehand)
  await person.page.goto(`${origin}/?${new URLSearchParams({ collab: server.url, url, token })}`)
  await person.shows('The ferry leaves at six.\nBring boots.')
  return { ...person, agent: liveAgent(server) }
}

test.skipIf(lacksChromium)('an application brings its own model, loop and language', async () => {
  const { page, click, shows, agent } = await openApp([], () => {
    window.levels = []
    const model = async ({ messages, thinking, onStream }) => {
      const { content } = messages.at(-1)
      if (typeof content !== 'string') return { content: [{ type: 'text', text: 'Klart' }] }
      window.levels.push(thinking)
      onStream({ type: 'thinking', text: 'Hm' })
      const [find, replace] = content.split(' ').slice(-2)
      const input = { commands: [{ op: 'text.replace', find, replace }] }
      return { content: [{ type: 'tool_use', id: 'a', name: 'doc_execute', input }], stop_reason: 'tool_use' }
    }
    const texts = { Keep: 'Behåll', Reasoning: 'Resonemang', 'Make it shorter': 'Byt boots hats' }
    window.askOptions = {
      assistant: { model },
      texts,
      thinking: true,
      reasoningEffort: { options: ['low', 'high'], default: 'high' },
    }
  })
  await page.evaluate(() => window.agent.openAssistant())
  expect(await page.getByRole('switch', { name: 'Resonemang' }).isChecked()).toBe(true)
  await click('Byt boots hats')
  await click('Behåll')
  await shows('The ferry leaves at six.\nBring hats.')
  const seen = await page.evaluate(async () => {
    const run = window.agent.ask('Swap six ten', { thinking: 'low' })
    const { status, reply, changed } = await run.result
    const states = [window.agent.state.status, await run.discard(), window.agent.state.status]
    const turn = window.agent.begin({ agent: { id: 'bot', onBehalfOf: 'bob' }, follow: true })
    const call = (find) => turn.call('doc_execute', { commands: [{ op: 'text.replace', find, replace: 'boat' }] })
    const results = [await call('ferry'), await call('nothing')]
    turn.end()
    results.push(await call('hats'))
    const tools = await window.agent.tools({ format: 'openai' })
    return [status, reply, changed.length, states, results.map(({ isError }) => isError), tools.length, window.levels]
  })
  expect(seen).toEqual(['done', 'Klart', 1, ['working', true, 'idle'], [false, true, true], 9, ['high', 'low']])
  await shows('The boat leaves at six.\nBring hats.')
  expect((await agent.read({ view: 'history' })).changes[0]).toMatchObject({ agent: 'bot', user: 'ann' })
})

test.skipIf(lacksChromium)("the plugins work in a team's stock Tiptap editor, on another origin", async () => {
  const model = await modelServer('openai', { calls: [edit(swap('boots', 'hats'))] })
  const { page, editor, click, shows, typeAfter, agent } = await openApp(['--base-url', model.baseUrl, '--model', 'm'])
  await agent.run({ ...swap('six', 'ten'), reason: 'Winter' }, { mode: 'suggest' })
  await agent.comment({ op: 'createThread', find: 'Bring', content: 'Or borrow?' })
  await typeAfter('The ferry', ' now')
  await editor.locator('.stet-commented', { hasText: 'Bring' }).waitFor()
  await shows('The ferry now leaves at sixten.\nBring boots.')
  await click('Accept')
  await editor.press('Control+j')
  await page.getByRole('textbox', { name: 'Ask AI' }).fill('Warmer')
  await click('Send')
  await click('Keep')
  await shows('The ferry now leaves at ten.\nBring hats.')
  await page.keyboard.press('Control+z')
  await until(async () => expect(await agent.shown()).toBe('The ferry now leaves at ten.\n\nBring boots.'))
})

test('the page needs the token, which becomes a cookie for the page alone', async () => {
  const folder = folderWith({ 'docs/doc.md': 'a\n', 'docs/notes.txt': 'private', 'outside.png': 'private' })
  const { url: link } = await spawnOpen(folder.path('docs/doc.md'), [], folderWith().root)
  const { origin } = new URL(link)
  const welcome = await fetch(link, { redirect: 'manual' })
  const cookie = welcome.headers.get('set-cookie')
  expect([welcome.headers.get('location'), cookie]).toEqual([
    '/?document=doc.md',
    expect.stringMatching(/HttpOnly; SameSite=Lax/),
  ])
  const statuses = (headers, ...paths) =>
    Promise.all(paths.map(async (path) => (await fetch(origin + path, { headers })).status))
  const paths = ['/', '/page/files/main.js', '/page/state?document=doc.md', '/page/documents']
  expect([await statuses({}, ...paths, '/?token=wrong'), await statuses({ cookie }, ...paths)]).toEqual([
    Array(5).fill(401),
    Array(4).fill(200),
  ])
  expect(
    await statuses(
      { cookie },
      '/openapi.json',
      '/page/picture?document=doc.md&src=notes.txt',
      '/page/picture?document=doc.md&src=../outside.png',
    ),
  ).toEqual([401, 404, 403])
  expect(await statuses({ cookie, origin: 'http://127.0.0.1:1' }, '/page/documents')).toEqual([403])
  expect((await fetch(origin, { headers: { cookie } })).headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  )
})

test("an agent's token cannot act as a person, and a person's reaches only its documents", async () => {
  const { url } = await startService({ roots: [folderWith({ 'a.md': 'a\n', 'b.md': 'b\n' }).root] })
  const act = async (claims, document) => {
    const headers = { authorization: `Bearer ${await jwt(claims)}`, 'content-type': 'application/json' }
    const body = JSON.stringify({ document, commands: [{ op: 'block.insert', content: 'x' }] })
    const answer = await (await fetch(`${url}/page/actions/edit`, { method: 'POST', headers, body })).json()
    return answer.error?.code ?? answer.code ?? answer.result.changed
  }
  const person = { scope: 'stet:write stet:person', documents: ['a.md'] }
  expect([
    await act({}, 'a.md'),
    await act(person, 'b.md'),
    await act({ scope: 'stet:read stet:person' }, 'a.md'),
    await act(person, 'a.md'),
  ]).toEqual(['insufficient_scope', 'FORBIDDEN', 'FORBIDDEN', true])
})
