import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { ProgressNotificationSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect, onTestFinished } from 'vitest'
import { agentOn, folderWith, PROJECT } from './stet.ts'

export const STET = join(PROJECT, 'bin/stet.js')

/** A real MCP client on the built program, closed when the test ends. */
export async function connect(
  args,
  { document, client = new Client({ name: 'e2e', version: '1' }), ...spawnOptions } = {},
) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [STET, 'mcp', ...args],
    ...spawnOptions,
  })
  await client.connect(transport)
  onTestFinished(() => client.close())
  const agent = agentOn(async (name, toolArguments) => {
    const result = await client.callTool({ name, arguments: toolArguments })
    expect(result.content).toHaveLength(1)
    expect(result).not.toHaveProperty('structuredContent')
    return { text: result.content[0].text, isError: result.isError === true }
  }, document)
  return { ...agent, client, pid: transport.pid }
}

/** A call's result and its progress. The client's own `onprogress` drops a report that it reads together with the result. */
export async function withProgress(client, name, toolArguments) {
  const reports = []
  client.setNotificationHandler(ProgressNotificationSchema, ({ params: { progressToken, ...report } }) => {
    if (progressToken === 'watched') reports.push(report)
  })
  const { content } = await client.callTool({ name, arguments: toolArguments, _meta: { progressToken: 'watched' } })
  return { result: JSON.parse(content[0].text), reports }
}

/** A folder with `doc.json`, and a client on it. */
export async function serve(content, args = []) {
  const folder = folderWith({ 'doc.json': content })
  return { folder, agent: await connect([folder.root, ...args]) }
}

export const runCli = (args, options = {}) =>
  spawnSync(process.execPath, [STET, ...args], { encoding: 'utf8', ...options })

/** Runs the program on a pseudo-terminal, with these lines as its typed input. */
export function atTerminal(args, input) {
  const line = [process.execPath, STET, ...args].map((word) => `'${word}'`).join(' ')
  return spawnSync('script', ['-qec', line, '/dev/null'], {
    input,
    encoding: 'utf8',
    env: { ...process.env, TERM: 'xterm-256color', FORCE_COLOR: '1', NO_COLOR: undefined },
  })
}
export const lacksTerminal = process.platform !== 'linux' && !process.env.STET_REQUIRE_ALL
