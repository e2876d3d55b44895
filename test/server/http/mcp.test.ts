import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { Client as NewClient, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { describe, expect, onTestFinished, test } from 'vitest'
import { agentOver, bearer, connectHttp, jwt, spawnService, startService } from '../../support/service.ts'
import { folderWith, PROJECT } from '../../support/stet.ts'

const LONG = `${'word '.repeat(600).trim()}\n`
const wipe = { op: 'block.replace', target: 'doc', content: 'x' }
const info = { name: 'e2e', version: '1' }
const yes = (approve) => ({ action: 'accept', content: { approve } })

async function connectAs(era, url, answer, transportOptions = {}) {
  const capabilities = answer ? { elicitation: { form: {} } } : {}
  if (era === '1.x') {
    const client = new Client(info, { capabilities })
    if (answer) client.setRequestHandler(ElicitRequestSchema, answer)
    return connectHttp(url, await jwt(), 'doc.md', client)
  }
  const client = new NewClient(info, {
    capabilities,
    ...(era === '2.x stateless' && { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
  })
  if (answer) client.setRequestHandler('elicitation/create', answer)
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { ...bearer(await jwt()), ...transportOptions }),
  )
  onTestFinished(() => client.close())
  return { ...agentOver(client, 'doc.md'), client }
}

async function setUp(era, answer, transportOptions) {
  const folder = folderWith({ 'doc.md': LONG })
  const { url } = await startService({ roots: [folder.root] })
  return { folder, agent: await connectAs(era, url, answer, transportOptions) }
}

describe.each(['1.x', '2.x', '2.x stateless'])('a %s client', (era) => {
  test('has the tools, resources and prompts', async () => {
    const { agent } = await setUp(era)
    await agent.run({ op: 'block.insert', content: 'End' })
    expect((await agent.read({ view: 'history' })).changes[0].agent).toBe('e2e')
    const { client } = agent
    expect([(await client.listTools()).tools.length, (await client.listPrompts()).prompts.length]).toEqual([9, 3])
    expect(
      (await client.readResource({ uri: (await client.listResources()).resources[0].uri })).contents[0].text,
    ).toContain('End')
  })

  test.each([
    [yes(true), undefined, 'x\n'],
    [yes(false), 'APPROVAL_DENIED', LONG],
    [{ action: 'decline' }, 'APPROVAL_REQUIRED', LONG],
    [undefined, 'APPROVAL_REQUIRED', LONG],
  ])('answers %j to an approval', async (answer, code, text) => {
    const asked = []
    const { agent, folder } = await setUp(era, answer && (({ params }) => asked.push(params.message) && answer))
    const outcome = await agent.run(wipe).catch((failure) => failure.error)
    expect([outcome.code, folder.text('doc.md'), asked]).toEqual([
      code,
      text,
      answer ? [expect.stringContaining('removes')] : [],
    ])
  })
})

test('a stateless answer counts only for the question that was asked', async () => {
  const answers = [true, false]
  const { agent, folder } = await setUp('2.x stateless', () => {
    folder.write(`${LONG}\nA person's new words\n`, 'doc.md')
    return yes(answers.shift())
  })
  expect([(await agent.refused(wipe)).code, answers]).toEqual(['APPROVAL_DENIED', []])
})

test('a state that Stet has not signed is refused', async () => {
  const forge = (url, init) => fetch(url, { ...init, body: init.body?.replace(/"requestState":"[^"]{20}/, '$&AAAA') })
  const { agent, folder } = await setUp('2.x stateless', () => yes(true), { fetch: forge })
  await expect(agent.run(wipe)).rejects.toThrow(/requestState/i)
  expect(folder.text('doc.md')).toBe(LONG)
})

test('the scenarios of the conformance suite that suit any server pass', async () => {
  const { url } = await spawnService([folderWith({ 'doc.md': 'a' }).root, '--no-auth'])
  const suite = join(PROJECT, 'node_modules/@modelcontextprotocol/conformance/dist/index.js')
  const scenarios = [
    'server-initialize',
    'ping',
    'tools-list',
    'resources-list',
    'prompts-list',
    'server-sse-multiple-streams',
    'dns-rebinding-protection',
  ]
  const cwd = folderWith().root
  for (const scenario of scenarios) {
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [suite, 'server', '--url', `${url}/mcp`, '--scenario', scenario],
      { cwd },
    )
    expect(stdout, scenario).toMatch(/Passed: ([1-9])\/\1, 0 failed/)
  }
})
