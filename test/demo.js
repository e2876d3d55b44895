// A real MCP client edits a copy of a fixture through the real server, and the file's diff is printed.
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { createTwoFilesPatch } from 'diff'

const folder = mkdtempSync(join(tmpdir(), 'stet-demo-'))
const document = 'trip.json'
copyFileSync(new URL(`../fixtures/${document}`, import.meta.url), join(folder, document))
const stored = () => readFileSync(join(folder, document), 'utf8')

const client = new Client({ name: 'demo', version: '1' })
const stet = fileURLToPath(new URL('../bin/stet.js', import.meta.url))
await client.connect(new StdioClientTransport({ command: process.execPath, args: [stet, 'mcp', folder] }))

async function call(name, args) {
  const { content, isError } = await client.callTool({ name, arguments: args })
  console.log(`> ${name} ${JSON.stringify(args)}\n\n${content[0].text}\n`)
  if (isError) process.exitCode = 1
  return content[0].text
}

try {
  const before = stored()
  const page = await call('doc_read', { document })
  const idOf = (text) => /\[#(\w+)\]/.exec(page.split('\n').find((line) => line.includes(text)))[1]
  await call('doc_execute', {
    document,
    commands: [
      { op: 'text.replace', find: 'north pier at six', replace: 'south pier at ten' },
      { op: 'block.set', target: idOf('Book the tickets'), attrs: { checked: true } },
      { op: 'table.setCell', target: idOf('| Bus'), column: 'Cost', content: '4' },
    ],
  })
  console.log(
    `What changed in the file:\n${createTwoFilesPatch('before', 'after', before, stored(), '', '', { context: 0 })}`,
  )
} finally {
  await client.close()
  rmSync(folder, { recursive: true })
}
