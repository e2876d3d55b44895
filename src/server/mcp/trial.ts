/** Tries an entry of a client's configuration. */
import { isAbsolute } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import * as z from 'zod'
import { clip } from '../../document/errors.ts'

/** A live document that nobody has. Reading it shows whether the server takes the connection, and writes nothing. */
export const PROBE = 'collab:stet-doctor'

const Launch = z.object({
  command: z.string(),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
})

/** Starts it as the client would, and gives what it serves. */
export async function tryLaunch(entry: unknown, isDesktop: boolean): Promise<string> {
  const { data, error } = Launch.safeParse(entry)
  if (error) throw new Error(`Its entry is not one that starts a program. ${z.prettifyError(error)}`)
  if (isDesktop && !isAbsolute(data.command))
    throw new Error(
      `The command "${data.command}" needs its full path, since a desktop program lacks your shell's PATH.`,
    )
  const args = data.args.map((arg) => arg.replace(/\$\{workspaceFolder\}/g, () => process.cwd()))
  const transport = new StdioClientTransport({ ...data, args, stderr: 'pipe', ...(isDesktop && { cwd: '/' }) })
  let said = ''
  transport.stderr!.on('data', (text) => {
    said += text
  })
  const mcp = new Client({ name: 'stet doctor', version: '1' })
  try {
    await mcp.connect(transport, { timeout: 20_000 })
    const { content } = await mcp.callTool({ name: 'doc_list', arguments: {} })
    const { documents = [], next, error: refusal } = JSON.parse((content as { text: string }[])[0]!.text)
    if (refusal) throw new Error(refusal.message)
    const isLive = args.some((arg) => /^--collab(?:=|$)/.test(arg))
    if (!isLive && documents.length === 0) throw new Error('It starts, but its folders have no documents.')
    const live = !isLive ? undefined : await mcp.callTool({ name: 'doc_read', arguments: { document: PROBE } })
    const problem = live?.isError && JSON.parse((live.content as { text: string }[])[0]!.text).error
    if (problem && problem.code !== 'NOT_FOUND') throw new Error(`The live server cannot be used. ${problem.message}`)
    return `It starts, and serves ${documents.length}${next ? ' or more' : ''} ${documents.length === 1 ? 'document' : 'documents'}.`
  } catch (failure) {
    throw new Error(clip(said.trim() || (failure as Error).message, 600).replace(/\.?$/, '.'))
  } finally {
    await mcp.close()
  }
}
