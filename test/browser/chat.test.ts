import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { buildSync } from 'esbuild'
import { describe, expect, test } from 'vitest'
import { lacksChromium, newPage } from '../support/browser.ts'
import { connect } from '../support/client.ts'
import { swap } from '../support/models.ts'
import { until } from '../support/servers.ts'
import { connectHttp, jwt, startService } from '../support/service.ts'
import { folderWith, PROJECT } from '../support/stet.ts'
import { clause, docx, NUMBERING } from '../support/word.ts'

const extensions = { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } }
const appClient = () => new Client({ name: 'Claude', version: '1' }, { capabilities: { extensions } })
const toolsOf = async ({ client }) => (await client.listTools()).tools

const CLAUSES = [
  'The Customer pays each invoice within thirty days of its date.',
  'Either party may end this agreement with one month of notice.',
  'The Supplier is liable for all losses, whatever their cause.',
]
const CHANGES = [
  { ...swap('thirty', 'sixty'), reason: 'Our standard term.' },
  { ...swap('one month', 'three months'), reason: 'Time to find another supplier.' },
  { ...swap('all losses', 'direct losses'), reason: 'Indirect losses cannot be insured.' },
]

/** Calls doc_review as a model would, and shows its view. */
async function viewOf({ client }, document) {
  const result = await client.callTool({ name: 'doc_review', arguments: { document } })
  const { _meta } = (await toolsOf({ client })).find(({ name }) => name === 'doc_review')
  const [{ text, mimeType }] = (await client.readResource({ uri: _meta.ui.resourceUri })).contents
  expect([mimeType, Buffer.byteLength(text) < 500_000]).toEqual([
    extensions['io.modelcontextprotocol/ui'].mimeTypes[0],
    true,
  ])
  const page = await newPage({ viewport: { width: 720, height: 640 } })
  await page.exposeFunction('callTool', (params) => client.callTool(params))
  await page.setContent('<main></main>')
  await page.evaluate(
    buildSync({ entryPoints: [join(PROJECT, 'test/support/chat-host.js')], bundle: true, write: false }).outputFiles[0]
      .text,
  )
  await page.evaluate((args) => showView(...args), [text, { document }, result])
  const view = page.frameLocator('iframe')
  const shoot = (name) =>
    process.env.SHOTS && page.locator('iframe').screenshot({ path: join(process.env.SHOTS, `${name}.png`) })
  return { page, view, result, shoot, count: (text) => view.getByRole('heading', { name: text }).waitFor() }
}

test('only a client with the extension, which acts for a person, is offered the view', async () => {
  const { root } = folderWith({ 'a.md': 'One\n' })
  const [plain, app] = [
    await connect([root], { document: 'a.md' }),
    await connect([root], { client: appClient(), document: 'a.md' }),
  ]
  expect((await toolsOf(app)).slice(0, -2)).toEqual(await toolsOf(plain))
  expect((await toolsOf(app)).slice(-2)).toMatchObject([
    { name: 'doc_review' },
    { name: 'review_decide', _meta: { ui: { visibility: ['app'] } } },
  ])
  const hints = await Promise.all(
    [plain, app].map(async (agent) => (await agent.run(swap('One', 'Two'), { mode: 'suggest' })).review),
  )
  expect(hints.map((hint) => hint.includes('doc_review'))).toEqual([false, true])
  await expect(plain.call('doc_review', { document: 'a.md' })).rejects.toThrow('no tool')
  const { url } = await startService({ roots: [root] })
  const countFor = async (scope) =>
    (await toolsOf(await connectHttp(url, await jwt({ sub: 'ann', scope }), 'a.md', appClient()))).length
  expect([await countFor('stet:write'), await countFor('stet:write stet:person')]).toEqual([9, 11])
})

describe.skipIf(lacksChromium)('the view in a chat', () => {
  test('accepts two changes to a Word file and rejects one, which the model cannot do', async () => {
    const folder = folderWith({
      'contract.docx': await docx(CLAUSES.map((text) => clause(text, 0)).join(''), { numbering: NUMBERING }),
    })
    const claude = await connect([folder.root, '--review', '--user', 'Ann'], {
      client: appClient(),
      document: 'contract.docx',
    })
    const { suggestionIds } = await claude.run(CHANGES)
    const { page, view, result, count, shoot } = await viewOf(claude, 'contract.docx')
    expect(JSON.stringify(result.content)).not.toContain(result._meta.secret)
    for (const secret of [undefined, 'guess'])
      await expect(
        claude.call('review_decide', { document: 'contract.docx', id: suggestionIds[0], decision: 'accept', secret }),
      ).rejects.toMatchObject({ error: { code: 'FORBIDDEN' } })
    await view.getByText('The Customer pays each invoice within thirtysixty days of its date.').waitFor()
    await count('3 suggestions')
    await shoot('chat')
    await view.getByRole('button', { name: 'Accept' }).first().click()
    await count('2 suggestions')
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
    await count('1 suggestion')
    for (const key of ['Tab', 'Enter']) await page.keyboard.press(key)
    await count(/^\d threads?$/)
    expect((await claude.shown({ format: 'text' })).match(/sixty|thirty|one month|three|direct|all/g)).toEqual([
      'sixty',
      'one month',
      'direct',
    ])
    expect(await claude.suggestions()).toEqual([])
    expect((await page.evaluate(() => told)).match(/accepted|rejected/g)).toEqual(['accepted', 'rejected', 'accepted'])
  })

  test("shows a folder's threads and waiting changes as text, and follows the host", async () => {
    const folder = folderWith({
      'a.md': 'See `<img src=x onerror=alert(1)>` and [-this-] at six.\n',
      'b.md': 'Bring boots.\n',
    })
    const claude = await connect([folder.root, '--approve', 'all', '--user', 'Ann'], {
      client: appClient(),
      document: 'b.md',
    })
    await claude.run(swap('six', 'ten'), { document: 'a.md', mode: 'suggest' })
    await claude.comment({ op: 'createThread', find: 'Bring', content: 'Or <b>borrow</b>?' })
    expect((await claude.refused(swap('boots', 'hats'))).message).toContain('doc_review')
    const { page, view, count, shoot } = await viewOf(claude, '.')
    await count('1 waiting change, 1 suggestion, 1 thread')
    await view.getByText('See <img src=x onerror=alert(1)> and [-this-] at sixten.').waitFor()
    await until(async () => expect((await page.locator('iframe').boundingBox()).height).toBeGreaterThan(450))
    await page.evaluate(() => bridge.setHostContext({ theme: 'dark', containerDimensions: { maxHeight: 400 } }))
    await until(async () => expect((await page.locator('iframe').boundingBox()).height).toBe(402))
    expect(await view.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor)).toBe(
      'rgb(29, 31, 36)',
    )
    await shoot('chat-dark')
    await view.getByLabel('Reply').fill('Buy.')
    await view.getByRole('button', { name: 'Reply' }).click()
    await view.getByRole('button', { name: 'Approve' }).click()
    await count(/^1 suggestion, 1 thread/)
    const reply = (await claude.threads())[0].comments[1]
    expect([folder.text('b.md'), reply.content, reply.userId, reply.agentId]).toEqual([
      'Bring hats.\n',
      'Buy.',
      'Ann',
      undefined,
    ])
  })
})
