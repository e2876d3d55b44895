import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { doc, h, p, paragraphs } from '../support/build.ts'
import { atTerminal, connect, lacksTerminal, runCli } from '../support/client.ts'
import { folderWith, PROJECT, withoutIds } from '../support/stet.ts'

const edit = (command) => JSON.stringify({ document: 'doc.json', commands: [command] })

test('an id from `stet read` works in `stet call`, also among twins', () => {
  const folder = folderWith({ 'doc.json': doc(h(1, 'Title'), p('same'), p('same')) })
  const { stdout } = runCli(['read', folder.path()])
  expect(withoutIds(stdout)).toBe('# Title\n\nsame\n\nsame\n')
  const target = /\[#(\w+)\] same\n$/.exec(stdout)[1]
  const called = runCli(['call', 'doc_execute', '-'], {
    cwd: folder.root,
    input: edit({ op: 'block.replace', target, content: 'other' }),
  })
  expect([called.status, JSON.parse(called.stdout).changed]).toEqual([0, true])
  expect(folder.json()).toEqual(doc(h(1, 'Title'), p('same'), p('other')))
})

test('the exit status tells a refusal from wrong usage', () => {
  const folder = folderWith({ 'doc.json': paragraphs('a'), 'schema.json': '{"nodes":{"doc":{"content":"missing+"}}}' })
  const run = (...args) => runCli(args, { cwd: folder.root })
  const refused = run('call', 'doc_execute', edit({ op: 'text.replace', find: 'a', replace: 'b' }), '--read-only')
  expect([refused.status, JSON.parse(refused.stdout).error.code]).toEqual([1, 'FORBIDDEN'])
  expect(run('read', 'missing.json').status).toBe(1)
  expect(run('--version').status).toBe(0)
  for (const args of [
    ['call', 'nope'],
    ['call', 'doc_list', '{'],
    ['mcp', 'missing'],
    ['mcp', '--schema', 'schema.json'],
    ['mcp', '--page-size', 'x'],
    ['config', 'vi'],
    [],
  ]) {
    expect(run(...args), args.join(' ')).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(/\w/) })
  }
})

test.each(['claude-desktop', 'claude-code', 'cursor', 'vscode', 'codex'])(
  'the configuration for %s starts a working server',
  async (client) => {
    const folder = folderWith({ 'my "notes"/doc.json': paragraphs('a') })
    const { stdout } = runCli(['config', client, 'my "notes"', '--read-only'], { cwd: folder.root })
    const toml = /^\[mcp_servers\.stet\]\ncommand = (.*)\nargs = (.*)\n$/.exec(stdout)
    const launch =
      client === 'codex'
        ? { command: JSON.parse(toml[1]), args: JSON.parse(toml[2]) }
        : JSON.parse(stdout)[client === 'vscode' ? 'servers' : 'mcpServers'].stet
    const agent = await connect([], { command: launch.command, args: launch.args })
    expect(await agent.shown()).toBe('a')
    expect((await agent.refused({ op: 'block.insert', content: 'x' })).code).toBe('FORBIDDEN')
  },
)

test('the demo edits a copy of its fixture', () => {
  expect(execFileSync(process.execPath, [join(PROJECT, 'test/demo.js')], { encoding: 'utf8' })).toMatch(
    /^-.*at six.*\n\+.*at ten/m,
  )
})

test('stet review names a file that it could not read', () => {
  const { root } = folderWith({ 'a.md': 'A long enough page.\n' })
  expect(runCli(['review', root, '--list', '--max-bytes', '5']).stderr).toContain('a.md was skipped')
})

test('a patch names a file outside the current folder from its own', async () => {
  const folder = folderWith({ 'a.md': 'Take the ferry.\n' })
  const commands = [{ op: 'text.replace', find: 'ferry', replace: 'boat' }]
  runCli(['call', 'doc_execute', JSON.stringify({ document: 'a.md', commands, mode: 'suggest' })], { cwd: folder.root })
  const { stdout } = runCli(['review', folder.path('a.md'), '--format', 'patch'], { cwd: folderWith().root })
  expect(stdout).toContain('--- a/a.md')
})

test.skipIf(lacksTerminal)('a conversion says in a terminal that it is at work, and then clears that line', () => {
  const folder = folderWith({ 'a.md': 'Text\n' })
  expect(atTerminal(['convert', folder.path('a.md'), folder.path('a.html')], '').stdout).toBe('\rConverting…\r\x1b[K')
})
