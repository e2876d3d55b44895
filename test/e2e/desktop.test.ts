/** How desktop clients start Stet. */
import { spawn } from 'node:child_process'
import { mkdirSync, readdirSync, symlinkSync, truncateSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { Client as NewClient } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect, onTestFinished, test } from 'vitest'
import { spawnOpen } from '../support/browser.ts'
import { connect, lacksTerminal, runCli, STET } from '../support/client.ts'
import { modelServer } from '../support/models.ts'
import { agentOver, connectHttp } from '../support/service.ts'
import { folderWith } from '../support/stet.ts'

const info = { name: 'e2e', version: '1' }
const LONG = `${'Many words. '.repeat(300).trim()}\n`

async function pinned(args, capabilities, handlers, cwd) {
  const client = new NewClient(info, { capabilities, versionNegotiation: { mode: { pin: '2026-07-28' } } })
  for (const [method, handler] of Object.entries(handlers)) client.setRequestHandler(method, handler)
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [STET, 'mcp', ...args], cwd }))
  onTestFinished(() => client.close())
  return agentOver(client, 'doc.md')
}

test.each([
  [true, undefined, 'x\n'],
  [false, 'APPROVAL_DENIED', LONG],
])('revision 2026-07-28 works on stdio, and a person answers %s', async (approve, code, text) => {
  const folder = folderWith({ 'doc.md': LONG })
  const agent = await pinned(
    [folder.root],
    { elicitation: { form: {} } },
    { 'elicitation/create': () => ({ action: 'accept', content: { approve } }) },
  )
  const outcome = await agent
    .run({ op: 'block.replace', target: 'doc', content: 'x' })
    .catch((failure) => failure.error)
  expect([outcome.code, folder.text('doc.md')]).toEqual([code, text])
})

test("the client's roots are served only if Stet is started in / without a path", async () => {
  const [named, other] = [folderWith({ 'doc.md': 'Named\n' }), folderWith({ 'doc.md': 'Other\n' })]
  const answer = () => ({ roots: [{ uri: 'file:///gone' }, { uri: pathToFileURL(named.root).href }] })
  const shown = async (args, cwd) => {
    const client = new Client(info, { capabilities: { roots: {} } })
    client.setRequestHandler(ListRootsRequestSchema, answer)
    return (await connect(args, { client, cwd, document: 'doc.md' })).shown()
  }
  expect([await shown([], '/'), await shown([other.root], '/'), await shown([], other.root)]).toEqual([
    'Named',
    'Other',
    'Other',
  ])
  expect(await (await pinned([], { roots: {} }, { 'roots/list': answer }, '/')).shown()).toBe('Named')
  await expect((await connect([], { cwd: '/', document: 'doc.md' })).shown()).rejects.toThrow('stet mcp ~/notes')
})

test('the configuration names a link to Node, which outlasts an upgrade', () => {
  const folder = folderWith({})
  mkdirSync(folder.path('bin'))
  symlinkSync(process.execPath, folder.path('bin/node'))
  const { stdout } = runCli(['config', 'cursor', folder.root], { env: { PATH: folder.path('bin') } })
  expect(JSON.parse(stdout).mcpServers.stet.command).toBe(folder.path('bin/node'))
})

test('the doctor finds each fault of a set-up', async () => {
  const folder = folderWith({
    'notes/doc.md': 'Hello\n',
    '.config/Claude/claude_desktop_config.json': '{"mcpServers": {},}',
  })
  const env = { HOME: folder.root }
  const doctor = (config, ...flags) => {
    if (config) folder.write(config, '.config/Claude/claude_desktop_config.json')
    const { status, stdout } = runCli(['doctor', 'claude-desktop', ...flags], { env })
    return `${status} ${stdout}`
  }
  const server = await modelServer('openai')
  const closed = server.url
  server.stop()
  const good = runCli(['config', 'claude-desktop', folder.path('notes')], { env }).stdout
  expect(doctor(undefined, '--collab', closed)).toMatch(/^1 .*FAULT claude-desktop.*JSON.*FAULT Live server/s)
  expect(doctor(good)).toMatch(/^0 ok +Node.*serves 1 document\..*ok +Proofreader/s)
  expect(doctor(good.replace('notes', 'gone'))).toMatch(/^1 .*There is no folder or file .*gone/s)
  const live = { command: process.execPath, args: [STET, 'mcp', `--collab=${closed.replace('http', 'ws')}`] }
  expect(doctor({ mcpServers: { stet: live } })).toMatch(/^1 .*FAULT claude-desktop.*live server/is)
  expect(doctor({ mcpServers: { stet: { command: 'stet' } } })).toContain('needs its full path')
})

test('a command lists its own options, and takes the shared ones too', () => {
  const [own, shared] = [['check'], []].map((command) => runCli([...command, '--help']).stdout)
  expect([own, shared].map((help) => ['--fix', '--max-live'].map((flag) => help.includes(flag)))).toEqual([
    [true, false],
    [false, true],
  ])
  expect(runCli(['read', 'fixtures/trip.json', '--max-live', '3']).status).toBe(0)
})

test('a damaged cache of compiled code changes nothing', () => {
  const folder = folderWith({})
  const run = () => runCli(['read', 'fixtures/trip.json'], { env: { XDG_CACHE_HOME: folder.root } }).stdout
  const first = run()
  const path = folder.path(`stet/${readdirSync(folder.path('stet'))[0]}`)
  const second = run()
  truncateSync(path, 5000)
  expect([first, second, run()]).toEqual([expect.stringContaining('To do'), first, first])
})

test.skipIf(lacksTerminal)('without xdg-open, stet open says so and goes on serving', async () => {
  const folder = folderWith({ 'doc.md': 'Hello\n' })
  const line = `PATH=/none HOME='${folder.root}' exec '${process.execPath}' '${STET}' open '${folder.root}' --port 0`
  const child = spawn('script', ['-qec', line, '/dev/null'])
  onTestFinished(() => void child.kill())
  let output = ''
  child.stdout.on('data', (text) => {
    output += text
  })
  await expect.poll(() => output).toContain('No browser could be started')
  expect((await fetch(/http:\S+/.exec(output)[0], { redirect: 'manual' })).status).toBe(303)
})

test('stet open --agent names the agent, whatever its client calls itself', async () => {
  const folder = folderWith({ 'doc.md': 'Hello\n' })
  const { url } = await spawnOpen(folder.path('doc.md'), ['--agent', 'Editor'], folderWith().root)
  const agent = await connectHttp(new URL(url).origin, 'secret', 'doc.md')
  await agent.comment({ op: 'createThread', find: 'Hello', content: 'Hi' })
  expect((await agent.threads())[0].comments[0].agentId).toBe('Editor')
})
